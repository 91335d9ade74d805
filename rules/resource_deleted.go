package rules

import (
	_ "embed"
	"fmt"
	"slices"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/apiserver"
	"github.com/synclint/synclint/internal/cluster/change"
	"github.com/synclint/synclint/internal/cluster/references"
	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/model"
)

//go:embed resource-deleted.md
var resourceDeletedDoc string

var resourceDeleted = &analyzer.Rule{
	Name:       "resource-deleted",
	Doc:        resourceDeletedDoc,
	Supersedes: []string{"reference-missing"},
	Run:        checkResourceDeleted,
}

func checkResourceDeleted(p *analyzer.Pass) {
	if p.Base == nil {
		return
	}
	diff := change.NewDiff(p.Base, p.Cluster)
	var owners []*model.Delivery
	definitions := map[*model.Delivery][]loss{}
	for _, deletion := range diff.DataDeletions() {
		o := deletion.Object
		l := dataLoss(p, diff, deletion)
		if o.GroupKind != model.CRDKind {
			reportDataLoss(p, diff, l)
			continue
		}
		if definitions[o.Delivery] == nil {
			owners = append(owners, o.Delivery)
		}
		definitions[o.Delivery] = append(definitions[o.Delivery], l)
	}
	for _, owner := range owners {
		reportDefinitions(p, diff, definitions[owner])
	}
	for _, update := range diff.Updates() {
		checkRecreation(p, diff, update)
	}
	for _, d := range diff.UnrenderedDeletions() {
		gap := d.Gaps[0]
		gap.At = d.Spec.At("metadata", "name")
		p.CannotCheck(d.ID(), fmt.Sprintf("whether deleting what %s delivered deletes data", d), gap)
	}
}

// checkRecreation reports data that force deletes in order to change an
// immutable field.
func checkRecreation(p *analyzer.Pass, diff *change.Diff, update change.Update) {
	if !change.IsData(update.Before) || diff.Deletion(update.Before) != nil {
		return
	}
	field, recreated := apiserver.Recreates(p.Base, p.Cluster, update)
	if !recreated {
		return
	}
	l := dataLoss(p, diff, change.Recreation(update, field.Path))
	l.accident = &accident{
		clause: "the change only edits it",
		help:   "undo the edit, or move the data to an object with a new name",
	}
	f := l.finding(diff)
	f.At = field
	f.Label = "this cannot be changed in place"
	f.Via = update.After.Delivery
	p.Report(f)
}

func dataLoss(p *analyzer.Pass, diff *change.Diff, deletion *change.Deletion) loss {
	o := deletion.Object
	l := loss{Deletion: deletion, rule: "resource-deleted", what: o.String(), along: "with its data"}
	if o.GroupKind == model.CRDKind {
		l.along = "with every " + change.DefinedKind(o).Kind + " in the cluster"
	}
	l.retainer = change.Retainer(p.Base, o)
	if l.retainer != nil {
		l.along = fmt.Sprintf("and leave its volume behind, as %s retains it", l.retainer.ID)
	}
	if !deletion.Reinstalled {
		l.accident = dataUse(diff, p.Cluster, o)
	}
	if l.accident == nil {
		l.accident = accidentOf(diff, deletion)
	}
	return l
}

// dataUse returns the sign that the head still needs an object, or nil.
func dataUse(diff *change.Diff, c *cluster.Cluster, o *model.Object) *accident {
	if o.GroupKind == model.CRDKind {
		for _, resource := range c.OfKind(change.DefinedKind(o)) {
			if resource.Delivery != nil && diff.Arrives(resource) {
				return &accident{
					clause:  fmt.Sprintf("%s still delivers %s", resource.Delivery, resource.ID),
					related: []analyzer.Related{{At: resource.At("kind"), Message: "it is deleted too"}},
					user:    resource.Delivery,
				}
			}
		}
		return nil
	}
	for _, id := range append(references.Made(o), o.ID) {
		// What is still made by something else is not lost.
		if id != o.ID && len(references.Suppliers(c, id)) > 0 {
			continue
		}
		for _, use := range references.Users(c, id) {
			isNeeded := use.Pod != nil && use.Blocks && !use.Optional
			if !isNeeded || use.From.Delivery == nil || !diff.Arrives(use.From) {
				continue
			}
			clause := fmt.Sprintf("%s still mounts it", use.From.ID)
			if id != o.ID {
				clause = fmt.Sprintf("%s still needs its %s %s", use.From.ID, id.Kind, id.Name)
			}
			return &accident{clause: clause, related: []analyzer.Related{{At: use.At, Message: "it is still used here"}}, user: use.From.Delivery}
		}
	}
	return nil
}

func reportDataLoss(p *analyzer.Pass, diff *change.Diff, l loss) {
	f := l.finding(diff)
	f.Causes = deletedCauses(l.Object)
	p.Report(f)
}

// reportDefinitions reports the CustomResourceDefinitions of one delivery as one
// finding, which is about the first of those whose loss is gravest.
func reportDefinitions(p *analyzer.Pass, diff *change.Diff, losses []loss) {
	slices.SortStableFunc(losses, func(a, b loss) int { return int(b.impact()) - int(a.impact()) })
	f := losses[0].finding(diff)
	var others []string
	for i, l := range losses {
		f.Causes = append(f.Causes, deletedCauses(l.Object)...)
		if i > 0 {
			others = append(others, l.Object.Name)
		}
	}
	if len(others) > 0 {
		f.Message += "; likewise " + display.And(others)
	}
	p.Report(f)
}

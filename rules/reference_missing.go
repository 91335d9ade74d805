package rules

import (
	_ "embed"
	"fmt"
	"slices"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/change"
	"github.com/synclint/synclint/internal/cluster/references"
	"github.com/synclint/synclint/internal/model"
)

//go:embed reference-missing.md
var referenceMissingDoc string

var referenceMissing = &analyzer.Rule{
	Name: "reference-missing",
	Doc:  referenceMissingDoc,
	Run:  checkReferenceMissing,
}

func checkReferenceMissing(p *analyzer.Pass) {
	var undecided []*references.Missing
	for _, m := range references.AllMissing(p.Cluster) {
		if !reportMissing(p, m) {
			undecided = append(undecided, m)
		}
	}
	listOutside(p, undecided)
	for _, m := range references.MissingParts(p.Cluster) {
		reportMissingPart(p, m)
	}
	for _, d := range p.Cluster.Deliveries {
		reportUnpublished(p, d)
	}
}

// reportMissing reports a name if anything shows that it is a mistake, and says
// whether it did.
func reportMissing(p *analyzer.Pass, m *references.Missing) bool {
	if m.Unknown || references.AwaitsOwnOutput(p.Cluster, m) {
		return false
	}
	if p.Base != nil {
		diff := change.NewDiff(p.Base, p.Cluster)
		isDeleted := func(o *model.Object) bool { return diff.Deletion(o) != nil }
		switch former, stopped := references.Former(p.Base, p.Cluster, m, isDeleted); stopped {
		case model.Holds:
			reportRemoved(p, diff, m, former)
			return true
		case model.Unknown:
			return false
		case model.Fails:
		}
	}
	if m.PossibleMaker != nil && !isUnlisted(m) {
		return false
	}

	var old, brought []*references.Reference
	for _, r := range m.References {
		if references.IsNew(p.Base, r) {
			brought = append(brought, r)
		} else {
			old = append(old, r)
		}
	}
	// A change that adds a use of a name that was missing already is blamed for
	// that use alone.
	reported := false
	if len(old) > 0 {
		reported = reportUses(p, m, old, false, "")
	}
	if len(brought) > 0 {
		key := ""
		if reported {
			key = "new use"
		}
		reported = reportUses(p, m, brought, true, key) || reported
	}
	return reported
}

// reportUses judges the uses of a missing name that are all old, or all new.
func reportUses(p *analyzer.Pass, m *references.Missing, uses []*references.Reference, isNew bool, key string) bool {
	c := p.Cluster
	r := uses[0]
	expectedInGit := r.IsFluxObject() && references.Bootstrapped(c)
	isNewName := isNew && !c.Bare && len(references.Users(p.Base, m.Target)) == 0
	if m.Sign == nil && !expectedInGit && !isNewName {
		return false
	}
	unrendered := references.UnrenderedFor(c, m)
	hasSign := m.Sign != nil && !isExplained(c, m, unrendered)
	if unrendered.Broken && !hasSign {
		return false // It most likely follows from a fault that has its own finding.
	}
	madeByTool := toolDoubts(c, m)

	f := missingFinding(m, uses)
	f.Key = key
	if !hasSign {
		describeUndelivered(&f, c, m.Target)
	}
	switch {
	case hasSign:
		describeSign(&f, c, m, uses)
		f.ExplainsGap = true
		if m.Target.GroupKind == model.SecretKind {
			f.Doubts = append(f.Doubts, model.Unless("the Secret is made outside Git"))
		}
		if c.Bare {
			f.Doubts = append(f.Doubts, model.Unless("it is applied together with other manifests"))
		}
		if len(f.Doubts)+len(madeByTool) > 0 || unrendered.Likely != nil {
			f.Fix = nil
			f.NoFix = "the name may be right, and the object made by other means"
		}
	case expectedInGit:
		if !isNew || r.Role != references.Dependency {
			f.Doubts = append(f.Doubts, model.Unless("it is made outside Git"))
		}
	case isNewName && isUsuallyInGit(r) && madeByTool == nil && unrendered.Likely == nil:
		f.Doubts = append(f.Doubts, model.Unless("it is made outside Git"))
	default:
		return false
	}
	f.Doubts = slices.Concat(madeByTool, habitDoubts(c, m), f.Doubts)
	if unrendered.Any != nil {
		f.Doubts = append(f.Doubts, model.Unless("%s, which was not wholly rendered, supplies it", unrendered.Any))
	}
	p.Report(f)
	return true
}

// isUsuallyInGit tells the references whose target a change would bring along.
// Secrets are often made by hand, and a repository that does not bootstrap Flux
// relies on another's sources and deliveries.
func isUsuallyInGit(r *references.Reference) bool {
	return r.Target.GroupKind != model.SecretKind && !r.IsFluxObject()
}

// isExplained reports whether something out of sight explains a name better than
// a sign does: a source that was not rendered or, with no controller, whatever
// else is applied. Names such as "grafana" recur without any mistake.
func isExplained(c *cluster.Cluster, m *references.Missing, unrendered references.Unrendered) bool {
	sign := m.Sign
	// Nearly every chart makes a Service of its own name, whatever file lies beside it.
	if sign.Kind == references.Unlisted && m.Target.Kind == "Service" {
		return unrendered.Namesake != nil
	}
	isWeak := sign.Kind == references.OtherNamespace || sign.Kind == references.OtherKind
	return isWeak && (unrendered.Namesake != nil || unrendered.Broken || c.Bare)
}

// reportRemoved reports a name that the base supplied.
func reportRemoved(p *analyzer.Pass, diff *change.Diff, m *references.Missing, former references.Supplier) {
	r := m.References[0]
	o := former.Object
	makerRemains := p.Cluster.Object(o.ID) != nil
	f := missingFinding(m, m.References)
	f.Label = "still needed here"
	f.ExplainsGap = true
	f.Related = append(f.Related, analyzer.Related{At: o.At("metadata", "name"), Message: "supplied here before the change"})
	f.Help = fmt.Sprintf("keep %s, or remove what still names it", o.ID)
	removal := "which the change removes"
	switch {
	case makerRemains:
		removal = fmt.Sprintf("which %s no longer makes", o.ID)
		f.Help = "name what is made now, or restore the old name"
	case former.Makes:
		removal = fmt.Sprintf("and the change removes %s, which makes it", o.ID)
	}
	f.Message = fmt.Sprintf("%s, %s", describeNeed(r), removal)
	if m.Sign != nil && m.Sign.Kind == references.Unlisted {
		f.Help = listingHelp(m.Sign.Omission)
	}

	deletion := diff.Deletion(o)
	isUnpruned := deletion == nil && !makerRemains
	switch {
	case former.Stays || isUnpruned:
		f.Why = "nothing deletes the object from a running cluster, but a fresh one will lack it"
		f.Doubts = append(f.Doubts, model.Unless("the cluster still has it from before"))
	case deletion != nil:
		f.Doubts = append(f.Doubts, deletion.Doubts...)
	}
	if file := o.At().Locate().File; !makerRemains && p.Cluster.Rendering.Beside.GitIgnores(file) {
		f.Doubts = append(f.Doubts, model.Unless("someone applies it by hand from now on, as Git ignores %s", file))
	}
	f.Doubts = append(f.Doubts, replacementDoubts(p, diff, m)...)
	p.Report(f)
}

// replacementDoubts returns what the change adds that may supply a name in place
// of what it removes. What it leaves untouched is not taken to.
func replacementDoubts(p *analyzer.Pass, diff *change.Diff, m *references.Missing) []model.Doubt {
	var doubts []model.Doubt
	if maker := m.PossibleMaker; maker != nil && p.Base.Object(maker.ID) == nil {
		doubts = append(doubts, model.Unless("the operator of the new %s makes it", maker.ID))
	}
	before := p.Base.Rendering.Beside.Mentions(m.Target.Name)
	for _, mention := range p.Cluster.Rendering.Beside.Mentions(m.Target.Name) {
		if !slices.ContainsFunc(before, func(old model.Mention) bool { return old.File == mention.File }) {
			doubts = append(doubts, model.Unless("%s makes it now (%s has the name)", mention.Tool, mention.File))
		}
	}
	waiting := references.Waiting(p.Cluster, m)
	for _, d := range diff.TouchedUnrendered() {
		if !waiting[d] {
			doubts = append(doubts, model.Unless("%s, which the change alters and which was not wholly rendered, supplies it", d))
		}
	}
	return doubts
}

// listOutside records the names that may well be made outside Git: one entry
// for each kind.
func listOutside(p *analyzer.Pass, undecided []*references.Missing) {
	byKind := map[model.GroupKind][]*references.Missing{}
	var order []model.GroupKind
	for _, m := range undecided {
		if isListedAlready(p.Cluster, m) {
			continue
		}
		kind := m.Target.GroupKind
		if byKind[kind] == nil {
			order = append(order, kind)
		}
		byKind[kind] = append(byKind[kind], m)
	}
	for _, kind := range order {
		var names []string
		for _, m := range byKind[kind] {
			names = append(names, qualifiedName(m.Target))
		}
		slices.Sort(names)
		p.Unverified(kind.ID("", ""), model.Gap{
			Kind:   model.Outside,
			At:     byKind[kind][0].References[0].At,
			Reason: fmt.Sprintf("nothing that was rendered supplies %s %s", kind.Kind, joinNames(names)),
			Remedy: "list what is made by hand or by an operator under existing in the configuration",
		})
	}
}

// isListedAlready reports whether another rule's unverified entry stands for a
// name: that of a project, or of a delivery that cannot be rendered without it.
func isListedAlready(c *cluster.Cluster, m *references.Missing) bool {
	r := m.References[0]
	switch r.Role {
	case references.Project, references.Source:
		return true
	case references.Values:
		d := references.DeliveryOf(c, r.From.ID)
		return d != nil && !d.Complete()
	default:
		return false
	}
}

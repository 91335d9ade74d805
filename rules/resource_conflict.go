package rules

import (
	_ "embed"
	"fmt"
	"slices"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster/change"
	"github.com/synclint/synclint/internal/cluster/conflict"
	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/model"
)

//go:embed resource-conflict.md
var resourceConflictDoc string

var resourceConflict = &analyzer.Rule{
	Name: "resource-conflict",
	Doc:  resourceConflictDoc,
	Run:  checkResourceConflict,
}

func checkResourceConflict(p *analyzer.Pass) {
	// Two deliveries that overlap tend to do so in many objects. One finding covers
	// all those for which that breaks nothing yet, and one the files that both read.
	type overlap struct {
		first, second *model.Delivery
		outcome       conflict.Outcome
	}
	var order []overlap
	grouped := map[overlap][]conflict.Share{}
	group := func(share conflict.Share) {
		key := overlap{share.First.Delivery, share.Second.Delivery, share.Outcome}
		if grouped[key] == nil {
			order = append(order, key)
		}
		grouped[key] = append(grouped[key], share)
	}
	shares := reportOverreachingParents(p, conflict.Shares(p.Cluster, p.Base))
	variants := conflict.Variants(shares)
	fighting := map[[2]*model.Delivery]bool{}
	listed := map[*model.Delivery]bool{}
	for _, share := range shares {
		switch {
		case isShareUnknown(p, share):
		case variants[share.First.Delivery] && variants[share.Second.Delivery]:
			if !listed[share.Second.Delivery] {
				listed[share.Second.Delivery] = true
				reportVariants(p, share)
			}
		case share.Outcome >= conflict.Fighting:
			fighting[[2]*model.Delivery{share.First.Delivery, share.Second.Delivery}] = true
			// A change is shown each object that it adds to the overlap.
			if share.Outcome == conflict.Fighting && isOneDocument(share) && !p.Cluster.Policy.JudgesChange {
				group(share)
			} else {
				reportShares(p, impactOfFight(share), []conflict.Share{share})
			}
		default:
			group(share)
		}
	}
	for _, key := range order {
		isFighting := fighting[[2]*model.Delivery{key.first, key.second}]
		reportShares(p, impactOfOverlap(grouped[key], isFighting), grouped[key])
	}
}

// impactOfOverlap returns the impact of objects that two deliveries share, to one
// outcome. isFighting tells whether the two fight over any object.
func impactOfOverlap(shares []conflict.Share, isFighting bool) model.Severity {
	if shares[0].Outcome == conflict.Fighting {
		impact := model.Note
		for _, share := range shares {
			impact = max(impact, impactOfFight(share))
		}
		return impact
	}
	repeatsError := isFighting && len(shares[0].Fields) == 0
	if !repeatsError && slices.ContainsFunc(shares, mayDoHarm) {
		return model.Warning
	}
	return model.Note
}

// impactOfFight is mild for a Kustomization whose path holds its own file. It loses
// what its parent adds to it, but only until the parent's next sync, and both keep syncing.
func impactOfFight(share conflict.Share) model.Severity {
	appliesItself := func(o *model.Object) bool { return o.Delivery.Flux != nil && o.Delivery.ID() == o.ID }
	involvesItself := appliesItself(share.First) || appliesItself(share.Second)
	if involvesItself && isOneDocument(share) {
		return model.Warning
	}
	return model.Error
}

// mayDoHarm is false where a Flux Kustomization merely reads a file of its own
// child too, as it does with any directory beneath its path. The two copies then
// change and go together, and if the child is removed, the parent makes the object
// again. That brings back no data. It is false too for equal copies of a Flux
// source: what reads a source keeps running until the other makes it again.
func mayDoHarm(share conflict.Share) bool {
	first := share.First.Delivery
	second := share.Second.Delivery
	if first.Flux == nil || second.Flux == nil || len(share.Fields) > 0 {
		return true
	}
	if share.Second.Group == model.FluxSourceGroup {
		return false
	}
	areParentAndChild := first.Parent == second || second.Parent == first
	return !areParentAndChild || change.HoldsData(share.Second) || !isOneDocument(share)
}

func isOneDocument(share conflict.Share) bool {
	return share.First.At("metadata", "name").Locate().Position == share.Second.At("metadata", "name").Locate().Position
}

// reportVariants reports two Applications that deploy one thing in two ways. As a
// rule they are meant for different clusters, but one may be a copy gone wrong.
func reportVariants(p *analyzer.Pass, share conflict.Share) {
	first := share.First.Delivery
	second := share.Second.Delivery
	impact := model.Note
	if p.Cluster.Policy.JudgesChange {
		impact = model.Warning
	}
	p.Report(analyzer.Finding{
		Severity: impact,
		Subject:  second.ID(),
		Key:      "variant",
		Message:  fmt.Sprintf("%s and %s apply mostly the same objects to namespace %s, so they must not be applied to one cluster", first, second, second.Target),
		At:       second.Spec.At("spec", "destination", "namespace"),
		Related:  []analyzer.Related{{At: first.Spec.At("spec", "destination", "namespace"), Message: "the same destination"}},
		Help:     "give one of them another destination, or list only the one that is applied under roots in the configuration",
		Via:      second,
		With:     []*model.Delivery{first},
	})
}

// isShareUnknown records a share as unverified if its two copies may be
// different objects.
func isShareUnknown(p *analyzer.Pass, share conflict.Share) bool {
	o := share.Second
	var gap model.Gap
	switch {
	case model.IsUnknown(o.Name + o.Namespace):
		gap = p.Cluster.Why(o.Name + o.Namespace)
		gap.At = o.At("metadata", "name")
	case p.Cluster.Symbolic:
		gap = model.Gap{
			At:     o.Delivery.Spec.At("spec", "destination"),
			Reason: "the clusters that they deliver to are not in the repository",
			Remedy: "list the clusters and their labels under clusters in the configuration",
		}
	default:
		return false
	}
	p.CannotCheck(o.ID, fmt.Sprintf("whether %s and %s both apply %s", share.First.Delivery, o.Delivery, o.ID), gap)
	return true
}

// reportShares reports objects that the same two deliveries share, to one outcome.
func reportShares(p *analyzer.Pass, impact model.Severity, shares []conflict.Share) {
	share := shares[0]
	first := share.First.Delivery
	second := share.Second.Delivery
	var objects []string
	for _, s := range shares {
		objects = append(objects, s.Second.String())
	}
	parties := fmt.Sprintf("%s and %s both apply %s", first, second, display.And(objects))
	if n := len(share.Others); n > 0 {
		parties = fmt.Sprintf("%s, %s and %d more apply %s", first, second, n, display.And(objects))
	}
	f := analyzer.Finding{
		Severity: impact,
		Subject:  share.Second.ID,
		At:       share.Second.At("metadata", "name"),
		Related:  []analyzer.Related{{At: share.First.At("metadata", "name"), Message: first.String() + " applies it from here"}},
		Help:     "keep it in one of them, or give one copy another name",
		Via:      second,
		With:     []*model.Delivery{first},
	}
	if isOneDocument(share) {
		f.Related = []analyzer.Related{
			{At: first.Spec.At("metadata", "name"), Message: "this applies the file"},
			{At: second.Spec.At("metadata", "name"), Message: "and so does this"},
		}
		f.Help = "let only one of them deliver the file"
	}
	if share.Second.ID == second.ID() && isOneDocument(share) {
		f.Series = "children that apply their own files, of " + first.String()
	}
	switch share.Outcome {
	case conflict.Refused:
		f.Message = fmt.Sprintf("%s will fail: it is set to refuse an object that has another owner, and %s applies %s too", second, first, share.Second.ID)
		f.Related = append(f.Related, analyzer.Related{At: share.Setting, Message: "this makes it refuse"})
		if share.Unordered {
			f.Doubts = append(f.Doubts, model.Unless("%s happens to be installed first", second))
		}
	case conflict.Fighting:
		f.Message = fmt.Sprintf("%s, and each erases what the other writes: they differ in %s", parties, describeFields(share.Fields))
		f.Why = fmt.Sprintf("all %ss share one field manager, so each apply removes what the last one set", second.Kind)
	case conflict.Flipping:
		f.Message = fmt.Sprintf("%s, and the one that applies last wins: they differ in %s", parties, describeFields(share.Fields))
	default:
		f.Message = parties + ", with the same content: when one of them drops its copy, it may delete the other's"
	}
	f.Doubts = append(f.Doubts, failingDoubts(share)...)
	// Only a definition would tell whether the kind has namespaces.
	if o := share.Second; o.Scope == model.ScopeGuessed && o.Namespace == "" && first.Target != second.Target {
		f.Doubts = append(f.Doubts, model.Unless("a %s lives in a namespace", o.Kind))
	}
	p.Report(f)
}

func failingDoubts(share conflict.Share) []model.Doubt {
	failing := conflict.Failing(share)
	if failing == nil {
		return nil
	}
	return []model.Doubt{model.UnlessLikely("%s keeps failing, and so applies nothing", failing)}
}

func describeFields(fields []model.Path) string {
	var names []string
	for _, field := range fields {
		// Each copy may have an item of its own at the same index.
		if name := field.String(); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return display.And(names)
}

package render

import (
	"slices"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/roots"
)

// dropAbandoned removes the deliveries that the change only stops delivering.
// Their files are still there, so the search takes them for roots, but nobody
// has ever applied them by hand: they are unreached, and may be pruned.
func (result *Result) dropAbandoned(base *Result) {
	abandoned := result.abandoned(base)
	if len(abandoned) == 0 {
		return
	}
	kept := map[*model.Delivery]bool{} // the roots that still have a delivery
	emptied := map[*model.Delivery]bool{}
	for _, c := range result.Clusters {
		for _, d := range c.Deliveries {
			switch {
			case abandoned[d]:
				emptied[d.Parent] = true
				d.Parent.Objects = slices.DeleteFunc(d.Parent.Objects, func(o *model.Object) bool { return o.ID == d.ID() })
				result.addUnreached(d.Spec)
			case d.AppliedByHand():
				kept[d.Parent] = true
			}
		}
	}
	isGone := func(d *model.Delivery) bool {
		for ; d != nil; d = d.Parent {
			if abandoned[d] || (emptied[d] && !kept[d]) {
				return true
			}
		}
		return false
	}
	result.Clusters = slices.DeleteFunc(result.Clusters, func(c *model.Cluster) bool {
		c.Deliveries = slices.DeleteFunc(c.Deliveries, isGone)
		return len(c.Deliveries) == 0
	})
}

// abandoned returns the deliveries that a root applies in the head, where in the
// base only another delivery did, which is still there and wholly rendered.
func (result *Result) abandoned(base *Result) map[*model.Delivery]bool {
	complete := map[model.ID]bool{}
	byHand := map[model.ID][]*model.Delivery{}
	for _, c := range result.Clusters {
		for _, d := range c.Deliveries {
			complete[d.ID()] = complete[d.ID()] || d.Complete()
			if d.AppliedByHand() && !result.candidates[d.Parent].Has(roots.Configured, roots.Named, roots.Recorded) {
				byHand[d.ID()] = append(byHand[d.ID()], d)
			}
		}
	}
	formerly := map[model.ID][]*model.Delivery{}
	for _, c := range base.Clusters {
		for _, before := range c.Deliveries {
			formerly[before.ID()] = append(formerly[before.ID()], before)
		}
	}
	abandoned := map[*model.Delivery]bool{}
	for id, deliveries := range byHand {
		for _, d := range deliveries {
			// Files are compared last, because tracing an object to its file is costly.
			wasDelivered := func(before *model.Delivery) bool {
				return !before.AppliedByHand() && complete[before.Parent.ID()] && fileOf(before.Spec) == fileOf(d.Spec)
			}
			wasByHand := func(before *model.Delivery) bool {
				return before.AppliedByHand() && fileOf(before.Spec) == fileOf(d.Spec)
			}
			if slices.ContainsFunc(formerly[id], wasDelivered) && !slices.ContainsFunc(formerly[id], wasByHand) {
				abandoned[d] = true
			}
		}
	}
	return abandoned
}

func fileOf(o *model.Object) string { return o.At().Locate().File }

func (result *Result) addUnreached(spec *model.Object) {
	isListed := func(o *model.Object) bool {
		return o.Kind == spec.Kind && o.Name == spec.Name && fileOf(o) == fileOf(spec)
	}
	if !slices.ContainsFunc(result.Unreached, isListed) {
		result.Unreached = append(result.Unreached, spec)
	}
}

package change

import (
	"slices"

	"github.com/synclint/synclint/internal/model"
)

// When a controller stops delivering a directory, the files in it may pass for a
// root of the head, as if a person applied them. Nobody does: the controller
// prunes their objects, and they are gone.

// IsLeftover reports whether a delivery of the head is there only because its
// spec, which the change deletes, is taken for part of a root.
func (x *Diff) IsLeftover(d *model.Delivery) bool {
	for d.Parent != nil && !d.AppliedByHand() {
		d = d.Parent
	}
	if d.Parent == nil {
		return false
	}
	prior := x.Predecessor(d)
	return prior != nil && !prior.AppliedByHand() && x.Deletion(prior.Spec) != nil
}

// Arrives reports whether an object of the head is applied after the change.
func (x *Diff) Arrives(after *model.Object) bool {
	if after.Delivery.Kind != model.Root {
		return !x.IsLeftover(after.Delivery)
	}
	return !slices.ContainsFunc(x.delivered(x.base, after.ID), func(before *model.Object) bool {
		// A delivery that prunes its own spec has applied the edit of it first.
		isOwnSpec := before.Delivery.ID() == before.ID
		return before.Delivery.Kind != model.Root && !isOwnSpec && x.Deletion(before) != nil
	})
}

// isStillDelivered reports whether some copy of an object of the base arrives.
func (x *Diff) isStillDelivered(before *model.Object) bool {
	// The common object simply stays, and needs no index of copies.
	first := x.head.Object(before.ID)
	if first != nil && first.Delivery != nil && isApplied(first) && x.Arrives(first) {
		return true
	}
	return slices.ContainsFunc(x.delivered(x.head, before.ID), x.Arrives)
}

package references

import (
	"slices"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// IsNew reports whether the change brings a reference: the base's version of
// the referrer, if there is one, is known not to need that target.
func IsNew(base *cluster.Cluster, r *Reference) bool {
	if base == nil {
		return false
	}
	isSame := func(old *Reference) bool { return old.From.ID == r.From.ID && !old.Optional }
	if slices.ContainsFunc(Users(base, r.Target), isSame) {
		return false
	}
	return base.Object(r.From.ID) != nil || !hides(base, r.From.Delivery)
}

// hides reports whether c may hold what a delivery of the other revision applies
// without showing it: c's version of the delivery, or of the nearest that leads
// to it, was not wholly rendered.
func hides(c *cluster.Cluster, d *model.Delivery) bool {
	for ; d != nil; d = d.Parent {
		if other := c.Delivery(d.ID()); other != nil {
			return !other.Complete()
		}
	}
	return false
}

// Former returns the delivered object that supplied a missing name in the base.
// The verdict says whether it has stopped: it Fails if nothing supplied the
// name, and is Unknown if a source that the head did not render may still do so.
func Former(base, head *cluster.Cluster, m *Missing, isDeleted func(*model.Object) bool) (Supplier, model.Verdict) {
	verdict := model.Fails
	for _, s := range Suppliers(base, m.Target) {
		o := s.Object
		if o == nil || o.Delivery == nil {
			continue
		}
		if head.Object(o.ID) != nil || !hides(head, o.Delivery) || isDeleted(o) {
			return s, model.Holds
		}
		verdict = model.Unknown
	}
	return Supplier{}, verdict
}

package change

import (
	"bytes"
	"slices"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/reach"
	"github.com/synclint/synclint/internal/model"
)

// TouchedUnrendered lists the deliveries of the head that were not wholly
// rendered, and that the change adds or alters.
func (x *Diff) TouchedUnrendered() []*model.Delivery {
	var touched []*model.Delivery
	for _, d := range x.head.Unrendered() {
		if x.touches(d) {
			touched = append(touched, d)
		}
	}
	return touched
}

// touches reports whether the change adds a delivery of the head, or alters its
// spec, its charts' values or the sources that it lacks.
func (x *Diff) touches(d *model.Delivery) bool {
	prior := x.Predecessor(d)
	if prior == nil {
		return true
	}
	sameSpec := d.Spec == nil || bytes.Equal(prior.Spec.JSON, d.Spec.JSON)
	return !sameSpec || !lackTheSame(prior, d)
}

// lackTheSame reports whether two versions of a delivery are without the same
// sources, and give those the same values.
func lackTheSame(a, b *model.Delivery) bool {
	sameGap := func(g, h model.Gap) bool { return g.Reason == h.Reason }
	sameFailure := func(f, g model.Failure) bool { return f.Key == g.Key }
	sameChart := func(c, d model.Chart) bool {
		bothRendered := c.Rendered && d.Rendered
		return bothRendered || bytes.Equal(c.Values.JSON, d.Values.JSON)
	}
	return slices.EqualFunc(a.Gaps, b.Gaps, sameGap) &&
		slices.EqualFunc(a.Failures, b.Failures, sameFailure) &&
		slices.EqualFunc(a.Charts, b.Charts, sameChart)
}

// newSupplier returns an unrendered delivery that the change adds or alters and
// that could deliver o, or nil. An untouched one is not taken to replace what
// the change deletes.
func (x *Diff) newSupplier(head *cluster.Cluster, o *model.Object) *model.Delivery {
	if head == nil {
		return nil
	}
	if head == x.head {
		// Any chart could hold any cluster-scoped object. That is worth a doubt
		// only where data is at stake.
		atStake := HoldsData(o)
		for _, supplier := range reach.Suppliers(head, o.ID) {
			if (atStake || supplier.Tied) && x.mayTakeOver(supplier.Delivery) {
				return supplier.Delivery
			}
		}
		return nil
	}
	// The rules of another cluster may be asking it questions at this moment,
	// so only its plain data is read.
	for _, d := range head.Unrendered() {
		inReach := !reach.LacksOnlyCharts(d) || d.Target == o.Namespace
		if inReach && x.mayTakeOver(d) {
			return d
		}
	}
	return nil
}

// mayTakeOver rules out a delivery that is untouched, and one that fails and so
// applies nothing.
func (x *Diff) mayTakeOver(d *model.Delivery) bool { return len(d.Failures) == 0 && x.touches(d) }

// An absence says what it means that a partly rendered delivery lacks an object.
type absence uint8

const (
	// mayRemain: the object may be in the part that was not rendered.
	mayRemain absence = iota
	// mayBeReplaced: its file is gone, but an unrendered source is new or altered.
	mayBeReplaced
	// isGone: the change takes it out, and leaves the unrendered part as it was.
	isGone
)

// leftPartialOutput judges an object that next, which has gaps, does not render.
func (x *Diff) leftPartialOutput(o *model.Object, next *model.Delivery) absence {
	file := o.At().Locate().File
	if file == "" {
		return mayRemain
	}
	if x.head.Rendering.Beside.Exists(file) && !x.unlists(o.Delivery, next, file) {
		return mayRemain
	}
	if x.touches(next) {
		return mayBeReplaced
	}
	return isGone
}

// unlists reports whether the kustomizations of a delivery lead to a file in
// the base, and none that it reads in the head does.
func (x *Diff) unlists(prior, next *model.Delivery, file string) bool {
	if len(next.Objects) == 0 {
		return false // Nothing is known of what it reads.
	}
	lists := func(d *model.Delivery, beside *model.Beside) bool {
		return slices.ContainsFunc(d.Inputs, func(input string) bool {
			return slices.Contains(beside.Lists(input), file)
		})
	}
	return lists(prior, x.base.Rendering.Beside) && !lists(next, x.head.Rendering.Beside) && lackTheSame(prior, next)
}

// hiddenInBase returns the delivery of the base that may have applied an object
// of the head without its being rendered, or nil.
func (x *Diff) hiddenInBase(o *model.Object) *model.Delivery {
	for d := o.Delivery; d != nil; d = d.Parent {
		prior := x.Predecessor(d)
		if prior == nil {
			if d.Spec == nil {
				return nil
			}
			o = d.Spec // The object is new only if its delivery is.
			continue
		}
		symbolic := prior.Cluster.Symbolic || d.Cluster.Symbolic
		movedBetweenUnknown := symbolic && x.headKey(prior.Cluster) != d.Cluster.Key
		if movedBetweenUnknown || x.mayBeRenamed(o, d, prior) {
			return prior
		}
		// If both lack the same sources, what appears comes from the other ones.
		lackedMore := !prior.Complete() && !lackTheSame(prior, d)
		if lackedMore || len(prior.Failures) > 0 {
			return prior
		}
		return nil
	}
	return nil
}

// obscuredBy returns a delivery with a failure in only one revision, and so may be all
// that tells two versions of an object apart, or nil. Where it fails, another's copy of
// the object comes to the fore, and the variables that it would supply are not known.
func (x *Diff) obscuredBy(before, after *model.Object) *model.Delivery {
	if next := x.Successor(before.Delivery); next != after.Delivery && next.FailsBeyond(before.Delivery) {
		return next
	}
	if prior := x.Predecessor(after.Delivery); prior != before.Delivery && prior.FailsBeyond(after.Delivery) {
		return prior
	}
	wasUnknown := model.IsUnknown(string(before.JSON))
	isUnknown := model.IsUnknown(string(after.JSON))
	switch {
	case isUnknown && !wasUnknown:
		return firstFailingAlone(x.head, x.Predecessor)
	case wasUnknown && !isUnknown:
		return firstFailingAlone(x.base, x.Successor)
	}
	return nil
}

// failingReader returns a delivery of the head that reads the file of an object of
// the base and fails, or nil. The object may well be in that file still.
func (x *Diff) failingReader(o *model.Object) *model.Delivery {
	for _, d := range x.head.Unrendered() {
		if len(d.Failures) > 0 && slices.Contains(d.Inputs, o.At().Locate().File) {
			return d
		}
	}
	return nil
}

func firstFailingAlone(c *cluster.Cluster, counterpart func(*model.Delivery) *model.Delivery) *model.Delivery {
	for _, d := range c.Unrendered() {
		if d.FailsBeyond(counterpart(d)) {
			return d
		}
	}
	return nil
}

// An Unknown is a delivery whose output cannot be compared, although the change
// may alter it.
type Unknown struct {
	// Before and After are its two versions, of which one may be nil.
	Before, After *model.Delivery
}

// Unknowns lists the deliveries that are not wholly rendered in some revision,
// and that the change adds, alters or removes. changed reports whether the
// change touches a file or directory.
func (x *Diff) Unknowns(changed func(path string) bool) []Unknown {
	var unknowns []Unknown
	for _, d := range x.head.Deliveries {
		prior := x.Predecessor(d)
		rendered := d.Complete() && (prior == nil || prior.Complete())
		if rendered {
			continue
		}
		// With no output to compare, a changed file is all that shows a change.
		readsChanged := len(d.Objects) == 0 && slices.ContainsFunc(d.Inputs, changed)
		if x.touches(d) || readsChanged {
			unknowns = append(unknowns, Unknown{prior, d})
		}
	}
	for _, d := range x.base.Unrendered() {
		if x.Successor(d) == nil {
			unknowns = append(unknowns, Unknown{Before: d})
		}
	}
	return unknowns
}

// UnrenderedDeletions lists the deliveries of the base that were not wholly
// rendered, and all of whose objects the change deletes.
func (x *Diff) UnrenderedDeletions() []*model.Delivery {
	var deleted []*model.Delivery
	for _, d := range x.base.Unrendered() {
		if len(d.Gaps) == 0 || d.Spec == nil || d.Kind == model.Bundle || x.abandoned != "" {
			continue
		}
		next := x.Successor(d)
		removed := next == nil && x.removal(d).deletion != nil && x.cascades(d, &model.Object{Delivery: d})
		reinstalled := next != nil && Uninstalls(d, next)
		if removed || reinstalled {
			deleted = append(deleted, d)
		}
	}
	return deleted
}

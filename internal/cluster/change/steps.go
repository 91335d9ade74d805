package change

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// An Action is what the change does to an object.
type Action string

// The actions, as reports spell them.
const (
	Delete Action = "delete"
	// Orphan is for an object that stays in the cluster, and that Git no longer delivers.
	Orphan Action = "orphan"
	Create Action = "create"
	Modify Action = "update"
	// Undecided is for an object that one revision renders, and the other may.
	Undecided Action = "unknown"
)

// A Step is what the change does to one object.
type Step struct {
	Action Action
	// Before and After are the object's two versions. Either may be nil.
	Before, After *model.Object
	// Deletion is set for Delete, and for an update that a deletion may overtake.
	Deletion *Deletion
	// Why says why an Orphan is not deleted.
	Why string
	// HiddenBy is the delivery, of either revision, that leaves a step Undecided.
	HiddenBy *model.Delivery
}

// Object returns the newest version of the step's object.
func (s Step) Object() *model.Object {
	if s.After != nil {
		return s.After
	}
	return s.Before
}

// Recreated reports whether the object is deleted, and a controller makes it anew.
func (s Step) Recreated() bool {
	return s.Action == Delete && s.After != nil && s.After.Delivery.Kind != model.Root
}

// Moved reports whether the object passes to another delivery.
func (s Step) Moved() bool {
	if s.Before == nil || s.After == nil {
		return false
	}
	// Nothing passes to a root: a person applied that once.
	to := s.After.Delivery
	return to.Kind != model.Root && to.ID() != s.Before.Delivery.ID()
}

// An Update is the two versions of an object that is changed in place.
type Update struct {
	Before, After *model.Object
}

// Recreation returns the deletion by which force gets an update past an
// immutable field. Package apiserver knows for which updates that happens.
func Recreation(u Update, field model.Path) *Deletion {
	cause := fmt.Sprintf("%s is immutable, so force makes %s delete it and create it again", field, u.After.Delivery)
	return &Deletion{Object: u.Before, Dropped: u.Before, Cause: cause}
}

// Updates lists the objects that both revisions deliver with different content,
// but not those that are sure to be deleted and made anew.
func (x *Diff) Updates() []Update {
	var updates []Update
	for _, step := range x.Steps() {
		if step.Before == nil || step.After == nil || isSame(step.Before, step.After) {
			continue
		}
		if step.Deletion == nil || len(step.Deletion.Doubts) > 0 {
			updates = append(updates, Update{step.Before, step.After})
		}
	}
	return updates
}

// UnchangedCopy returns a copy that the base delivered beside u.Before, and that equals
// u.After, or nil. The cluster may hold that one, and then nothing changes.
func (x *Diff) UnchangedCopy(u Update) *model.Object {
	for _, o := range x.delivered(x.base, u.After.ID) {
		if isSame(o, u.After) {
			return o
		}
	}
	return nil
}

// Steps lists what the change does to the cluster's objects. An update is listed
// if the bytes differ, which they may do with no difference in meaning.
func (x *Diff) Steps() []Step { return x.steps() }

func (x *Diff) listSteps() []Step {
	// Most deliveries of the base are untouched, and their objects need no look.
	untouched := map[*model.Delivery]bool{}
	for _, d := range x.head.Deliveries {
		if prior := x.base.Delivery(d.ID()); prior != nil && x.isUntouched(prior, d) {
			untouched[prior] = true
		}
	}
	containers := x.deletedContainers(untouched)
	var steps []Step
	for _, d := range x.head.Deliveries {
		prior := x.base.Delivery(d.ID())
		if untouched[prior] && len(containers) == 0 {
			continue
		}
		for _, after := range d.Objects {
			if !isApplied(after) || x.versionIn(d, after) != after || !x.Arrives(after) {
				continue
			}
			if step, changed := x.arrival(after, prior, containers); changed {
				steps = append(steps, step)
			}
		}
	}
	departed := map[model.ID]bool{}
	for _, before := range x.base.Objects {
		if !untouched[before.Delivery] && isApplied(before) && !departed[before.ID] && !x.isStillDelivered(before) {
			departed[before.ID] = true
			steps = append(steps, x.departure(before, containers))
		}
	}
	return steps
}

func isApplied(o *model.Object) bool { return !o.Implied && !cluster.Skipped(o) }

// isUntouched reports whether a delivery goes on applying what it applied.
func (x *Diff) isUntouched(prior, d *model.Delivery) bool {
	if !slices.EqualFunc(prior.Objects, d.Objects, isSame) || Uninstalls(prior, d) || comesIntoUse(prior, d) {
		return false
	}
	return prior.Parent == nil || x.removal(prior).deletion == nil
}

// comesIntoUse reports whether the change gives a sure root what was only under a
// guessed one, as by listing a file that lay unused. Its objects are then new.
func comesIntoUse(before, after *model.Delivery) bool {
	return len(before.Top().Doubts) > 0 && len(after.Top().Doubts) == 0 && before.Top().Name != after.Top().Name
}

func isSame(a, b *model.Object) bool {
	return a.ID == b.ID && bytes.Equal(a.JSON, b.JSON) && maps.Equal(a.Labels, b.Labels) && maps.Equal(a.Annotations, b.Annotations)
}

// arrival returns the step that leads to an object of the head, if there is
// one. prior is the base's version of its delivery, or nil.
func (x *Diff) arrival(after *model.Object, prior *model.Delivery, containers containers) (Step, bool) {
	before := x.versionIn(prior, after)
	if before == nil && len(x.delivered(x.base, after.ID)) > 0 {
		before = x.delivered(x.base, after.ID)[0]
	}
	if before == nil || !isApplied(before) {
		if hider := x.hiddenInBase(after); hider != nil {
			return Step{Action: Undecided, After: after, HiddenBy: hider}, true
		}
		return Step{Action: Create, After: after}, true
	}

	if hider := x.obscuredBy(before, after); hider != nil {
		return Step{Action: Undecided, After: after, HiddenBy: hider}, true
	}
	if comesIntoUse(before.Delivery, after.Delivery) {
		return Step{Action: Create, After: after}, true
	}

	step := Step{Action: Modify, Before: before, After: after}
	step.Deletion = surer(x.Deletion(before), containers.deletionOf(before))
	if step.Deletion != nil {
		// Losing a race does no lasting harm to an object without data.
		if HoldsData(before) || len(step.Deletion.Doubts) == 0 {
			step.Action = Delete
			return step, true
		}
	}
	leftItsDelivery := step.Moved() && x.versionIn(x.Successor(before.Delivery), before) == nil
	return step, leftItsDelivery || !isSame(before, after)
}

// departure returns the step for an object that the head no longer delivers.
func (x *Diff) departure(before *model.Object, containers containers) Step {
	step := Step{Action: Orphan, Before: before, Why: "no controller prunes it"}
	for _, o := range x.delivered(x.base, before.ID) {
		f := x.fateOf(o)
		step.Deletion = surer(step.Deletion, f.deletion)
		if f.unknown != nil {
			step.HiddenBy = f.unknown
		}
		if f.kept != "" {
			step.Why = f.kept
		}
	}
	if step.Deletion == nil && step.HiddenBy == nil {
		step.Deletion = containers.deletionOf(before)
	}
	switch {
	case step.Deletion != nil:
		return Step{Action: Delete, Before: before, Deletion: step.Deletion}
	case step.HiddenBy != nil:
		return Step{Action: Undecided, Before: before, HiddenBy: step.HiddenBy}
	case x.head.Object(before.ID) != nil && cluster.Skipped(x.head.Object(before.ID)):
		step.Why = "it is marked so that Flux ignores it"
	}
	return step
}

// containers holds the deletions that take other objects along: of Namespaces,
// by their IDs, and of CustomResourceDefinitions, by the kinds that they define.
type containers map[model.ID]*Deletion

func (x *Diff) deletedContainers(untouched map[*model.Delivery]bool) containers {
	deleted := containers{}
	for _, o := range slices.Concat(x.base.OfKind(model.NamespaceKind), x.base.OfKind(model.CRDKind)) {
		if untouched[o.Delivery] || x.Deletion(o) == nil {
			continue
		}
		key := o.ID
		if o.GroupKind == model.CRDKind {
			key = model.ID{GroupKind: DefinedKind(o)}
		}
		deleted[key] = surer(deleted[key], x.Deletion(o))
	}
	return deleted
}

// deletionOf returns how o is deleted with its Namespace or its definition, or nil.
func (c containers) deletionOf(o *model.Object) *Deletion {
	container := surer(c[model.NamespaceKind.ID("", o.Namespace)], c[model.ID{GroupKind: o.GroupKind}])
	if container == nil {
		return nil
	}
	return &Deletion{Object: o, Dropped: container.Dropped, Doubts: container.Doubts, Cause: "it goes with " + container.Object.String()}
}

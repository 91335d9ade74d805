package change

import (
	"fmt"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/argocd"
	"github.com/synclint/synclint/internal/cluster/flux"
	"github.com/synclint/synclint/internal/model"
)

// A Deletion is a controller's deleting an object because of the change.
type Deletion struct {
	// Object is the base revision's, as the live one is.
	Object *model.Object
	// Proven is false for a race, and where a person's step is presumed.
	Proven bool
	// Cause is a clause that calls the object "it".
	Cause string
}

// A Diff compares the two revisions of one cluster. It is not safe for
// concurrent use.
type Diff struct {
	base, head *cluster.Cluster
	deliveries map[deliveryKey]*model.Delivery
	outputs    map[*model.Delivery]map[model.ID]bool
}

type deliveryKey struct {
	home string
	id   model.ID
}

func (x *Diff) keyOf(d *model.Delivery) deliveryKey { return deliveryKey{x.clusterKey(d.Home), d.ID()} }

// clusterKey returns the Key that a cluster has in the head, where its root may
// have moved.
func (x *Diff) clusterKey(c *model.Cluster) string {
	root, destination, _ := strings.Cut(c.Key, ":")
	if x.base.Peer(c) == nil || !strings.HasPrefix(x.base.Key, root+":") {
		return c.Key
	}
	root, _, _ = strings.Cut(x.head.Key, ":")
	return root + ":" + destination
}

// NewDiff compares two revisions, neither of which is nil.
func NewDiff(base, head *cluster.Cluster) *Diff {
	return &Diff{base: base, head: head, outputs: map[*model.Delivery]map[model.ID]bool{}}
}

// successor returns a base delivery's counterpart in the head, in whichever
// cluster, or nil.
func (x *Diff) successor(d *model.Delivery) *model.Delivery {
	if next := x.head.Delivery(d.ID()); next != nil && x.keyOf(next) == x.keyOf(d) {
		return next
	}
	if x.deliveries == nil {
		x.deliveries = map[deliveryKey]*model.Delivery{}
		for _, c := range x.head.Rendering.Clusters {
			for _, next := range c.Deliveries {
				x.deliveries[x.keyOf(next)] = next
			}
		}
	}
	return x.deliveries[x.keyOf(d)]
}

func (x *Diff) renders(d *model.Delivery, id model.ID) bool {
	if x.outputs[d] == nil {
		x.outputs[d] = make(map[model.ID]bool, len(d.Objects))
		for _, o := range d.Objects {
			x.outputs[d][o.ID] = true
		}
	}
	return x.outputs[d][id]
}

// Namespace returns the deletion of a namespace, preferring a proven one, or nil.
func (x *Diff) Namespace(name string) *Deletion {
	before, after := x.base.Namespace(name), x.head.Namespace(name)
	// A cluster that is only taken for the same may be another. If it is the
	// same, its Flux finds the old path gone, and applies nothing.
	presumed := x.base.Name != x.head.Name && x.base.Key != x.head.Key
	if before.Immortal() || model.IsUnknown(name) || presumed {
		return nil
	}
	var found *Deletion
	for _, p := range before.Provided(cluster.Manifest) {
		deletion := x.deletion(p.Object)
		if deletion != nil {
			deletion = x.contest(deletion, after)
		}
		if deletion != nil && (found == nil || deletion.Proven && !found.Proven) {
			found = deletion
		}
	}
	return found
}

// Removes reports whether a controller deletes a delivery of the base.
func (x *Diff) Removes(d *model.Delivery) bool {
	if d.Spec == nil || x.successor(d) != nil {
		return false
	}
	deletion := x.deletion(d.Spec)
	return deletion != nil && deletion.Proven
}

// contest weighs a deletion against the deliveries that take the Namespace over.
func (x *Diff) contest(deletion *Deletion, after *cluster.Namespace) *Deletion {
	owner := deletion.Object.Delivery
	next := x.successor(owner)
	for _, heir := range after.Provided(cluster.Manifest) {
		if heir.Delivery == next || owner.Release != nil {
			continue // Helm deletes without asking who applied an object since.
		}
		// Flux leaves what another Kustomization has applied since.
		takesOver := heir.Delivery.Flux != nil && owner.Flux != nil && !cluster.CreatedOnly(heir.Object)
		if takesOver && x.appliesFirst(heir.Delivery, owner, next) {
			return nil
		}
		deletion.Proven = false
		deletion.Cause += fmt.Sprintf(", unless %s happens to apply it first", heir.Delivery)
		break
	}
	return deletion
}

// appliesFirst reports whether heir is sure to apply before owner deletes
// anything. next is owner's successor, or nil if the change removes it.
func (x *Diff) appliesFirst(heir, owner, next *model.Delivery) bool {
	if next != nil {
		return flux.DependsOn(next, heir)
	}
	return x.keyOf(owner.Parent) == x.keyOf(heir) // A parent applies before it prunes.
}

// deletion follows an object of the base up to the delivery that the change
// touches: one that drops the object, or one that drops what delivers it.
func (x *Diff) deletion(o *model.Object) *Deletion {
	owner := o.Delivery
	if owner == nil || owner.Spec == nil || o.Implied {
		return nil
	}
	if next := x.successor(owner); next != nil {
		return x.pruning(o, next)
	}

	// Only a person can delete what a person applied.
	removal := &Deletion{}
	if !owner.AppliedByHand() {
		removal = x.deletion(owner.Spec)
	}
	if removal == nil || !cascades(owner, o) {
		return nil
	}
	// An Application's finalizer may well be dropped by hand before it goes.
	return &Deletion{o, removal.Proven && owner.App == nil, fmt.Sprintf("the change removes %s, which takes it along", owner)}
}

func cascades(d *model.Delivery, o *model.Object) bool {
	switch d.Kind {
	case model.Application:
		return argocd.Cascades(d, o)
	case model.ApplicationSet:
		return true // The set owns its Applications.
	default:
		return flux.Cascades(d, o)
	}
}

// pruning says what a delivery that lives on does to an object that it applied.
func (x *Diff) pruning(o *model.Object, next *model.Delivery) *Deletion {
	switch {
	case len(next.Failures) > 0 || next.Cluster.Key != x.clusterKey(o.Delivery.Cluster):
		return nil
	case next.Release != nil && flux.Uninstalls(o.Delivery, next) && flux.Prunes(next, o):
		return &Deletion{o, true, fmt.Sprintf("the change makes Flux uninstall %s, whose chart holds it", next)}
	case !next.Complete() || x.renders(next, o.ID) || slices.ContainsFunc(next.Objects, unnamed(o.GroupKind)):
		return nil
	}
	deletion := &Deletion{o, true, fmt.Sprintf("%s no longer renders it, and prunes it", next)}
	switch next.Kind {
	case model.Application:
		return x.argoPruning(deletion, next)
	case model.ApplicationSet:
		if !argocd.SetDeletes(next) {
			return nil
		}
	default:
		if !flux.Prunes(next, o) {
			return nil
		}
	}
	return deletion
}

// unnamed matches the objects of a kind that could have any name.
func unnamed(kind model.GroupKind) func(*model.Object) bool {
	return func(o *model.Object) bool { return o.GroupKind == kind && model.IsUnknown(o.Name) }
}

func (x *Diff) argoPruning(deletion *Deletion, next *model.Delivery) *Deletion {
	o := deletion.Object
	if o.Stage.IsHook() || !argocd.PrunesUnguarded(next, o.Meta) {
		return nil
	}
	if len(next.Objects) == 0 && !next.App.SyncPolicy.Automated.AllowEmpty {
		return nil // Automated sync refuses to wipe out an Application.
	}
	if o.GroupKind != model.NamespaceKind {
		return deletion
	}
	switch shields := argocd.Shields(next, o.Name); {
	case shields && argocd.Shields(o.Delivery, o.Name), argocd.ShieldsByCreating(x.head, next, o.Name):
		return nil
	case shields:
		deletion.Proven = false
		deletion.Cause += ", unless it happens to see the new managedNamespaceMetadata first"
	}
	return deletion
}

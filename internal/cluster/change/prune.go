package change

import (
	"fmt"
	"slices"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/argocd"
	"github.com/synclint/synclint/internal/cluster/flux"
	"github.com/synclint/synclint/internal/model"
)

// pruning says what a delivery that lives on, as next, does to an object that
// it applied.
func (x *Diff) pruning(o *model.Object, next *model.Delivery) fate {
	prior := o.Delivery
	sameCluster := next.Cluster.Key == x.headKey(prior.Cluster)
	switch {
	case !sameCluster && (next.Cluster.Symbolic || prior.Cluster.Symbolic):
		return fate{unknown: next}
	case !sameCluster:
		return kept("%s now delivers to another cluster", next)
	case Uninstalls(prior, next) && flux.Prunes(next, o):
		cause := fmt.Sprintf("the change makes Flux uninstall %s, whose chart holds it", next)
		return fate{deletion: &Deletion{Object: o, Dropped: o, Cause: cause}}
	case x.versionIn(next, o) != nil:
		return fate{}
	case len(next.Failures) > 0 || x.mayBeRenamed(o, prior, next):
		return fate{unknown: next}
	}

	deletion := &Deletion{
		Object: o, Dropped: o, Doubts: slices.Clone(next.Doubts),
		Cause: fmt.Sprintf("%s no longer renders it, and prunes it", next),
	}
	if !next.Complete() {
		verdict := x.leftPartialOutput(o, next)
		if verdict == mayRemain {
			return fate{unknown: next}
		}
		if verdict == mayBeReplaced {
			deletion.Doubts = append(deletion.Doubts, model.Unless("the part of %s that was not rendered delivers it", next))
		}
	}
	switch {
	case next.App != nil:
		return x.argoPruning(deletion, next)
	case next.Kind == model.ApplicationSet:
		if !argocd.SetDeletes(next) {
			return kept("the policy of %s deletes no Application", next)
		}
		deletion.Cause = fmt.Sprintf("%s no longer generates it", next)
	case !flux.Prunes(next, o):
		return kept("%s does not prune it", next)
	}
	return fate{deletion: deletion}
}

// Uninstalls reports whether Flux uninstalls a release in order to install its
// next version.
func Uninstalls(prior, next *model.Delivery) bool {
	if prior.Release == nil || next.Release == nil || len(next.Failures) > 0 {
		return false
	}
	return flux.Uninstalls(prior, next)
}

// mayBeRenamed reports whether an object that only one version of a delivery
// has may be the same as one that only the other has, as a part of a name is
// not known.
func (x *Diff) mayBeRenamed(o *model.Object, own, other *model.Delivery) bool {
	return slices.ContainsFunc(other.Objects, func(candidate *model.Object) bool {
		if candidate.GroupKind != o.GroupKind {
			return false
		}
		same := cluster.Equal(candidate.Name, o.Name).And(cluster.Equal(candidate.Namespace, o.Namespace))
		return same == model.Unknown && x.versionIn(own, candidate) == nil
	})
}

func (x *Diff) argoPruning(deletion *Deletion, next *model.Delivery) fate {
	o := deletion.Object
	policy := next.App.SyncPolicy
	switch {
	case !argocd.Tracks(o):
		return kept("Argo CD prunes no hook and no CustomResourceDefinition")
	case slices.ContainsFunc(next.App.Excluded, func(excluded *model.Object) bool { return excluded.ID == o.ID }):
		return kept("Argo CD is now set to ignore its kind")
	case !policy.AutoPrunes():
		return kept("%s prunes only when someone asks it to", next)
	case !argocd.PrunesUnguarded(next, o.Meta):
		return kept("a sync option stops %s from pruning it", next)
	case len(next.Objects) == 0 && next.Complete() && !policy.Automated.AllowEmpty:
		return kept("%s would be empty, so automated sync prunes nothing", next)
	case o.GroupKind != model.NamespaceKind:
		return fate{deletion: deletion}
	}
	shields := argocd.Shields(next, o.Name)
	shieldedAlready := shields && argocd.Shields(o.Delivery, o.Name)
	if shieldedAlready || argocd.ShieldsByCreating(x.head, next, o.Name) {
		return kept("%s does not prune the namespace that it manages", next)
	}
	if shields {
		deletion.Doubts = append(deletion.Doubts, model.Unless("%s happens to see the new managedNamespaceMetadata first", next))
	}
	return fate{deletion: deletion}
}

// contest weighs a deletion against the deliveries that take the object over.
func (x *Diff) contest(deletion *Deletion) fate {
	o := deletion.Object
	owner := o.Delivery
	if len(owner.Failures) > 0 {
		deletion.Doubts = append(deletion.Doubts, model.Unless("%s, which fails in the base, never created %s", owner, x.called(o)))
	}
	next := x.Successor(owner)
	head := x.inHead(owner.Cluster)
	copies := x.delivered(head, o.ID)
	if len(copies) == 0 {
		if supplier := x.newSupplier(head, o); supplier != nil && supplier != next {
			doubt := model.Unless("%s, which the change touches and which was not rendered, takes %s over", supplier, x.called(o))
			deletion.Doubts = append(deletion.Doubts, doubt)
		}
		return fate{deletion: deletion}
	}
	if owner.Release != nil {
		// Helm deletes without asking who has applied an object since.
		deletion.Reinstalled = copies[0].Delivery.Release != nil && !x.IsLeftover(copies[0].Delivery)
		return fate{deletion: deletion}
	}
	for _, heir := range copies {
		// A root was applied once, by a person, and takes nothing over.
		if heir.Delivery == next || heir.Delivery.Kind == model.Root {
			continue
		}
		// Flux leaves alone what another Kustomization has applied since.
		takesOver := heir.Delivery.Flux != nil && owner.Flux != nil && !cluster.CreatedOnly(heir)
		if takesOver && x.appliesFirst(heir.Delivery, owner, next) {
			return fate{}
		}
		deletion.Doubts = append(deletion.Doubts, model.Unless("%s happens to apply %s first", heir.Delivery, x.called(o)))
		break
	}
	return fate{deletion: deletion}
}

// called returns how a doubt refers to an object. A doubt about a delivery's spec
// is passed on to that delivery's objects, where "it" would mean one of those.
func (x *Diff) called(o *model.Object) string {
	if x.declaredBy(o) != nil {
		return o.String()
	}
	return "it"
}

// appliesFirst reports whether heir is sure to apply before owner deletes
// anything. next is owner's successor, or nil if the change removes it.
func (x *Diff) appliesFirst(heir, owner, next *model.Delivery) bool {
	if next != nil {
		return flux.DependsOn(next, heir)
	}
	return x.deliveryKeyOf(owner.Parent) == x.deliveryKeyOf(heir) // A parent applies before it prunes.
}

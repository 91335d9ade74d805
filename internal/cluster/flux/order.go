package flux

import (
	"cmp"
	"slices"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// An Order tells which deliveries of a rendering wait for which on a fresh
// cluster. Deliveries with no order between them converge by retrying.
type Order struct {
	byID       map[specID]*model.Delivery
	children   map[*model.Delivery][]*model.Delivery
	dependents map[*model.Delivery][]*model.Delivery
	// behind caches, for a delivery, those that cannot start until it is applied.
	behind map[*model.Delivery]map[*model.Delivery]bool
}

type specID struct {
	home *model.Cluster
	id   model.ID
}

// NewOrder indexes the deliveries of a cluster and of the clusters that deliver
// to it. An Order is not safe for concurrent use.
func NewOrder(c *cluster.Cluster) *Order {
	o := &Order{
		byID:       map[specID]*model.Delivery{},
		children:   map[*model.Delivery][]*model.Delivery{},
		dependents: map[*model.Delivery][]*model.Delivery{},
		behind:     map[*model.Delivery]map[*model.Delivery]bool{},
	}
	var all []*model.Delivery
	for _, d := range c.Deliveries {
		for ; d != nil && o.byID[specID{d.Home, d.ID()}] == nil; d = d.Parent {
			o.byID[specID{d.Home, d.ID()}] = d
			o.children[d.Parent] = append(o.children[d.Parent], d)
			all = append(all, d)
		}
	}
	for _, d := range all {
		if spec := d.Reconciled(); spec != nil {
			for _, ref := range spec.DependsOn {
				on := o.byID[specID{d.Home, d.Spec.GroupKind.ID(cmp.Or(ref.Namespace, d.Namespace), ref.Name)}]
				o.dependents[on] = append(o.dependents[on], d)
			}
		}
	}
	return o
}

// ProvidedInTime reports whether some provider can create a namespace before d
// needs it.
func (o *Order) ProvidedInTime(n *cluster.Namespace, d *model.Delivery) bool {
	return slices.ContainsFunc(n.Providers, func(p cluster.Provider) bool {
		if p.Delivery == d {
			return d.Release == nil || p.Way == cluster.HelmCreates || NeedsEarly(d, p.Object) == ""
		}
		if p.Delivery == d.Parent && p.Delivery.Flux != nil {
			return true // Whatever its parent waits for, that applies the namespace before d exists.
		}
		// What a person applies is not applied whole or not at all, as by Flux,
		// so it is stuck only if the provider itself lives in the namespace.
		needsOwnNamespace := d.Kind == model.Root && p.Delivery.Namespace == n.Name
		mayWait := d.Reconciled() != nil || needsOwnNamespace
		return !mayWait || !o.Waits(p.Delivery, d)
	})
}

// Waits reports whether d cannot start until first has been applied: as its
// child, by dependsOn, or through a Kustomization that waits for first's health.
func (o *Order) Waits(d, first *model.Delivery) bool {
	if o.behind[first] == nil {
		o.behind[first] = o.blockedBy(first)
	}
	return o.behind[first][d]
}

func (o *Order) blockedBy(first *model.Delivery) map[*model.Delivery]bool {
	blocked := map[*model.Delivery]bool{}
	unready := map[*model.Delivery]bool{}
	queue := []*model.Delivery{first}
	block := func(deliveries []*model.Delivery) {
		for _, d := range deliveries {
			if !blocked[d] {
				blocked[d] = true
				queue = append(queue, d)
			}
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		block(o.children[queue[0]])
		for d := queue[0]; d != nil && !unready[d]; d = checkedBy(d) {
			unready[d] = true
			block(o.dependents[d])
		}
	}
	return blocked
}

// checkedBy returns the parent that is not ready until d is, or nil.
func checkedBy(d *model.Delivery) *model.Delivery {
	if d.Parent == nil || d.Parent.Flux == nil || d.Reconciled() == nil {
		return nil
	}
	names := func(check model.Reference) bool { return check.Kind == d.Spec.Kind && check.Name == d.Name }
	if d.Parent.Flux.Wait || slices.ContainsFunc(d.Parent.Flux.HealthChecks, names) {
		return d.Parent
	}
	return nil
}

// DependsOn reports whether d names first under dependsOn.
func DependsOn(d, first *model.Delivery) bool {
	spec := d.Reconciled()
	return spec != nil && d.Kind == first.Kind && slices.ContainsFunc(spec.DependsOn, func(ref model.Reference) bool {
		return ref.Name == first.Name && cmp.Or(ref.Namespace, d.Namespace) == first.Namespace
	})
}

// NeedsEarly returns what a release puts into a namespace before Helm applies
// the chart's own manifest for it, or "" if nothing.
func NeedsEarly(release *model.Delivery, manifest *model.Object) string {
	if release.Release.Storage == manifest.Name {
		return "its release record"
	}
	if manifest.Stage == model.PreHook || release.Release.Spec.Install.DisableHooks {
		return ""
	}
	for _, o := range release.Objects {
		if o.Stage == model.PreHook && o.Namespace == manifest.Name && o.Scope == model.Namespaced {
			return "the pre-install hook " + o.String()
		}
	}
	return ""
}

package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/argocd"
	"github.com/synclint/synclint/render/internal/flux"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/roots"
)

// collect turns finished walks into clusters.
func (r *run) collect(walks []*walk) *Result {
	result := &Result{Rendering: model.Rendering{Placeholders: r.env.Placeholders, Secrets: r.env.Secrets, Variables: r.index.Variables()}, Narrowed: r.narrowed}
	result.Standings = map[*model.Delivery]model.Standing{}
	if r.ctx.Err() != nil {
		return result
	}
	for _, w := range walks {
		result.Clusters = append(result.Clusters, w.settle()...)
		for _, n := range w.order {
			result.Remote = append(result.Remote, n.output.Remote...)
			result.Missing = append(result.Missing, n.output.Missing...)
		}
		for _, n := range w.roots {
			result.Standings[&n.delivery] = n.root.Standing()
			if n.root.Form == roots.Unreadable {
				result.Unread = append(result.Unread, n.root.Files...)
			}
		}
		result.Notices = append(result.Notices, w.likenessNotices()...)
	}
	result.Unreached = r.unreached(walks)
	r.addBundles(result)
	result.Beside = r.beside(result)
	result.Remote = unique(result.Remote)
	result.Missing = unique(result.Missing)
	slices.Sort(result.Notices)
	result.Notices = slices.Compact(result.Notices)
	return result
}

// likenessNotices tells which sources of another name were taken for this checkout.
func (w *walk) likenessNotices() []string {
	var notices []string
	for name, likeness := range w.likeness {
		switch {
		case likeness == job.Foreign || likeness == job.Certain:
		case job.IsUndefinedSource(name):
			notices = append(notices, strings.TrimSpace(name)+" is defined elsewhere, and is taken for this repository, as the paths asked of it exist here")
		default:
			notices = append(notices, name+" is taken for a mirror of this repository, as the paths asked of it exist here")
		}
	}
	return notices
}

// settle returns the walk's clusters, the roots' own first.
func (w *walk) settle() []*model.Cluster {
	clusters := map[string]*model.Cluster{}
	var sorted []*model.Cluster
	for _, destination := range slices.Sorted(maps.Keys(w.clusters)) {
		index := w.clusters[destination]
		c := &model.Cluster{
			Name: w.clusterName(destination), Key: w.name + ":" + destination,
			Bare: w.partial || (w.root().Controller == roots.None && len(w.nodes) == 0), Remote: destination != "",
			Symbolic: strings.HasPrefix(destination, "<"),
			Existing: index.existing, Kubernetes: cmp.Or(w.repo.Kubernetes, model.DefaultKubernetes), Flux: index.flux(),
		}
		for _, namespace := range slices.Sorted(maps.Keys(index.instances())) {
			c.ArgoCD = append(c.ArgoCD, index.instances()[namespace])
		}
		clusters[destination] = c
		sorted = append(sorted, c)
	}

	delivered := w.delivered()
	for _, n := range w.order {
		d := &n.delivery
		out := n.output
		d.Home = clusters[n.home]
		d.Cluster = clusters[n.destination]
		d.Objects = out.Objects
		d.Charts = out.Charts
		d.Failures = out.Failures
		d.Caveats = out.Caveats
		d.Gaps = slices.Concat(out.Gaps, n.limits())
		d.Inputs = unique(out.Inputs)
		d.Doubts = out.Doubts
		d.AskedAPIs = unique(n.askedAPIs)
		if n.parent != nil {
			d.Parent = &n.parent.delivery
		}
		if n.root != nil {
			d.Doubts = slices.Concat(n.root.Doubts(), d.Doubts)
			w.handOver(n, delivered)
		}
		if d.App != nil {
			d.App.Instance = w.cluster(n.home).instanceOf(n)
			argocd.DropExcluded(w.env, d)
			if a, automated := d.App.Instance, d.App.SyncPolicy.Automated; a != nil && automated != nil && a.Version.Stated && !a.Version.AtLeast(3, 1) {
				automated.Enabled = nil // The API server drops a field that the CRD does not have yet.
			}
			for i, failure := range d.Failures {
				if failure.Kind == model.NoPath && w.mayBeRetired(n) {
					d.Failures[i].Doubts = append(failure.Doubts, model.Unless("nobody applies it"))
				}
			}
		}
		if d.Kind == model.ApplicationSet {
			d.Failures = slices.Concat(d.Failures, w.takenNames(n))
		}
		w.applyDefinitions(n)
		if d.Kind == model.Kustomization {
			d.Failures = append(d.Failures, flux.Unappliable(d.Objects, d.Cluster.Flux.Version)...)
		}
		d.Cluster.Deliveries = append(d.Cluster.Deliveries, d)
	}
	return sorted
}

// takenNames returns the failure of a set whose Applications another set
// generates too, and so owns.
func (w *walk) takenNames(set *node) []model.Failure {
	var first *model.Object
	var owner *node
	var names []string
	for key, app := range set.children {
		if n := w.nodes[key]; n != nil && n.parent != set && n.parent.delivery.Kind == model.ApplicationSet && !app.Presumed && !model.IsUnknown(app.Name) {
			first = cmp.Or(first, app)
			owner = cmp.Or(owner, n.parent)
			if n.parent == owner {
				names = append(names, app.Name)
			}
		}
	}
	if first == nil {
		return nil
	}
	const shown = 3
	if len(names) > shown {
		names = append(names[:shown], fmt.Sprintf("%d more", len(names)-shown))
	}
	cause := fmt.Sprintf("it generates Applications that %s generates too: %s", &owner.delivery, strings.Join(names, ", "))
	failure := model.NewFailure(first.At("metadata", "name"), cause, "put what tells them apart into the name")
	if set.isByHand() {
		failure.Doubts = []model.Doubt{model.Unless("only one of the two is applied")}
	}
	return []model.Failure{failure}
}

// mayBeRetired reports whether nothing shows that an Application in a root is
// still applied, as with one of several alternatives.
func (w *walk) mayBeRetired(n *node) bool {
	if !n.isByHand() {
		return false
	}
	root := n.parent.root
	if root.Controller != roots.ArgoCD || root.IsGuess() || root.Has(roots.Configured, roots.Named, roots.SelfManaged) {
		return false // Its standing already tells.
	}
	return !w.sole || root.BesideKustomization
}

// unique returns the first occurrence of each item.
func unique[T comparable](items []T) []T {
	seen := make(map[T]bool, len(items))
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}

func (w *walk) clusterName(destination string) string {
	switch {
	case destination == "" && w.sole:
		return model.InClusterName
	case destination == "":
		return w.name
	case w.sole:
		return destination
	}
	return w.name + ":" + destination
}

// handOver leaves a root only what no controller takes over from it. If one
// renders the root itself, the controller's version is the one that lasts.
func (w *walk) handOver(n *node, delivered map[string]bool) {
	d := &n.delivery
	takenOver := !slices.ContainsFunc(n.root.Files, func(name string) bool { return !delivered[name] })
	if takenOver {
		d.Charts = nil
		d.Failures = nil
		d.Gaps = nil
		d.Caveats = nil
	}
	d.Objects = slices.DeleteFunc(slices.Clone(d.Objects), func(o *model.Object) bool {
		isReplaced := takenOver && deliveryKinds[o.GroupKind] == "" && !o.Implied
		return isReplaced || w.cluster("").byID[o.ID].first != n
	})
}

// applyDefinitions replaces guesses about custom kinds by what delivered CRDs say.
func (w *walk) applyDefinitions(n *node) {
	d := &n.delivery
	for _, o := range d.Objects {
		o.Delivery = d
		if o.Scope != model.ScopeGuessed {
			continue
		}
		info, ok := w.cluster(n.destination).definitions().kinds[o.GroupKind]
		if !ok {
			continue
		}
		if o.Namespace == "" {
			written, _ := model.ParseObject(o.JSON)
			o.Namespace = written.Namespace
		}
		namespace := d.Target
		if n.root != nil {
			namespace = "default"
		}
		job.Describe(o, info, namespace, nil)
	}
}

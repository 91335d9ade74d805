package render

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/argocd"
	"github.com/synclint/synclint/render/internal/discover"
	"github.com/synclint/synclint/render/internal/flux"
	"github.com/synclint/synclint/render/internal/job"
)

// A node is a delivery in a walk.
type node struct {
	// Either root is set, or declared is the delivery's spec.
	root     *discover.Root
	declared *model.Object
	// seed is the spec as a root has it, if one does.
	seed              *model.Object
	parent            *node
	depth             int
	home, destination string

	delivery model.Delivery
	// malformed is why the spec cannot be decoded.
	malformed error

	at      model.Place
	output  job.Output
	yielded []*model.Object // the deliveries among its objects
	checks  []check
	dirty   bool
	// renders and moves count how often it was rendered and changed cluster.
	renders, moves int

	overflow, unsettled bool
}

func (n *node) isSeed() bool { return n.parent != nil && n.parent.root != nil }

var deliveryKinds = map[model.GroupKind]model.DeliveryKind{
	model.ApplicationKind:    model.Application,
	model.ApplicationSetKind: model.ApplicationSet,
	model.KustomizationKind:  model.Kustomization,
	model.HelmReleaseKind:    model.HelmRelease,
	model.ResourceSetKind:    model.ResourceSet,
}

// children yields the deliveries that a node applies.
func (n *node) children(yield func(nodeKey, *model.Object) bool) {
	for _, o := range n.yielded {
		if !yield(nodeKey{n.destination, o.ID}, o) {
			return
		}
	}
}

// declare gives a node its spec, and makes it dirty if that differs.
func (n *node) declare(spec *model.Object) {
	same := n.declared != nil && n.declared.Implied == spec.Implied && bytes.Equal(n.declared.JSON, spec.JSON)
	if n.declared = spec; same {
		n.delivery.Spec = spec
		return
	}
	d := model.Delivery{Kind: deliveryKinds[spec.GroupKind], Namespace: spec.Namespace, Name: spec.Name, Spec: spec}
	n.dirty, n.malformed = true, nil
	switch d.Kind {
	case model.Application:
		d.App, n.malformed = decodeSpec[model.ApplicationSpec](spec)
		d.Target = d.App.Destination.Namespace
	case model.Kustomization:
		d.Flux, n.malformed = decodeSpec[model.KustomizationSpec](spec)
		d.Target = d.Flux.TargetNamespace
	case model.HelmRelease:
		var release *model.HelmReleaseSpec
		release, n.malformed = decodeSpec[model.HelmReleaseSpec](spec)
		d.Release, d.Target = flux.NewRelease(spec, *release), cmp.Or(release.TargetNamespace, spec.Namespace)
	default:
	}
	n.delivery = d
}

func decodeSpec[T any](o *model.Object) (*T, error) {
	var doc struct {
		Spec T `json:"spec"`
	}
	err := o.Decode(&doc)
	return &doc.Spec, err
}

// route works out which cluster each delivery applies to, and reports whether
// that changed for any.
func (w *walk) route() (moved bool) {
	for _, n := range w.order[len(w.roots):] {
		destination := ""
		switch d := &n.delivery; {
		case d.App != nil:
			d.App.Resolved, destination = argocd.Resolve(d.App.Destination, w.cluster(n.home).destinations(), w.env.Placeholders)
		case d.Flux != nil:
			destination = kubeConfigName(d.Namespace, d.Flux.Reconciled)
		case d.Release != nil:
			destination = kubeConfigName(d.Namespace, d.Release.Spec.Reconciled)
		}
		if destination = cmp.Or(destination, n.home); destination != n.destination && n.moves < maxRenders {
			n.destination, n.moves, moved = destination, n.moves+1, true
		}
	}
	return moved
}

// kubeConfigName names a remote cluster by where its credentials are kept: hubs
// commonly call the Secret alike in each cluster's namespace.
func kubeConfigName(namespace string, spec model.Reconciled) string {
	if spec.KubeConfig == nil {
		return ""
	}
	secret := spec.KubeConfig.SecretRef
	name := namespace + "/" + cmp.Or(secret.Name, spec.KubeConfig.ConfigMapRef.Name)
	if isDefault := secret.Key == "" || secret.Key == "value" || secret.Key == "value.yaml"; !isDefault {
		name += "#" + secret.Key
	}
	return name
}

func (n *node) stale(w *walk) bool {
	return slices.ContainsFunc(n.checks, func(holds check) bool { return !holds(w) })
}

func (w *walk) render(n *node) {
	n.checks, n.dirty, n.renders = nil, false, n.renders+1
	j, d := w.newJob(nil), &n.delivery
	if n.root == nil {
		j.At = d.Spec.At("metadata", "name")
	}
	switch target := w.target(n); {
	case n.root != nil:
		n.root.Render(j, target.Kubernetes)
	case n.malformed != nil:
		j.Malformed(d.Spec, n.malformed)
	case d.Kind == model.Application:
		argocd.Render(j, target, d.Spec, d.App)
	case d.Kind == model.ApplicationSet:
		argocd.Generate(j, target, d.Spec)
	case d.Kind == model.Kustomization:
		flux.Kustomization(j, target, d.Spec, d.Flux)
	case d.Kind == model.HelmRelease:
		flux.HelmRelease(j, target, d.Spec, d.Release)
	case d.Kind == model.ResourceSet:
		flux.ResourceSet(j, d.Spec)
	}

	for _, o := range j.Objects {
		if o.GroupKind == model.FluxInstanceKind {
			j.Objects = append(j.Objects, flux.Sync(j, o)...)
		}
	}
	n.at, n.output, n.yielded = j.At, j.Output, nil
	for _, o := range j.Objects {
		// One without a namespace is not applied, which is reported.
		if deliveryKinds[o.GroupKind] != "" && o.Namespace != "" && o.Stage != model.LateHook {
			n.yielded = append(n.yielded, o)
		}
	}
}

func (w *walk) target(n *node) job.Target {
	home := w.cluster(n.home)
	t := job.Target{
		Home:       &view{w, n, func() string { return n.home }},
		Cluster:    &view{w, n, func() string { return n.destination }},
		Kubernetes: cmp.Or(w.repo.Kubernetes, model.DefaultKubernetes),
		RootPath:   w.roots[0].root.SyncPath, RootTop: w.roots[0].root.Top, Variables: home.variables,
	}
	for _, c := range w.repo.Clusters {
		t.Destinations = append(t.Destinations, job.Destination{Name: c.Name, Labels: c.Labels})
	}
	return t
}

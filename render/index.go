package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/synclint/synclint/internal/kinds"
	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/argocd"
	"github.com/synclint/synclint/render/internal/discover"
	"github.com/synclint/synclint/render/internal/flux"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/manifest"
	"github.com/synclint/synclint/render/internal/roots"
)

// A clusterIndex is what a walk has put in one cluster after a round. What
// follows from the objects is worked out on first use.
type clusterIndex struct {
	walk      *walk
	existing  []*model.Object
	variables map[string]string

	contributions []contribution
	byID          map[model.ID]supplied
	byKind        map[model.GroupKind][]*model.Object
	charts        []model.Chart
	rootSources   []model.ID

	definitions    func() definitions
	apis           func() []string
	flux           func() model.FluxSettings
	instances      func() map[string]*model.ArgoInstance
	clusterSecrets func() []*model.Object
	destinations   func() []argocd.Cluster
}

type supplied struct {
	object *model.Object
	// first is the delivery that it is taken from, and shared is true if
	// something else supplies it too.
	first  *node
	shared bool
}

// definitions is what CRDs tell.
type definitions struct {
	apis  map[string]bool
	kinds map[model.GroupKind]kinds.Info
}

func (w *walk) cluster(destination string) *clusterIndex { return w.clusters[destination] }

// A contribution is a node's part in a cluster after a round.
type contribution struct {
	node    *node
	renders int
	// applies is false if the cluster only holds the node's spec.
	applies bool
}

// indexClusters brings the index of each cluster up to date. It keeps those to
// which the last round made no difference.
func (w *walk) indexClusters() {
	contributions := map[string][]contribution{}
	// What controllers apply comes before what roots do, and that before what exists.
	for _, n := range slices.Concat(w.order[len(w.roots):], w.roots) {
		contributions[n.destination] = append(contributions[n.destination], contribution{n, n.renders, true})
		if n.home != n.destination {
			contributions[n.home] = append(contributions[n.home], contribution{node: n})
		}
	}
	old := w.clusters
	w.clusters = make(map[string]*clusterIndex, len(contributions))
	for destination, parts := range contributions {
		c := old[destination]
		if c == nil || !slices.Equal(c.contributions, parts) {
			c = w.newIndex(destination, c)
			c.fill(parts)
		}
		w.clusters[destination] = c
	}
	w.cluster("").rootSources = w.rootSources()
	w.tallyClaims()
}

func (c *clusterIndex) fill(parts []contribution) {
	c.contributions = parts
	for _, part := range parts {
		if !part.applies {
			continue
		}
		for _, o := range part.node.output.Objects {
			c.add(o, part.node)
		}
		c.charts = append(c.charts, part.node.output.Charts...)
	}
	for _, o := range c.existing {
		c.add(o, nil)
	}
}

// rootSources returns the sources from which a bootstrapped Flux reads the root.
func (w *walk) rootSources() []model.ID {
	if w.root().SyncPath == "" {
		return nil
	}
	var ids []model.ID
	for _, n := range w.order {
		if spec := n.delivery.Flux; spec != nil && n.parent == w.roots[0] {
			ids = append(ids, flux.SourceID(spec.SourceRef, n.delivery.Namespace))
		}
	}
	return ids
}

func (c *clusterIndex) add(o *model.Object, by *node) {
	if known, seen := c.byID[o.ID]; seen {
		c.byID[o.ID] = supplied{known.object, known.first, true}
		return
	}
	c.byID[o.ID] = supplied{object: o, first: by}
	c.byKind[o.GroupKind] = append(c.byKind[o.GroupKind], o)
}

func (w *walk) newIndex(destination string, previous *clusterIndex) *clusterIndex {
	c := &clusterIndex{walk: w, byKind: map[model.GroupKind][]*model.Object{}}
	if previous != nil {
		c.existing = previous.existing
		c.variables = previous.variables
		c.byID = make(map[model.ID]supplied, len(previous.byID))
	} else {
		c.byID = map[model.ID]supplied{}
		w.addFacts(c, destination)
	}
	ofKind := func(kind model.GroupKind) []*model.Object { return c.byKind[kind] }
	c.definitions = sync.OnceValue(func() definitions { return w.define(ofKind(model.CRDKind)) })
	c.apis = sync.OnceValue(func() []string { return slices.Sorted(maps.Keys(c.definitions().apis)) })
	c.flux = sync.OnceValue(func() model.FluxSettings {
		var boot flux.Bootstrap
		if destination == "" {
			boot = w.index.Bootstrap(w.root())
		}
		boot.Version = cmp.Or(flux.DistributionVersion(ofKind), boot.Version)
		return w.overrideFlux(flux.Settings(ofKind, c.charts, boot))
	})
	c.instances = sync.OnceValue(func() map[string]*model.ArgoInstance {
		return w.overrideArgo(argocd.Instances(ofKind, c.charts), destination)
	})
	c.clusterSecrets = sync.OnceValue(func() []*model.Object {
		secrets := slices.DeleteFunc(slices.Clone(ofKind(model.SecretKind)), func(o *model.Object) bool { return !argocd.IsClusterSecret(o) })
		var others []*model.Object
		for _, chart := range c.charts {
			others = append(others, argocd.ChartClusters(chart)...)
		}
		if destination == "" {
			others = append(others, w.localSecrets...)
		}
		for _, o := range others {
			// A chart may be installed by hand, and again by an Application.
			if !slices.ContainsFunc(secrets, func(known *model.Object) bool { return known.ID == o.ID }) {
				secrets = append(secrets, o)
			}
		}
		return secrets
	})
	c.destinations = sync.OnceValue(func() []argocd.Cluster { return argocd.Clusters(c.clusterSecrets()) })
	return c
}

// addFacts gives a cluster what the configuration and the roots say is there.
func (w *walk) addFacts(c *clusterIndex, destination string) {
	names := append(model.ClusterNames(destination), w.clusterName(destination))
	if destination == "" {
		names = model.ClusterNames(w.name)
		if w.root().Controller == roots.ArgoCD {
			names = append(names, model.InClusterName)
		}
		for _, n := range w.roots {
			c.existing = append(c.existing, n.root.Existing...)
		}
	}
	c.variables = map[string]string{}
	for i, facts := range append([]ClusterFacts{w.repo.Common}, w.repo.Clusters...) {
		if i > 0 && !slices.Contains(names, facts.Name) {
			continue
		}
		maps.Copy(c.variables, facts.Variables)
		var objects []*model.Object
		for _, f := range facts.Existing {
			objects = append(objects, manifest.Objects(w.env, f)...)
		}
		// The first of two wins, and a cluster's own facts beat the common ones.
		c.existing = append(discover.Place(objects, discover.DefaultNamespace), c.existing...)
	}
}

func (r *run) checkExisting() error {
	for _, facts := range append([]ClusterFacts{r.repo.Common}, r.repo.Clusters...) {
		for _, f := range facts.Existing {
			if _, err := manifest.Read(r.env, f); err != nil {
				return fmt.Errorf("read the existing objects in %s: %w", cmp.Or(f.Source, "a file outside the repository"), err)
			}
		}
	}
	return nil
}

type crdKey struct{ text *byte }

type crdSpec struct {
	Group string `json:"group"`
	Scope string `json:"scope"`
	Names struct {
		Kind   string `json:"kind"`
		Plural string `json:"plural"`
	} `json:"names"`
	Versions []struct {
		Name string `json:"name"`
	} `json:"versions"`
}

func (r *run) define(crds []*model.Object) definitions {
	d := definitions{map[string]bool{}, map[model.GroupKind]kinds.Info{}}
	for _, o := range crds {
		// CRDs are large, and clusters and rounds share their text.
		spec := job.Memo(r.env, crdKey{&o.JSON[0]}, func() crdSpec {
			spec, _ := model.SpecOf[crdSpec](o)
			return spec
		})
		for _, v := range spec.Versions {
			version := spec.Group + "/" + v.Name
			d.apis[version] = true
			d.apis[version+"/"+spec.Names.Kind] = true
		}
		if scope, ok := map[string]model.Scope{"Namespaced": model.Namespaced, "Cluster": model.ClusterScoped}[spec.Scope]; ok {
			d.kinds[model.GroupKind{Group: spec.Group, Kind: spec.Names.Kind}] = kinds.Info{Scope: scope, Resource: spec.Names.Plural}
		}
	}
	return d
}

func (r *run) overrideFlux(s model.FluxSettings) model.FluxSettings {
	s.Version = cmp.Or(r.repo.Flux, s.Version)
	if account := r.repo.FluxAccount; account != "" {
		s.Kustomize[flux.DefaultAccountFlag] = model.Setting{Value: account}
		s.Helm[flux.DefaultAccountFlag] = model.Setting{Value: account}
	}
	return s
}

// overrideArgo applies the configuration to the instances that were found or,
// if there is none, to one where the first Application lives.
func (w *walk) overrideArgo(found []*model.ArgoInstance, destination string) map[string]*model.ArgoInstance {
	stated := w.repo.Controllers
	overrides := map[string]model.Setting{}
	if stated.TrackingMethod != "" {
		overrides[argocd.TrackingMethodKey] = model.Setting{Value: stated.TrackingMethod}
	}
	if stated.Impersonation != nil {
		overrides[argocd.ImpersonationKey] = model.Setting{Value: strconv.FormatBool(*stated.Impersonation)}
	}
	if stated.BuildOptions != nil {
		overrides[argocd.BuildOptionsKey] = model.Setting{Value: *stated.BuildOptions}
	}
	if len(found) == 0 && (len(overrides) > 0 || stated.ArgoCD.Stated) {
		if i := slices.IndexFunc(w.order, func(n *node) bool { return n.home == destination && n.isArgo() }); i >= 0 {
			found = []*model.ArgoInstance{{Namespace: w.order[i].delivery.Namespace, Version: model.DefaultArgoCD}}
		}
	}
	instances := map[string]*model.ArgoInstance{}
	for _, a := range found {
		a.Overrides = overrides
		a.Version = cmp.Or(stated.ArgoCD, a.Version)
		instances[a.Namespace] = a
	}
	return instances
}

func (n *node) isArgo() bool {
	return n.delivery.Kind == model.Application || n.delivery.Kind == model.ApplicationSet
}

// instanceOf returns the Argo CD that runs a delivery: the one in its own
// namespace, else the one that runs its nearest ancestor, else the only one.
func (c *clusterIndex) instanceOf(n *node) *model.ArgoInstance {
	instances := c.instances()
	for up := n; up != nil && up.home == n.home; up = up.parent {
		if a := instances[up.delivery.Namespace]; a != nil && up.isArgo() {
			return a
		}
	}
	if len(instances) == 1 {
		for _, a := range instances {
			return a
		}
	}
	return nil
}

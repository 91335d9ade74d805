package render

import (
	"cmp"
	"slices"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/discover"
	"github.com/synclint/synclint/render/internal/manifest"
	"github.com/synclint/synclint/render/internal/olm"
	"github.com/synclint/synclint/render/internal/roots"
)

// addBundles puts each bundle that is current, or that the change touches, in
// the clusters that subscribe to it, or else in one of its own.
func (r *run) addBundles(result *Result) {
	bundles := r.index.Bundles(r.repo.Scope)
	delivered := result.Clusters
	for i, current := range olm.Current(r.env, bundles) {
		b := bundles[i]
		if !current && (r.repo.Changed == nil || !r.repo.Changed(b.Dir)) {
			continue
		}
		clusters := slices.DeleteFunc(slices.Clone(delivered), func(c *model.Cluster) bool { return !current || !subscribes(c, b.Package) })
		own := len(clusters) == 0
		if own {
			clusters = []*model.Cluster{r.bundleCluster(b)}
		}
		for _, c := range clusters {
			if d := r.bundle(b, current, c); d != nil {
				c.Deliveries = append(c.Deliveries, d)
				if own {
					result.Clusters = append(result.Clusters, c)
				}
			}
		}
	}
}

func (r *run) bundleCluster(b olm.Bundle) *model.Cluster {
	c := &model.Cluster{
		Name: b.Dir, Key: b.Dir, Bare: true, Kubernetes: cmp.Or(r.repo.Kubernetes, model.DefaultKubernetes),
		Flux: model.FluxSettings{Version: model.DefaultFlux},
	}
	for _, f := range r.repo.Common.Existing {
		c.Existing = append(c.Existing, discover.Place(manifest.Objects(r.env, f), discover.DefaultNamespace)...)
	}
	return c
}

// bundle returns nil for a bundle that is whole and runs nothing.
func (r *run) bundle(b olm.Bundle, current bool, c *model.Cluster) *model.Delivery {
	j := r.newJob(nil)
	d := &model.Delivery{Kind: model.Bundle, Name: b.Dir, Reason: b.Reason, Home: c, Cluster: c}
	d.Spec, d.Bundle = olm.Render(j, b, current, r.index.Deployments)
	if d.Spec == nil {
		if len(j.Failures)+len(j.Gaps) == 0 {
			return nil
		}
		d.Kind = model.Root
		j.Objects = nil // Its CSV cannot be read.
	} else {
		d.Spec.Delivery = d
	}
	d.Objects = j.Objects
	d.Failures = j.Failures
	d.Gaps = j.Gaps
	d.Caveats = j.Caveats
	d.Inputs = unique(j.Inputs)
	for _, o := range d.Objects {
		o.Delivery = d
	}
	return d
}

// installsNothing reports whether a root has no Subscription or ClusterExtension.
// Beside a bundle, such a root is an input of its generator.
func (r *run) installsNothing(c *roots.Candidate) bool {
	j := r.newJob(nil)
	r.index.Render(j, c, cmp.Or(r.repo.Kubernetes, model.DefaultKubernetes))
	return !slices.ContainsFunc(j.Objects, func(o *model.Object) bool { return olm.Installs(o) != "" })
}

func subscribes(c *model.Cluster, name string) bool {
	return slices.ContainsFunc(c.Deliveries, func(d *model.Delivery) bool {
		return slices.ContainsFunc(d.Objects, func(o *model.Object) bool { return name != "" && olm.Installs(o) == name })
	})
}

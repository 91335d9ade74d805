package cluster

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/synclint/synclint/internal/model"
)

// A Use is a delivery's need for a namespace to exist.
type Use struct {
	Delivery *model.Delivery
	// What names the first thing that it puts there, and At the line that sends it.
	What string
	At   model.Ref
}

// Uses lists the deliveries that put something into the namespace, each once.
// A chart that was not rendered is taken to use its target.
func (n *Namespace) Uses() []Use {
	var uses []Use
	seen := map[*model.Delivery]bool{}
	add := func(d *model.Delivery, what string, at model.Ref) {
		if !seen[d] && d.Kind != model.Bundle {
			seen[d], uses = true, append(uses, Use{d, what, at})
		}
	}
	for _, o := range n.Objects {
		if !seen[o.Delivery] && o.Scope == model.Namespaced && !Skipped(o) {
			add(o.Delivery, o.Kind+" "+o.Name, namespaceField(o))
		}
	}
	for _, d := range n.Targeted {
		if len(d.Gaps) > 0 && isChart(d) {
			add(d, "its chart's objects", targetField(d))
		}
	}
	for _, d := range n.Stored {
		// Otherwise the HelmRelease object is in the namespace, and its parent's use comes first.
		if d.Release.Spec.StorageNamespace != "" {
			add(d, "its release records", d.Spec.At("spec", "storageNamespace"))
		}
	}
	return uses
}

// namespaceField returns the field that decides an object's namespace.
func namespaceField(o *model.Object) model.Ref {
	if d := o.Delivery; d.Target == o.Namespace && (d.App != nil || d.Reconciled() != nil) {
		return targetField(d)
	}
	return o.At("metadata", "namespace")
}

func targetField(d *model.Delivery) model.Ref {
	switch spec := d.Reconciled(); {
	case d.App != nil:
		return d.Spec.At("spec", "destination", "namespace")
	case spec != nil && spec.TargetNamespace != "":
		return d.Spec.At("spec", "targetNamespace")
	default:
		return d.Spec.At("metadata", "namespace")
	}
}

// MayProvide returns the reason to think that a namespace in use, which has no
// providers, has one out of sight.
func (c *Cluster) MayProvide(n *Namespace) (model.Gap, bool) {
	if model.IsUnknown(n.Name) {
		return c.Why(n.Name), true
	}
	if gap := cmp.Or(doubt(slices.DeleteFunc(slices.Clone(n.Targeted), isChart)), clusterWideDoubt(c)); gap != nil {
		return *gap, true
	}
	if !c.Remote {
		return model.Gap{}, false
	}
	// A cluster generator's stand-in may be any of the clusters that have names.
	for _, other := range c.Rendering.Clusters {
		provided := c.Peer(other).namespaces[n.Name]
		if provided == nil || provided.Owner() == nil || !c.Symbolic && !other.Symbolic {
			continue
		}
		if d := provided.Owner().Delivery; d != nil && d.Home == c.Deliveries[0].Home {
			return model.Gap{
				Reason: fmt.Sprintf("%s does, on a cluster that may be this one", d),
				Remedy: "list the clusters and their labels under clusters in the configuration",
			}, true
		}
	}
	// Adding roles or settings to someone else's namespace is how a hub configures a cluster.
	if len(n.Targeted) == 0 && !runsPods(c)[n.Name] {
		return model.Gap{
			Reason: "the cluster is set up by other means, and the repository runs nothing in the namespace",
			Remedy: "list the namespace's manifest under existing in the configuration",
		}, true
	}
	return model.Gap{}, false
}

func isChart(d *model.Delivery) bool { return d.Release != nil || len(d.Charts) > 0 }

// clusterWideName matches the names of deliveries that set up a cluster, whose
// target namespace is a formality.
var clusterWideName = regexp.MustCompile(`cluster|namespace|tenant`)

// clusterWideDoubt returns the gap of the first delivery of manifests that was
// not rendered and is not confined to one namespace.
var clusterWideDoubt = Derive(func(c *Cluster) *model.Gap {
	return doubt(slices.DeleteFunc(slices.Clone(c.unrendered), func(d *model.Delivery) bool {
		return isChart(d) || d.App == nil && d.Flux == nil || d.Target != "" && !clusterWideName.MatchString(d.Name)
	}))
})

var runsPods = Derive(func(c *Cluster) map[string]bool {
	namespaces := map[string]bool{}
	for _, p := range c.Pods {
		namespaces[p.Namespace] = true
	}
	return namespaces
})

// MadeByProject reports whether an OpenShift Project brings a namespace about.
func (c *Cluster) MadeByProject(name string) bool {
	return slices.ContainsFunc([]string{"Project", "ProjectRequest"}, func(kind string) bool {
		return c.Object(model.GroupKind{Group: "project.openshift.io", Kind: kind}.ID("", name)) != nil
	})
}

// InUse reports whether anything is, or may be, delivered into the namespace.
func (n *Namespace) InUse() bool {
	return len(n.Objects)+len(n.Stored) > 0 || slices.ContainsFunc(n.Targeted, func(d *model.Delivery) bool { return !d.Complete() })
}

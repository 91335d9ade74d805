package cluster

import (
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

// Undecided returns the reason why the repository cannot tell whether anything
// creates a namespace that is in use and has no providers.
func (c *Cluster) Undecided(n *Namespace) (model.Gap, bool) {
	if model.IsUnknown(n.Name) {
		return c.Why(n.Name), true
	}
	// The failure is reported, and is the one cause of all that it leaves out.
	if d := c.UnrenderedSupplier(n); d != nil && len(d.Gaps) == 0 {
		return *doubt([]*model.Delivery{d}), true
	}
	if !c.Remote {
		return model.Gap{}, false
	}
	if d := c.createdOnNamesake(n); d != nil {
		return model.Gap{
			Reason: fmt.Sprintf("%s does, on a cluster that may be this one", d),
			Remedy: "list the clusters and their labels under clusters in the configuration",
		}, true
	}
	if c.onlyVisited(n) {
		return model.Gap{
			Reason: "the cluster is set up by other means, and the repository runs nothing in the namespace",
			Remedy: "list the namespace's manifest under existing in the configuration",
		}, true
	}
	return model.Gap{}, false
}

// createdOnNamesake returns what provides a namespace on a cluster that may be
// this one: a cluster generator's stand-in may be any of those that have names.
func (c *Cluster) createdOnNamesake(n *Namespace) *model.Delivery {
	for _, other := range c.Rendering.Clusters {
		provided := c.Peer(other).namespaces[n.Name]
		if provided == nil || provided.Owner() == nil || !c.Symbolic && !other.Symbolic {
			continue
		}
		if d := provided.Owner().Delivery; d != nil && d.Home == c.Deliveries[0].Home {
			return d
		}
	}
	return nil
}

// onlyVisited reports whether Applications merely add roles or settings to a
// namespace, which is how a hub configures someone else's.
func (c *Cluster) onlyVisited(n *Namespace) bool {
	notFromApp := func(o *model.Object) bool { return o.Delivery.App == nil }
	return len(n.Targeted)+len(n.Stored) == 0 && !runsPods(c)[n.Name] && !slices.ContainsFunc(n.Objects, notFromApp)
}

// UnrenderedSupplier returns a delivery of manifests that was not wholly
// rendered and is aimed at a namespace or at the whole cluster, or nil.
func (c *Cluster) UnrenderedSupplier(n *Namespace) *model.Delivery {
	for _, d := range n.Targeted {
		if !d.Complete() && !isChart(d) {
			return d
		}
	}
	return unrenderedClusterWide(c)
}

func isChart(d *model.Delivery) bool { return d.Release != nil || len(d.Charts) > 0 }

// clusterWideName matches the names of deliveries that set up a cluster, whose
// target namespace is a formality.
var clusterWideName = regexp.MustCompile(`cluster|namespace|tenant`)

// unrenderedClusterWide returns the first delivery of manifests that was not
// rendered and is not confined to one namespace, or nil.
var unrenderedClusterWide = Derive(func(c *Cluster) *model.Delivery {
	for _, d := range c.unrendered {
		manifests := (d.App != nil || d.Flux != nil) && !isChart(d)
		if manifests && (d.Target == "" || clusterWideName.MatchString(d.Name)) {
			return d
		}
	}
	return nil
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

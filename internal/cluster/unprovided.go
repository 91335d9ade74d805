package cluster

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/model"
)

// Undecided returns the reason why the repository cannot tell whether anything
// creates a namespace that is in use and has no providers.
func (c *Cluster) Undecided(n *Namespace) (model.Gap, bool) {
	if model.IsUnknown(n.Name) {
		return c.Why(n.Name), true
	}
	// The failure is reported, and is the one cause of all that it leaves out.
	if d := c.UnrenderedSupplier(n); d != nil && len(d.Gaps) == 0 {
		return *doubt(d), true
	}
	if gap, ok := c.likelySupplier(n); ok {
		return gap, true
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

// likelySupplier returns the unrendered manifests that one would expect to hold
// a namespace: the rest of a build that puts objects in it, as with an upstream
// install.yaml and a Secret beside it, or those kept in a directory of its name.
func (c *Cluster) likelySupplier(n *Namespace) (model.Gap, bool) {
	users := map[*model.Delivery]bool{}
	for _, o := range n.Objects {
		users[o.Delivery] = true
	}
	for _, d := range n.Targeted {
		// Of a root that cannot be built, only the deliveries are known.
		if d.AppliedByHand() {
			users[d.Parent] = true
		}
	}
	for _, d := range c.unrendered {
		if isChart(d) || d.Kind == model.ApplicationSet {
			continue
		}
		for _, gap := range d.Gaps {
			if users[d] || d.Target != n.Name && gap.At != nil && liesIn(gap.At.Locate().File, n.Name) {
				gap.Reason = fmt.Sprintf("%s may, but %s", d, gap.Reason)
				return gap, true
			}
		}
	}
	return model.Gap{}, false
}

func liesIn(file, directory string) bool {
	return slices.Contains(strings.Split(path.Dir(file), "/"), directory)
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

var runsPods = Derive(func(c *Cluster) map[string]bool {
	namespaces := map[string]bool{}
	for _, p := range c.Pods {
		namespaces[p.Namespace] = true
	}
	return namespaces
})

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

// clusterWideName matches the names of deliveries that set up a cluster, whose
// target namespace is a formality.
var clusterWideName = regexp.MustCompile(`cluster|namespace|tenant`)

// unrenderedClusterWide returns the first delivery of manifests that was not
// rendered and is not confined to one namespace, or nil.
var unrenderedClusterWide = Derive(func(c *Cluster) *model.Delivery {
	for _, d := range c.unrendered {
		manifests := (d.App != nil || d.Flux != nil) && !isChart(d)
		name := strings.ReplaceAll(d.Name, model.InClusterName, "")
		if manifests && (d.Target == "" || clusterWideName.MatchString(name)) {
			return d
		}
	}
	return nil
})

// MadeByProject reports whether an OpenShift Project brings a namespace about.
func (c *Cluster) MadeByProject(name string) bool {
	return slices.ContainsFunc([]string{"Project", "ProjectRequest"}, func(kind string) bool {
		return c.Object(model.GroupKind{Group: "project.openshift.io", Kind: kind}.ID("", name)) != nil
	})
}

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
	var users []*model.Delivery
	for _, o := range n.Objects {
		users = append(users, o.Delivery)
	}
	for _, d := range n.Targeted {
		// Of a root that cannot be built, only the deliveries are known.
		if d.AppliedByHand() {
			users = append(users, d.Parent)
		}
	}
	candidates := gapsByDirectory(c)[n.Name]
	if i := slices.IndexFunc(users, func(d *model.Delivery) bool { return len(d.Gaps) > 0 && holdsManifests(d) }); i >= 0 {
		candidates = []gapOf{{users[i], users[i].Gaps[0]}}
	}
	if len(candidates) == 0 {
		return model.Gap{}, false
	}
	gap := candidates[0].gap
	gap.Reason = fmt.Sprintf("%s may, but %s", candidates[0].delivery, gap.Reason)
	return gap, true
}

func holdsManifests(d *model.Delivery) bool { return !isChart(d) && d.Kind != model.ApplicationSet }

type gapOf struct {
	delivery *model.Delivery
	gap      model.Gap
}

// gapsByDirectory indexes the gaps in manifests by each directory above them,
// other than one named like their delivery's target, which proves nothing.
var gapsByDirectory = Derive(func(c *Cluster) map[string][]gapOf {
	index := map[string][]gapOf{}
	for _, d := range c.unrendered {
		for _, gap := range d.Gaps {
			if gap.At == nil || !holdsManifests(d) {
				continue
			}
			for name := range strings.SplitSeq(path.Dir(gap.At.Locate().File), "/") {
				if name != d.Target {
					index[name] = append(index[name], gapOf{d, gap})
				}
			}
		}
	}
	return index
})

// createdOnNamesake returns what provides a namespace on a cluster that may be
// this one: a cluster generator's stand-in may be any of those that have names,
// and one kubeconfig may be kept in several namespaces.
func (c *Cluster) createdOnNamesake(n *Namespace) *model.Delivery {
	for _, other := range c.Rendering.Clusters {
		provided := c.Peer(other).namespaces[n.Name]
		mayBeSame := c.Symbolic || other.Symbolic || other.Remote && path.Base(other.Key) == path.Base(c.Key)
		if provided == nil || provided.Owner() == nil || !mayBeSame {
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

package readers

import (
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// A footprint is what shows that a reader runs in a cluster.
type footprint struct {
	// charts install the reader, and groups end the API groups of its resources.
	charts, groups []string
	// workloads are the names that its own manifests give its controllers.
	workloads []string
}

// footprints holds the readers that a cluster has only if someone installs
// them. Those that come with Kubernetes or with a cloud's service are not listed.
var footprints = map[string]footprint{
	istio:   {charts: []string{"istiod", "ztunnel", "istio-operator", "sail-operator"}, groups: []string{"istio.io", "sailoperator.io", "maistra.io"}, workloads: []string{"istiod"}},
	linkerd: {charts: []string{"linkerd-control-plane", "linkerd-crds", "linkerd2"}, groups: []string{"linkerd.io"}, workloads: []string{"linkerd-proxy-injector"}},
	vault:   {charts: []string{"vault", "openbao"}, workloads: []string{"vault-agent-injector"}},
}

// LeftOut reports whether the repository installs the cluster's add-ons, and a
// reader is not among them. A repository of applications alone tells nothing
// about what runs beside them.
func LeftOut(c *cluster.Cluster, reader string) bool {
	f, optional := footprints[reader]
	return optional && installsAddOns(c) && !f.shownBy(c)
}

// installsAddOns reports whether several deliveries bring a published chart or a CRD.
var installsAddOns = cluster.Derive(func(c *cluster.Cluster) bool {
	const several = 3
	installers := map[*model.Delivery]bool{}
	for _, o := range c.OfKind(model.CRDKind) {
		installers[o.Delivery] = true
	}
	for _, d := range c.Unrendered() {
		if len(d.Charts) > 0 {
			installers[d] = true
		}
	}
	return !c.Bare && len(installers) >= several
})

func (f footprint) shownBy(c *cluster.Cluster) bool {
	if slices.ContainsFunc(f.charts, func(name string) bool { return len(c.Charts(name)) > 0 }) {
		return true
	}
	belongs := func(o *model.Object) bool {
		inGroup := slices.ContainsFunc(f.groups, func(group string) bool { return strings.HasSuffix(o.Group, group) })
		return inGroup || (o.GroupKind == model.DeploymentKind && slices.Contains(f.workloads, o.Name))
	}
	return slices.ContainsFunc(c.Objects, belongs) || slices.ContainsFunc(c.Existing, belongs)
}

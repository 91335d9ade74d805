package cluster

import (
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/model"
)

// Unrendered returns a delivery that targets the namespace and may hold more
// than was rendered, or nil.
func (n *Namespace) Unrendered() *model.Delivery {
	if i := slices.IndexFunc(n.Targeted, func(d *model.Delivery) bool { return !d.Complete() }); i >= 0 {
		return n.Targeted[i]
	}
	return nil
}

// Charts lists the uses of the charts that have a name, rendered or not.
func (c *Cluster) Charts(name string) []model.Chart { return chartsByName(c)[name] }

var chartsByName = Derive(func(c *Cluster) map[string][]model.Chart {
	charts := map[string][]model.Chart{}
	for _, d := range c.Deliveries {
		for _, chart := range d.Charts {
			charts[chart.Name] = append(charts[chart.Name], chart)
		}
	}
	return charts
})

// ForOpenShift reports whether the repository shows the cluster to be OpenShift.
func (c *Cluster) ForOpenShift() bool { return forOpenShift(c) }

var forOpenShift = Derive(func(c *Cluster) bool {
	for kind := range c.byKind {
		if strings.HasSuffix(kind.Group, ".openshift.io") {
			return true
		}
	}
	for _, d := range c.Deliveries {
		if strings.HasPrefix(d.Namespace, "openshift-") {
			return true
		}
	}
	return slices.ContainsFunc(c.Namespaces(), func(n *Namespace) bool {
		return strings.HasPrefix(n.Name, "openshift") ||
			slices.ContainsFunc(n.Keys(), func(k Key) bool { return strings.Contains(k.Name, "openshift.io/") })
	})
})

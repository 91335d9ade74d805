package reach

import (
	"slices"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/flux"
	"github.com/synclint/synclint/internal/model"
)

// policyEngines are the charts that install an engine of mutating policies.
var policyEngines = []string{"kyverno", "gatekeeper"}

// Mutator returns unrendered manifests that may hold a mutating policy, which
// could label any object. Something must tie them to a policy engine: they are
// aimed at its namespace, or depend on what installs it. A published chart
// installs an engine or its checks, but no one's labels.
func Mutator(c *cluster.Cluster) (Supplier, bool) {
	engines := engineInstallers(c)
	if len(engines) == 0 {
		return Supplier{}, false
	}
	for _, d := range c.Unrendered() {
		isPublished := LacksOnlyCharts(d) && len(d.Failures) == 0
		follows := func(engine *model.Delivery) bool { return followsEngine(d, engine) }
		if !isPublished && slices.ContainsFunc(engines, follows) {
			return Supplier{Delivery: d, Tied: true}, true
		}
	}
	return Supplier{}, false
}

func engineInstallers(c *cluster.Cluster) []*model.Delivery {
	isEngine := func(chart model.Chart) bool { return slices.Contains(policyEngines, chart.Name) }
	var installers []*model.Delivery
	for _, d := range c.Deliveries {
		if slices.ContainsFunc(d.Charts, isEngine) {
			installers = append(installers, d)
		}
	}
	return installers
}

func followsEngine(d, engine *model.Delivery) bool {
	if d.Target != "" && d.Target == engine.Target {
		return true
	}
	for installer := engine; installer != nil; installer = installer.Parent {
		if flux.DependsOn(d, installer) {
			return true
		}
	}
	return false
}

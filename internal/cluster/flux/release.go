package flux

import (
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// A record is what Helm finds a release by.
type record struct {
	storage, name string
}

func recordOf(d *model.Delivery) record { return record{d.Release.Storage, d.Release.Name} }

var recordsOf = cluster.Derive(func(c *cluster.Cluster) map[record]*model.Delivery {
	records := map[record]*model.Delivery{}
	for _, d := range c.Deliveries {
		if d.Release != nil {
			records[recordOf(d)] = d
		}
	}
	return records
})

// Upgrades returns the HelmRelease of the base whose record a HelmRelease finds
// and upgrades, or nil if Helm installs. A failed install leaves a record too.
func Upgrades(base *cluster.Cluster, d *model.Delivery) *model.Delivery {
	prior := base.Delivery(d.ID())
	if prior != nil && prior.Release != nil && recordOf(prior) == recordOf(d) {
		if Uninstalls(prior, d) {
			return nil
		}
		return prior
	}
	return recordsOf(base)[recordOf(d)]
}

// Uninstalls reports whether helm-controller removes a release in order to
// install it anew (ReleaseTargetChanged in internal/action/verify.go).
func Uninstalls(before, after *model.Delivery) bool {
	version := after.Home.Flux.Version
	if !version.AtLeast(2, 2) {
		return false
	}
	old := before.Release
	now := after.Release
	inPlace := now.Spec.Upgrade.ChartNameChangeStrategy == "InPlaceUpdate" && version.AtLeast(2, 9)
	renamed := old.ChartName != now.ChartName && old.ChartName != "" && now.ChartName != ""
	if renamed && !inPlace {
		return true
	}
	return differ(before.Target, after.Target) || differ(old.Name, now.Name) || differ(old.Storage, now.Storage)
}

// differ reports whether two strings are known to be different.
func differ(a, b string) bool { return cluster.Equal(a, b) == model.Fails }

// ClearsFailure reports whether the record of an install that failed for want
// of its namespace is gone, or will be, so that Helm installs again.
func ClearsFailure(before, after *model.Delivery) bool {
	install := before.Release.Spec.Install.Remediation
	upgrade := after.Release.Spec.Upgrade.Remediation
	neverRecorded := before.Release.Storage == before.Target
	removesLastFailure := install.RemediateLastFailure != nil && *install.RemediateLastFailure
	upgradeUninstalls := upgrade.Strategy == "uninstall" && upgrade.Retries != 0
	return neverRecorded || install.Retries < 0 || removesLastFailure || upgradeUninstalls
}

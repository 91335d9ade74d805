// Package flux models what kustomize-controller and helm-controller do with
// what they have rendered: the order in which it arrives, what they prune,
// whether Helm installs or upgrades, and the permissions that each step takes.
package flux

import (
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// Prunes reports whether a Kustomization, HelmRelease or ResourceSet deletes a
// live object that has left its output.
func Prunes(d *model.Delivery, live *model.Object) bool {
	return (d.Flux == nil || d.Flux.Prune) && !kept(live)
}

// Cascades reports whether deleting a delivery deletes one of its objects
// (finalizerShouldDeleteResources in kustomization_controller.go).
func Cascades(d *model.Delivery, live *model.Object) bool {
	spec := d.Reconciled()
	suspended := spec != nil && spec.Suspend
	if suspended || kept(live) {
		return false
	}
	if d.Flux == nil {
		return true
	}
	switch d.Flux.DeletionPolicy {
	case "Delete", "WaitForTermination":
		return true
	case "Orphan":
		return false
	}
	return d.Flux.Prune
}

// kept reports whether an object is exempt from deletion by its delivery.
func kept(o *model.Object) bool {
	switch o.Delivery.Kind {
	case model.HelmRelease:
		return o.Stage != model.MainStage || strings.EqualFold(o.Annotation("helm.sh/resource-policy"), "keep")
	case model.ResourceSet:
		return o.Annotation("fluxcd.controlplane.io/prune") == "disabled"
	default:
		unknown := model.IsUnknown(o.Annotation(cluster.FluxPrefix+"prune") + o.Label(cluster.FluxPrefix+"prune"))
		return unknown || cluster.Directs(o, "prune", "disabled") || cluster.Skipped(o)
	}
}

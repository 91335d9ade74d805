package cluster

import (
	"github.com/synclint/synclint/internal/model"
)

// FluxPrefix begins the keys by which an object instructs kustomize-controller.
const FluxPrefix = "kustomize.toolkit.fluxcd.io/"

// Directs reports whether an object of a Flux Kustomization carries an
// instruction, as an annotation or a label (fluxcd/pkg, ssa/utils.AnyInMetadata).
func Directs(o *model.Object, name, value string) bool {
	return fromKustomization(o) && o.FluxDirects(name, value)
}

func fromKustomization(o *model.Object) bool {
	return o.Delivery != nil && o.Delivery.Kind == model.Kustomization
}

// Skipped reports whether kustomize-controller neither applies nor prunes an object.
func Skipped(o *model.Object) bool {
	return fromKustomization(o) && o.FluxSkips()
}

// CreatedOnly reports whether kustomize-controller creates an object but never updates it.
func CreatedOnly(o *model.Object) bool { return Directs(o, "ssa", "IfNotPresent") }

package cluster

import (
	"strings"

	"github.com/synclint/synclint/internal/model"
)

// FluxPrefix begins the keys by which an object instructs kustomize-controller.
const FluxPrefix = "kustomize.toolkit.fluxcd.io/"

// Directs reports whether an object of a Flux Kustomization carries an
// instruction, as an annotation or a label (fluxcd/pkg, ssa/utils.AnyInMetadata).
func Directs(o *model.Object, name, value string) bool {
	return o.Delivery != nil && o.Delivery.Kind == model.Kustomization &&
		(strings.EqualFold(o.Annotation(FluxPrefix+name), value) || strings.EqualFold(o.Label(FluxPrefix+name), value))
}

// Skipped reports whether kustomize-controller neither applies nor prunes an object.
func Skipped(o *model.Object) bool {
	return Directs(o, "ssa", "Ignore") || Directs(o, "reconcile", "disabled")
}

// CreatedOnly reports whether kustomize-controller creates an object but never updates it.
func CreatedOnly(o *model.Object) bool { return Directs(o, "ssa", "IfNotPresent") }

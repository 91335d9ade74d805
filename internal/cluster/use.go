package cluster

import (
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
			seen[d] = true
			uses = append(uses, Use{d, what, at})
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
		if d.Release.Spec.StorageNamespace != "" || d.Home != d.Cluster {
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

func isChart(d *model.Delivery) bool { return d.Release != nil || len(d.Charts) > 0 }

// InUse reports whether anything is, or may be, delivered into the namespace.
func (n *Namespace) InUse() bool {
	return len(n.Objects)+len(n.Stored) > 0 || slices.ContainsFunc(n.Targeted, func(d *model.Delivery) bool { return !d.Complete() })
}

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
			seen[d], uses = true, append(uses, Use{d, what, at})
		}
	}
	for _, o := range n.Objects {
		if !seen[o.Delivery] && o.Scope == model.Namespaced && !Skipped(o) {
			add(o.Delivery, o.Kind+" "+o.Name, namespaceField(o))
		}
	}
	for _, d := range n.Targeted {
		if len(d.Gaps) > 0 && (d.Release != nil || len(d.Charts) > 0) {
			add(d, "its chart's objects", targetField(d))
		}
	}
	for _, d := range n.Stored {
		// Otherwise the HelmRelease object is in the namespace, and its parent's use comes first.
		if d.Release.Spec.StorageNamespace != "" {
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

// MayProvide returns the reason to think that a namespace without providers has
// one out of sight: its name is unknown, or manifests that were not rendered are
// aimed at it.
func (c *Cluster) MayProvide(n *Namespace) (model.Gap, bool) {
	if model.IsUnknown(n.Name) {
		return c.Why(n.Name), true
	}
	isChart := func(d *model.Delivery) bool { return d.Release != nil || len(d.Charts) > 0 }
	if gap := doubt(slices.DeleteFunc(slices.Clone(n.Targeted), isChart)); gap != nil {
		return *gap, true
	}
	return model.Gap{}, false
}

// MadeByProject reports whether an OpenShift Project brings a namespace about.
func (c *Cluster) MadeByProject(name string) bool {
	return slices.ContainsFunc([]string{"Project", "ProjectRequest"}, func(kind string) bool {
		return c.Object(model.GroupKind{Group: "project.openshift.io", Kind: kind}.ID("", name)) != nil
	})
}

// InUse reports whether anything is, or may be, delivered into the namespace.
func (n *Namespace) InUse() bool {
	return len(n.Objects)+len(n.Stored) > 0 || slices.ContainsFunc(n.Targeted, func(d *model.Delivery) bool { return !d.Complete() })
}

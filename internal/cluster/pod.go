package cluster

import (
	"cmp"
	"path"

	corev1 "k8s.io/api/core/v1"

	"github.com/synclint/synclint/internal/model"
)

// PodKind is the kind of a pod.
var PodKind = model.GroupKind{Kind: "Pod"}

// A Pod stands for all the pods that are made from one template.
type Pod struct {
	// Name is the workload's, or the pods' own with "*" for a generated part.
	Namespace, Name string
	// Owner is the delivered object that causes the pods.
	Owner *model.Object
	// Template is the block of Owner that holds the pods' metadata and spec.
	Template model.Ref
	Metadata
	// Spec is nil if the operator that makes the pods writes it.
	Spec *corev1.PodSpec
	// SpecGap is set if Spec could be read only in part.
	SpecGap *model.Gap
	// SpecMutator is a deployed policy that may change Spec on admission.
	SpecMutator *model.Object
	// Selector is how Owner finds its pods, if it must match the template.
	Selector *Selector
	// Approximate is true if that operator may add keys of its own, so that
	// the absence of one is likely but not proven.
	Approximate bool
}

// ID identifies the pods across revisions: by their owner if they go by its
// name, and otherwise by their own.
func (p *Pod) ID() model.ID {
	if p.Name == p.Owner.Name && p.Namespace == p.Owner.Namespace {
		return p.Owner.ID
	}
	return PodKind.ID(p.Namespace, p.Name)
}

// String returns the form that messages use: "pods of Deployment shop/web".
func (p *Pod) String() string {
	switch {
	case p.Owner.GroupKind == PodKind:
		return p.Owner.String()
	case p.ID() == p.Owner.ID:
		return "pods of " + p.Owner.String()
	}
	owner := p.Owner.ID
	if owner.GroupKind == model.CSVKind {
		owner.Namespace = "" // That in a bundle is a dummy.
	}
	return "pods " + path.Join(p.Namespace, p.Name) + " of " + owner.String()
}

// ServiceAccount returns the account that the pods run as, if Spec is known.
func (p *Pod) ServiceAccount() (model.ID, bool) {
	if p.Spec == nil {
		return model.ID{}, false
	}
	name := cmp.Or(p.Spec.ServiceAccountName, p.Spec.DeprecatedServiceAccount, "default")
	return model.ServiceAccountKind.ID(p.Namespace, name), true
}

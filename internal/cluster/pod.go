package cluster

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/synclint/synclint/internal/model"
)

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
	// Approximate is true if that operator may add keys of its own, so that
	// the absence of one is likely but not proven.
	Approximate bool
}

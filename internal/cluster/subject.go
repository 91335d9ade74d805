package cluster

import (
	"github.com/synclint/synclint/internal/model"
)

// A Subject is anything that has predicted metadata: a namespace, the pods of
// one template, or another object.
type Subject struct {
	// Kind is Pod for pods, whatever makes them.
	Kind model.GroupKind
	// Name is the workload's for pods.
	Namespace, Name string
	*Metadata

	// Object is the subject's manifest, or the owner of its pods. It is nil
	// for a namespace that has none.
	Object *model.Object
	// At most one of these is set.
	AsNamespace *Namespace
	AsPod       *Pod
}

// Subject returns the namespace as a Subject.
func (n *Namespace) Subject() Subject {
	s := Subject{Kind: model.NamespaceKind, Name: n.Name, Metadata: &n.Metadata, AsNamespace: n}
	if owner := n.Owner(); owner != nil {
		s.Object = owner.Object
	}
	return s
}

// Subject returns the pods as a Subject.
func (p *Pod) Subject() Subject {
	return Subject{Kind: PodKind, Namespace: p.Namespace, Name: p.Name, Metadata: &p.Metadata, Object: p.Owner, AsPod: p}
}

// SubjectOf returns an object with its metadata as written, before admission.
func SubjectOf(o *model.Object) Subject {
	m := MetadataOf(o)
	return Subject{Kind: o.GroupKind, Namespace: o.Namespace, Name: o.Name, Metadata: &m, Object: o}
}

// ID identifies the subject in findings and across revisions. A workload and
// its pods share one.
func (s Subject) ID() model.ID {
	if s.AsPod != nil {
		return s.AsPod.ID()
	}
	return s.Kind.ID(s.Namespace, s.Name)
}

// String returns the form that messages use.
func (s Subject) String() string {
	switch {
	case s.AsPod != nil:
		return s.AsPod.String()
	case s.Kind.Kind == "Job" && s.Object.Kind == "CronJob":
		return "the job template of " + s.Object.String()
	}
	return s.ID().String()
}

// Delivery returns what brings the subject about, or nil if Git does not.
func (s Subject) Delivery() *model.Delivery {
	switch {
	case s.Object != nil:
		return s.Object.Delivery
	case s.AsNamespace != nil && s.AsNamespace.Owner() != nil:
		return s.AsNamespace.Owner().Delivery
	}
	return nil
}

// Cautious returns the subject's metadata with every absence that is merely
// likely turned into an unknown.
func (s Subject) Cautious() *Metadata {
	cautious := *s.Metadata
	if cautious.Unknown == nil {
		cautious.Unknown = s.Doubt
	}
	if cautious.Unknown == nil && s.AsPod != nil && s.AsPod.Approximate {
		cautious.Unknown = &model.Gap{
			At:     s.AsPod.Template,
			Reason: "the operator of " + s.Object.String() + " may add keys to its pods",
			Remedy: "set the key in the resource's pod metadata",
		}
	}
	return &cautious
}

// Judged reports whether an object's own metadata is the repository's to
// answer for. Namespaces and pods are judged as predicted, not as objects.
func Judged(o *model.Object) bool {
	d := o.Delivery
	return d != nil && !o.Implied && (d.Bundle == nil || d.Bundle.Current) &&
		o.GroupKind != model.NamespaceKind && o.GroupKind != PodKind
}

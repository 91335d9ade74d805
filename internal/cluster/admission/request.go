package admission

import (
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// A request asks the API server to create a subject.
type request struct {
	cluster.Subject
	c *cluster.Cluster
	// template is set if the subject is a workload whose pods are in question.
	template *cluster.Pod
	// closed takes the keys that are known for all that there are.
	closed bool
}

// seen returns the metadata that a policy's conditions are matched against.
func (r request) seen(s cluster.Subject) *cluster.Metadata {
	m := s.Cautious()
	if r.closed {
		m.Unknown = nil
	}
	return m
}

// probablyEscapes reports whether a rule would match only by a label that an
// unrendered source happened to add. The source is listed as unverified
// already, and once is enough.
func (r request) probablyEscapes(v rule) bool {
	n := r.namespace()
	namespaceUnknown := n != nil && n.Unknown != nil
	madeByOperator := r.AsPod != nil && r.AsPod.Approximate
	if r.Unknown != nil || madeByOperator || namespaceUnknown {
		return false
	}
	r.closed = true
	return v.match(r) == model.Fails
}

// whyUndecided explains why it is unknown whether a rule matches.
func (r request) whyUndecided(v rule) model.Gap {
	gap := r.Cautious().Unknown
	if n := r.namespace(); gap == nil && n != nil {
		gap = n.Subject().Cautious().Unknown
	}
	r.closed = true
	if gap == nil || v.match(r) == model.Unknown {
		return unevaluated(v.policy, "applies only on conditions that were not evaluated")
	}
	return model.Gap{At: gap.At, Reason: "the policy selects by label, and " + gap.Reason, Remedy: gap.Remedy}
}

// name returns the name that admission sees.
func (r request) name() string {
	if r.AsPod == nil || r.Object.GroupKind == cluster.PodKind {
		return r.Name
	}
	return strings.TrimSuffix(r.Name, "-*") + "-" + model.Varying
}

// namespace returns the namespace that namespace conditions test, which for a
// Namespace is itself. It is nil for any other cluster-scoped object.
func (r request) namespace() *cluster.Namespace {
	switch {
	case r.AsNamespace != nil:
		return r.AsNamespace
	case r.Namespace != "":
		return r.c.Namespace(r.Namespace)
	case r.AsPod != nil || r.Object.Scope == model.Namespaced:
		return r.c.Namespace(model.Varying) // whichever the person who applies it picks
	}
	return nil
}

func (r request) clusterScoped() bool { return r.AsNamespace != nil || r.namespace() == nil }

// inScope reports whether the subject has the scope that a policy asks for.
func (r request) inScope(scope string) bool {
	switch scope {
	case "Cluster":
		return r.clusterScoped()
	case "Namespaced":
		return !r.clusterScoped()
	}
	return true
}

// versionAndResource returns the API version and the plural of the subject.
func (r request) versionAndResource() (version, resource string) {
	switch {
	case r.AsNamespace != nil:
		return "v1", "namespaces"
	case r.AsPod != nil:
		return "v1", "pods"
	}
	return r.Object.Version, r.Object.Resource
}

// selects applies a policy's selectors for objects and for namespaces.
func (r request) selects(objects, namespaces cluster.Selector) model.Verdict {
	verdict := objects.Match(r.seen(r.Subject))
	if n := r.namespace(); n != nil {
		verdict = verdict.And(namespaces.Match(r.seen(n.Subject())))
	}
	return verdict
}

// block returns the subject whose metadata the request is about, and the path
// of that metadata in the object that is admitted.
func (r request) block() (cluster.Subject, model.Path) {
	if r.template != nil {
		return r.template.Subject(), r.template.AddAt.Path
	}
	return r.Subject, model.Path{"metadata"}
}

// requests lists the admissions that bear on a subject. A pod's template passes
// through admission within its workload, and then again as a pod.
func requests(c *cluster.Cluster, s cluster.Subject) []request {
	own := request{Subject: s, c: c}
	if s.AsPod == nil || s.Object.GroupKind == cluster.PodKind || s.AddAt.Object != s.Object {
		return []request{own}
	}
	return []request{{Subject: Object(c, s.Object), c: c, template: s.AsPod}, own}
}

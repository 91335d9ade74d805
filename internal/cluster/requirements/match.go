package requirements

import (
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// Applies says whether a requirement of the configuration covers a subject.
// cluster.SubjectOf makes a subject of an object.
func Applies(c *cluster.Cluster, r model.Requirement, s cluster.Subject) model.Verdict {
	if r.Kind != s.Kind.Kind || r.Severity == model.Off || !model.Selects(r.Clusters, model.ClusterNames(c.Name)...) {
		return model.Fails
	}
	namespace := s.Namespace
	switch {
	case s.AsNamespace != nil:
		if s.AsNamespace.Builtin && !slices.ContainsFunc(slices.Concat(r.Names, r.Namespaces), includes) {
			return model.Fails
		}
		namespace = s.Name
	case namespace == "" && (s.AsPod != nil || s.Object.Scope == model.Namespaced):
		namespace = model.Varying // whichever the person who applies it picks
	}
	verdict := selects(r.Names, s.Name).And(selects(r.Namespaces, namespace))
	for name, value := range r.MatchLabels {
		verdict = verdict.And(cluster.WantGlob(cluster.Label(name), value).Check(s.Metadata))
	}
	return verdict
}

// WantOf returns the condition that a required key stands for.
func WantOf(k model.RequiredKey) cluster.Want {
	return cluster.WantGlob(cluster.Key{Section: k.Section, Name: k.Key}, k.Value)
}

func includes(pattern string) bool { return !strings.HasPrefix(pattern, "!") }

// selects is model.Selects for a name that may be unknown.
func selects(patterns []string, name string) model.Verdict {
	included, excluded := model.VerdictOf(!slices.ContainsFunc(patterns, includes)), model.Fails
	for _, pattern := range patterns {
		if includes(pattern) {
			included = included.Or(cluster.Glob(pattern, name))
		} else {
			excluded = excluded.Or(cluster.Glob(pattern[1:], name))
		}
	}
	return included.And(excluded.Not())
}

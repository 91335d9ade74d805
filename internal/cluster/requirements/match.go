package requirements

import (
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/kinds"
	"github.com/synclint/synclint/internal/model"
)

// Applies says whether a requirement of the configuration covers a subject.
// cluster.SubjectOf makes a subject of an object.
func Applies(c *cluster.Cluster, r model.Requirement, s cluster.Subject) model.Verdict {
	if isExempt(r, s) {
		return model.Fails
	}
	return chooses(c, r, s)
}

// isExempt reports whether the subject is a namespace that exists anyway, and
// the requirement names none.
func isExempt(r model.Requirement, s cluster.Subject) bool {
	return s.AsNamespace != nil && s.AsNamespace.Builtin && !r.NamesNamespaces()
}

// chooses says whether a subject meets all the conditions of a requirement.
func chooses(c *cluster.Cluster, r model.Requirement, s cluster.Subject) model.Verdict {
	if !isOfKind(r, s.Kind) || r.Severity == model.Off || !model.Selects(r.Clusters, model.ClusterNames(c.Name)...) {
		return model.Fails
	}
	namespace := s.Namespace
	switch {
	case s.AsNamespace != nil:
		namespace = s.Name
	case namespace == "" && (s.AsPod != nil || s.Object.Scope == model.Namespaced):
		namespace = model.Varying // whichever the person who applies it picks
	}
	verdict := selects(r.Names, s.Name).And(selects(r.Namespaces, namespace))
	for name, value := range r.MatchLabels {
		verdict = verdict.And(cluster.WantGlob(cluster.Label(name), value).Check(s.Metadata))
	}
	// Paths come last, as they take tracing the subject to its file.
	if verdict != model.Fails && len(r.Paths) > 0 && !inPaths(r, s) {
		return model.Fails
	}
	return verdict
}

func isOfKind(r model.Requirement, kind model.GroupKind) bool {
	if r.Kind != kind.Kind {
		return false
	}
	if r.APIGroup != nil {
		return *r.APIGroup == kind.Group
	}
	builtin := kinds.BuiltinGroups(r.Kind)
	return builtin == nil || slices.Contains(builtin, kind.Group)
}

// WantOf returns the condition that a required key stands for.
func WantOf(k model.RequiredKey) cluster.Want {
	key := cluster.Key{Section: k.Section, Name: k.Key}
	switch {
	case len(k.Values) == 1:
		return cluster.WantGlob(key, k.Values[0])
	case slices.Contains(k.Values, "*"):
		return cluster.Want{Key: key}
	case !strings.ContainsAny(strings.Join(k.Values, ""), "*?"):
		return cluster.WantValue(key, k.Values...)
	}
	return cluster.Want{
		Key:     key,
		Values:  "matching " + strings.Join(k.Values, " or "),
		Accepts: func(value string) model.Verdict { return cluster.AnyGlob(k.Values, value) },
	}
}

func includes(pattern string) bool { return !strings.HasPrefix(pattern, "!") }

// selects is model.Selects for a name that may be unknown.
func selects(patterns []string, name string) model.Verdict {
	included := model.VerdictOf(!slices.ContainsFunc(patterns, includes))
	excluded := model.Fails
	for _, pattern := range patterns {
		if includes(pattern) {
			included = included.Or(cluster.Glob(pattern, name))
		} else {
			excluded = excluded.Or(cluster.Glob(pattern[1:], name))
		}
	}
	return included.And(excluded.Not())
}

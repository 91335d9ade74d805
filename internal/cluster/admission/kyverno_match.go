package admission

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// kyvernoMatch is a rule's match or exclude block. It follows kyverno/kyverno
// 111e07b pkg/engine/utils/match.go.
type kyvernoMatch struct {
	Any []kyvernoFilter `json:"any"`
	All []kyvernoFilter `json:"all"`
	kyvernoFilter
}

type kyvernoFilter struct {
	Resources    *kyvernoResources `json:"resources"`
	Subjects     []json.RawMessage `json:"subjects"`
	Roles        []string          `json:"roles"`
	ClusterRoles []string          `json:"clusterRoles"`
}

type kyvernoResources struct {
	Kinds             []string          `json:"kinds"`
	Name              string            `json:"name"`
	Names             []string          `json:"names"`
	Namespaces        []string          `json:"namespaces"`
	Annotations       model.Values      `json:"annotations"`
	Operations        []string          `json:"operations"`
	Selector          *cluster.Selector `json:"selector"`
	NamespaceSelector *cluster.Selector `json:"namespaceSelector"`
}

// matches fails for an empty block, which as an exclude block excludes nothing.
func (m kyvernoMatch) matches(r request) model.Verdict {
	verdict := model.Fails
	switch {
	case len(m.Any) > 0:
		for _, f := range m.Any {
			verdict = verdict.Or(f.matches(r))
		}
	case len(m.All) > 0:
		verdict = model.Holds
		for _, f := range m.All {
			verdict = verdict.And(f.matches(r))
		}
	default:
		verdict = m.kyvernoFilter.matches(r)
	}
	return verdict
}

func (f kyvernoFilter) matches(r request) model.Verdict {
	byUser := len(f.Subjects)+len(f.Roles)+len(f.ClusterRoles) > 0
	switch {
	case f.Resources != nil && !f.Resources.empty():
		return f.Resources.matches(r).And(understood(!byUser))
	case byUser:
		return model.Unknown
	}
	return model.Fails
}

func (d *kyvernoResources) empty() bool {
	return len(d.Kinds)+len(d.Name)+len(d.Names)+len(d.Namespaces)+len(d.Annotations)+len(d.Operations) == 0 &&
		d.Selector == nil && d.NamespaceSelector == nil
}

func (d *kyvernoResources) matches(r request) model.Verdict {
	if len(d.Kinds) > 0 && !slices.ContainsFunc(d.Kinds, r.isKyvernoKind) {
		return model.Fails
	}
	verdict := onCreate(d.Operations).And(globsMatch(model.Annotations, d.Annotations, r.seen(r.Subject)))
	if d.Name != "" {
		verdict = verdict.And(cluster.Glob(d.Name, r.name()))
	}
	if len(d.Names) > 0 {
		verdict = verdict.And(cluster.AnyGlob(d.Names, r.name()))
	}
	verdict = verdict.And(wildcardMatch(d.Selector, r.seen(r.Subject)))

	n := r.namespace()
	switch {
	case n == nil && (len(d.Namespaces) > 0 || d.NamespaceSelector != nil):
		return verdict.And(model.VerdictOf(len(d.Namespaces) == 0)).And(model.Unknown)
	case n == nil:
		return verdict
	case len(d.Namespaces) > 0:
		verdict = verdict.And(cluster.AnyGlob(d.Namespaces, n.Name))
	}
	return verdict.And(wildcardMatch(d.NamespaceSelector, r.seen(n.Subject())))
}

// isKyvernoKind matches Kind, version/Kind and group/version/Kind. Forms that
// name a subresource match nothing that Git applies.
func (r request) isKyvernoKind(pattern string) bool {
	if !strings.ContainsAny(pattern, "/*?") {
		return pattern == r.Kind.Kind
	}
	version, _ := r.versionAndResource()
	actual := []string{r.Kind.Group, version, r.Kind.Kind}
	parts := strings.Split(pattern, "/")
	return len(parts) <= len(actual) && slices.EqualFunc(parts, actual[len(actual)-len(parts):], model.Glob)
}

// wildcardMatch applies a selector whose keys and values may be globs.
func wildcardMatch(s *cluster.Selector, m *cluster.Metadata) model.Verdict {
	if s == nil {
		return model.Holds
	}
	return globsMatch(model.Labels, s.MatchLabels, m).And(cluster.Selector{MatchExpressions: s.MatchExpressions}.Match(m))
}

func globsMatch(section model.Section, globs model.Values, m *cluster.Metadata) model.Verdict {
	verdict := model.Holds
	for pattern, value := range globs {
		found := cluster.WantGlob(cluster.Key{Section: section, Name: pattern}, value.Text).Check(m)
		for name, entry := range m.Section(section) {
			if model.Glob(pattern, name) {
				found = found.Or(cluster.Glob(value.Text, entry.Text))
			}
		}
		verdict = verdict.And(found)
	}
	return verdict
}

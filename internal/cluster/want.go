package cluster

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/model"
)

// A Want is a condition on one key. With no other field set, the key must be
// present with any value.
type Want struct {
	Key Key
	// Accepts judges a value, which may be unknown. Nil accepts every one.
	Accepts func(value string) model.Verdict
	// Values describes what Accepts takes, as in "matching cc-*".
	Values string
	// Only is the one value that is accepted, if there is just one.
	Only *string
	// Optional is true if the key may be absent, and Forbidden if it must be.
	Optional, Forbidden bool
}

// WantValue wants a key to have one of some values.
func WantValue(key Key, values ...string) Want {
	w := Want{Key: key, Values: "set to " + strings.Join(values, " or ")}
	w.Accepts = func(value string) model.Verdict {
		verdict := model.Fails
		for _, v := range values {
			verdict = verdict.Or(Equal(v, value))
		}
		return verdict
	}
	if len(values) == 1 && !model.IsUnknown(values[0]) {
		w.Only = &values[0]
	}
	return w
}

// WantGlob wants a key to have a value that matches a glob.
func WantGlob(key Key, glob string) Want {
	switch {
	case glob == "*":
		return Want{Key: key}
	case !strings.ContainsAny(glob, "*?"):
		return WantValue(key, glob)
	}
	return Want{Key: key, Values: "matching " + glob, Accepts: func(value string) model.Verdict { return Glob(glob, value) }}
}

// WantRegexp wants a key to have a value in which an expression finds a match.
func WantRegexp(key Key, expression string) Want {
	pattern, err := regexp.Compile(expression)
	return Want{Key: key, Values: "matching " + expression, Accepts: func(value string) model.Verdict {
		if err != nil || model.IsUnknown(value) || model.IsUnknown(expression) {
			return model.Unknown
		}
		return model.VerdictOf(pattern.MatchString(value))
	}}
}

// String returns the form that messages use: "label istio-injection=enabled".
func (w Want) String() string {
	switch {
	case w.Only != nil:
		return fmt.Sprintf("%s=%s", w.Key, *w.Only)
	case w.Values != "":
		return fmt.Sprintf("%s %s", w.Key, w.Values)
	}
	return w.Key.String()
}

// Check says whether metadata meets the condition.
func (w Want) Check(m *Metadata) model.Verdict {
	entry, present := m.Lookup(w.Key)
	_, open := m.Open[w.Key]
	switch {
	case model.IsUnknown(w.Key.Name):
		return model.Unknown
	case !present && (open || m.Unknown != nil):
		return model.Unknown
	case !present:
		return model.VerdictOf(w.Optional || w.Forbidden)
	case w.Forbidden:
		return model.Fails
	case w.Accepts == nil:
		return model.Holds
	case open:
		return model.Unknown
	}
	return w.Accepts(entry.Text)
}

// Equal compares two strings, of which either may be unknown.
func Equal(a, b string) model.Verdict {
	knownA := model.KnownPrefix(a)
	knownB := model.KnownPrefix(b)
	switch {
	case a == b && !strings.Contains(a, model.Varying):
		return model.Holds
	case knownA != a && strings.HasPrefix(knownB, knownA), knownB != b && strings.HasPrefix(knownA, knownB):
		return model.Unknown
	}
	return model.Fails
}

// Glob is model.Glob for strings that may be unknown.
func Glob(pattern, s string) model.Verdict {
	wildcard := strings.IndexAny(pattern, "*?")
	known := model.KnownPrefix(s)
	switch {
	case wildcard < 0:
		return Equal(pattern, s)
	case model.IsUnknown(pattern):
		return model.Unknown
	case known == s:
		return model.VerdictOf(model.Glob(pattern, s))
	case strings.HasSuffix(pattern, "*") && model.Glob(pattern, known):
		return model.Holds
	case strings.HasPrefix(known, pattern[:wildcard]) || strings.HasPrefix(pattern[:wildcard], known):
		return model.Unknown
	}
	return model.Fails
}

// AnyGlob says whether s matches one of the patterns.
func AnyGlob(patterns []string, s string) model.Verdict {
	verdict := model.Fails
	for _, pattern := range patterns {
		verdict = verdict.Or(Glob(pattern, s))
	}
	return verdict
}

// A Selector is a Kubernetes label selector. The zero value selects everything.
type Selector struct {
	MatchLabels      model.Values `json:"matchLabels"`
	MatchExpressions []Expression `json:"matchExpressions"`
}

// An Expression is one of a selector's matchExpressions.
type Expression struct {
	Key      string   `json:"key"`
	Operator string   `json:"operator"`
	Values   []string `json:"values"`
}

// Wants lists the selector's conditions, all of which must hold.
func (s Selector) Wants() []Want {
	wants := make([]Want, 0, len(s.MatchLabels)+len(s.MatchExpressions))
	for _, name := range s.MatchLabels.Keys() {
		wants = append(wants, WantValue(Label(name), s.MatchLabels[name].Text))
	}
	for _, e := range s.MatchExpressions {
		wants = append(wants, e.want())
	}
	return wants
}

func (e Expression) want() Want {
	key := Label(e.Key)
	in := WantValue(key, e.Values...)
	switch e.Operator {
	case "In":
		return in
	case "NotIn":
		return Want{
			Key: key, Optional: true, Values: "other than " + strings.Join(e.Values, " or "),
			Accepts: func(value string) model.Verdict { return in.Accepts(value).Not() },
		}
	case "DoesNotExist":
		return Want{Key: key, Forbidden: true}
	}
	return Want{Key: key}
}

// Match says whether the selector selects the metadata.
func (s Selector) Match(m *Metadata) model.Verdict { return CheckAll(s.Wants(), m) }

// CheckAll says whether metadata meets every condition.
func CheckAll(wants []Want, m *Metadata) model.Verdict {
	verdict := model.Holds
	for _, w := range wants {
		verdict = verdict.And(w.Check(m))
	}
	return verdict
}

// Unmet lists the conditions that the metadata is known to fail.
func Unmet(wants []Want, m *Metadata) []Want {
	return slices.DeleteFunc(slices.Clone(wants), func(w Want) bool { return w.Check(m) != model.Fails })
}

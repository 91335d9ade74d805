package argocd

import (
	"regexp"
	"strings"

	"github.com/gobwas/glob"

	"github.com/synclint/synclint/internal/model"
)

// A pattern is a glob of the library that Argo CD uses (util/glob), or a
// regular expression.
type pattern struct {
	text string
	// matches is nil for a literal.
	matches func(string) model.Verdict
}

func newGlob(text string, separators ...rune) pattern {
	p := pattern{text: text}
	if strings.ContainsAny(text, `*?[]{}\`) {
		g, err := glob.Compile(text, separators...)
		p.matches = func(s string) model.Verdict { return model.VerdictOf(err == nil && g.Match(s)) }
	}
	return p
}

func newRegexp(text string) pattern {
	re, err := regexp.Compile(text[1 : len(text)-1])
	return pattern{text, func(s string) model.Verdict {
		if err != nil {
			return model.Unknown // Argo CD's engine has lookarounds, and Go's has not.
		}
		return model.VerdictOf(re.MatchString(s))
	}}
}

func (p pattern) match(s string) model.Verdict {
	switch {
	case p.text == "*" || p.text == s:
		return model.Holds
	case model.IsUnknown(s) || model.IsUnknown(p.text):
		return model.Unknown
	case p.matches == nil:
		return model.Fails
	}
	return p.matches(s)
}

// A namespaceList is a list of names, globs and, from 2.13, /expressions/.
type namespaceList struct {
	literals map[string]bool
	patterns []pattern
}

func newNamespaceList(items []string, version model.Version) namespaceList {
	list := namespaceList{literals: map[string]bool{}}
	for _, item := range items {
		p := newGlob(item)
		if len(item) > 1 && item[0] == '/' && item[len(item)-1] == '/' && version.AtLeast(2, 13) {
			p = newRegexp(item)
		}
		if p.matches == nil && !model.IsUnknown(item) {
			list.literals[item] = true
		} else {
			list.patterns = append(list.patterns, p)
		}
	}
	return list
}

func (l namespaceList) match(namespace string) model.Verdict {
	verdict := model.VerdictOf(l.literals[namespace])
	if len(l.literals) > 0 && model.IsUnknown(namespace) {
		verdict = model.Unknown
	}
	for i := 0; i < len(l.patterns) && verdict != model.Holds; i++ {
		verdict = verdict.Or(l.patterns[i].match(namespace))
	}
	return verdict
}

// A rule is a pattern of a project, which a leading "!" turns into a denial
// that allows everything else.
type rule struct {
	pattern
	denies bool
}

func newRule(text string) rule {
	text, denies := strings.CutPrefix(text, "!")
	return rule{newGlob(text), denies}
}

// allows is the rule's answer for s.
func (r rule) allows(s string) model.Verdict {
	if r.denies {
		return r.match(s).Not()
	}
	return r.match(s)
}

// vetoes says whether the rule is a denial that s falls under.
func (r rule) vetoes(s string) model.Verdict {
	if !r.denies {
		return model.Fails
	}
	return r.match(s)
}

package helm

import (
	"slices"
	"strings"
	"text/template/parse"

	"github.com/synclint/synclint/internal/model"
)

// A vocabulary is what a release's templates say about keys, whichever branches
// they take.
type vocabulary struct {
	// words are the fields that templates select, and the words of their strings.
	words map[string]bool
	// wholeValues and wholeFields hold what templates hand on, print or range over.
	// The first are paths from .Values, and the second from anything else.
	wholeValues, wholeFields map[string]bool
}

// takesWhole reports whether a template may read a value without naming the keys in it.
func (v *vocabulary) takesWhole(path model.Path) bool {
	for i := range path {
		if v.wholeFields[path[i:].String()] {
			return true
		}
	}
	return v.wholeValues[path.String()]
}

func (k *keyReader) readVocabulary() *vocabulary {
	v := &vocabulary{words: map[string]bool{}, wholeValues: map[string]bool{}, wholeFields: map[string]bool{}}
	v.addChart(k, k.root)
	// A value may be a template too.
	for _, leaf := range leaves(k.release.withDefaults(k.job.Env).merged) {
		if text, _ := leaf.(string); strings.Contains(text, "{{") {
			for _, t := range parseLeniently(text) {
				v.addActions(appendActions(nil, t.Root))
			}
		}
	}
	return v
}

func (v *vocabulary) addChart(k *keyReader, c *bound) {
	for _, f := range c.content {
		if strings.HasPrefix(f.Name, "templates/") {
			v.addActions(actionsIn(k.job.Env, c.files[f.Name]))
		}
	}
	for _, d := range c.metadata.Dependencies {
		v.addWords(d.Condition)
	}
	for _, dep := range c.deps {
		v.addChart(k, dep)
	}
}

func (v *vocabulary) addWords(text string) {
	v.words[text] = true
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune("., ", r) }) {
		v.words[word] = true
	}
}

func (v *vocabulary) addActions(actions []action) {
	for _, a := range actions {
		selects := a.onlySelects()
		for word := range a.words {
			if text := literal(word); text != "" {
				v.addWords(text)
				// The string may be a key, as in index .Values "a".
				v.wholeFields[text] = v.wholeFields[text] || a.calls("index", "get", "dig", "pluck", "pick", "splitList")
			}
			fields := model.Path(fieldNames(word))
			for _, field := range fields {
				v.words[field] = true
			}
			if selects || len(fields) == 0 {
				continue
			}
			if i := slices.Index(fields, "Values"); i >= 0 {
				v.wholeValues[fields[i+1:].String()] = true
			} else {
				v.wholeFields[fields.String()] = true
			}
		}
	}
}

// onlySelects reports whether an action only tests a value, or opens a with whose
// body names each key that it reads.
func (a action) onlySelects() bool {
	with, isWith := a.node.(*parse.WithNode)
	switch {
	case a.assigns():
		return false
	case !isWith:
		return a.node.Type() == parse.NodeIf
	}
	return !usesDot(with.List)
}

// usesDot reports whether a list of nodes uses its dot itself, and not only its fields.
func usesDot(list *parse.ListNode) bool {
	actions := appendActions(nil, list)
	var rebound []action // They lie within a with or range, whose dot is another.
	for _, a := range actions {
		if slices.ContainsFunc(rebound, func(inner action) bool { return inner.node == a.node }) {
			continue
		}
		for word := range a.words {
			if word.Type() == parse.NodeDot {
				return true
			}
		}
		switch n := a.node.(type) {
		case *parse.WithNode:
			rebound = appendActions(rebound, n.List)
		case *parse.RangeNode:
			rebound = appendActions(rebound, n.List)
		}
	}
	return false
}

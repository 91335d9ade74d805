package helm

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/origin"
)

// A placeholder passes through a template like any text, but it is also true,
// and equal to nothing. Where a chart branches on one, or on what lookup finds,
// the branch that was taken proves nothing. This file finds that output.

// A template is a file of a chart or of one of its dependencies.
type template struct {
	chart *Chart
	name  string
	text  []byte
}

func (t template) isHelper() bool { return strings.HasPrefix(path.Base(t.name), "_") }

func (b *bound) templates() []template {
	var all []template
	for _, f := range b.content {
		if strings.HasPrefix(f.Name, "templates/") && !strings.HasSuffix(f.Name, "NOTES.txt") {
			all = append(all, template{b.Chart, f.Name, f.Data})
		}
	}
	for _, dep := range b.deps {
		all = append(all, dep.templates()...)
	}
	return all
}

// templateOf returns the file that the engine calls source.
func (b *bound) templateOf(source string) (template, bool) {
	c, _, name := b.chartOf(source)
	if c == nil || c.files[name] == nil {
		return template{}, false
	}
	text, _ := c.files[name].Read() // Loading the chart has read it.
	return template{c.Chart, name, text}, true
}

// undecided returns a test for the objects that rest on something unknown, and
// records the gaps.
func undecided(j *job.Job, r Release, root *bound) func(o *model.Object, source string) bool {
	var branching []template
	everything := false
	templates := sync.OnceValue(root.templates)
	defaults := sync.OnceValue(func() map[string]any {
		return Release{Chart: r.Chart, Defaults: r.Defaults, Values: &Values{}}.withDefaults(j.Env).merged
	})
	for field, leaf := range leaves(r.Values.merged) {
		text, _ := leaf.(string)
		if !model.IsWhollyUnknown(text) {
			continue
		}
		found, anywhere := branchesOn(templates(), field, isSwitch(defaults(), field))
		if branching, everything = append(branching, found...), everything || anywhere; anywhere || found != nil {
			why := j.Placeholders.Why(text)
			j.Gap(origin.First(r.Values.Locate(field), r.At), why.Remedy, "what the chart makes depends on its value %s, and %s", field, why.Reason)
		}
	}
	return func(o *model.Object, source string) bool {
		if everything || branching == nil && r.Route != Kustomize { // Only Flux lets a chart look objects up.
			return everything
		}
		t, ok := root.templateOf(source)
		if ok && r.Route == Kustomize && looksUp(t, o) {
			j.Gap(o.At(), "check it by other means", "%s depends on what its chart looks up in the cluster", o.ID)
			return true
		}
		return slices.ContainsFunc(branching, func(b template) bool { return b.chart == t.chart && b.name == t.name })
	}
}

// isSwitch reports whether a value is evidently a boolean.
func isSwitch(defaults map[string]any, field model.Path) bool {
	value, depth := descend(defaults, field)
	_, isBool := value.(bool)
	return isBool && depth == len(field) || slices.Contains([]string{"enabled", "enable", "create"}, field[len(field)-1])
}

var (
	action    = regexp.MustCompile(`(?s)\{\{.*?\}\}`)
	condition = regexp.MustCompile(`^\{\{-?\s*(?:else\s+)?if\b`)
	// spoiler matches the functions that compare a placeholder, or after which it
	// is not recognised any more.
	spoiler = regexp.MustCompile(`[\s(|{](?:eq|ne|lt|le|gt|ge|has|contains|hasPrefix|hasSuffix|regexMatch|semverCompare|ternary|` +
		`int|int64|atoi|float64|add|add1|sub|mul|div|title|substr|urlParse|trunc\s+(?:\d|1[0-6]))[\s)|}]`)
)

// branchesOn lists the templates whose shape a value decides: those that
// compare or convert it, and those that test it, if it is a switch or is never printed.
// anywhere is true if that cannot be narrowed down.
func branchesOn(templates []template, field model.Path, isSwitch bool) (found []template, anywhere bool) {
	name := "." + strings.Join(field[max(0, len(field)-2):], ".")
	if len(field) == 1 {
		name = ".Values" + name
	}
	mention := regexp.MustCompile(regexp.QuoteMeta(name) + `\b`)
	var testing []template
	printed := false
	for _, t := range templates {
		if !bytes.Contains(t.text, []byte(name)) {
			continue
		}
		for _, a := range action.FindAll(t.text, -1) {
			switch {
			case !mention.Match(a):
			case spoiler.Match(a):
				found = append(found, t)
			case condition.Match(a):
				testing = append(testing, t)
			default:
				printed = true
			}
		}
	}
	if isSwitch || !printed {
		found = append(found, testing...)
	}
	return found, slices.ContainsFunc(found, template.isHelper) || isSwitch && found == nil && !printed
}

// looksUp reports whether the document that prints an object branches on lookup.
// Charts commonly do so to keep stored data, on which no rule depends.
func looksUp(t template, o *model.Object) bool {
	if o.GroupKind == model.SecretKind || o.GroupKind == model.ConfigMapKind || o.Kind == "PersistentVolumeClaim" || !bytes.Contains(t.text, []byte("lookup")) {
		return false
	}
	return slices.ContainsFunc(bytes.Split(t.text, []byte("\n---")), func(doc []byte) bool {
		kind := literalKind.FindSubmatch(doc)
		return steeredByLookup.Match(doc) && kind != nil && string(kind[1]) == o.Kind
	})
}

var (
	steeredByLookup = regexp.MustCompile(`\{\{[^}]*(?:\b(?:if|with|range)\b|=)[^}]*\blookup\s`)
	literalKind     = regexp.MustCompile(`(?m)^kind: *(\w+)`)
)

package helm

import (
	"helm.sh/helm/v3/pkg/chart"

	"github.com/synclint/synclint/internal/model"
)

// Helm's versions differ in what becomes of a null in a chart's own values. The
// library that synclint uses keeps it, as Helm 4.1 does. This file edits the
// defaults beforehand, so that the library gives what another version gives.

// adaptNulls edits the defaults of a chart and of its dependencies. given is
// what the release, or the parent chart, passes to it.
func adaptNulls(c *chart.Chart, given map[string]any, helm model.Version) {
	switch {
	case helm.AtLeast(4, 2):
		dropNullDefaults(c, given)
		for _, sub := range c.Dependencies() {
			adaptNulls(sub, passedTo(sub, c, given), helm)
		}
	case !helm.AtLeast(3, 20):
		for _, sub := range c.Dependencies() {
			adaptNulls(sub, passedTo(sub, c, given), helm)
		}
		makeRemovable(c.Values, given)
	}
}

// passedTo returns the values that a parent chart passes to a dependency.
func passedTo(sub, parent *chart.Chart, given map[string]any) map[string]any {
	own, _ := parent.Values[sub.Name()].(map[string]any)
	over, _ := given[sub.Name()].(map[string]any)
	return merge(own, over)
}

// dropNullDefaults follows coalesceValues in Helm v4.2.1. That drops every null
// default, except among those of a dependency for which it is given values.
func dropNullDefaults(c *chart.Chart, given map[string]any) {
	kept := map[string]bool{}
	for _, sub := range c.Dependencies() {
		_, kept[sub.Name()] = given[sub.Name()].(map[string]any)
	}
	for key, value := range c.Values {
		_, isGiven := given[key]
		if value == nil && !isGiven {
			delete(c.Values, key)
		}
		if !kept[key] {
			dropNulls(value)
		}
	}
}

func dropNulls(value any) {
	entries, _ := value.(map[string]any)
	for key, child := range entries {
		if child == nil {
			delete(entries, key)
		}
		dropNulls(child)
	}
}

// makeRemovable follows Helm 3.19, in which a given null removes a key even if
// its default is null too. The library removes only a default that has a value.
func makeRemovable(defaults, given map[string]any) {
	for key, value := range given {
		existing, hasDefault := defaults[key]
		if value == nil && hasDefault && existing == nil {
			defaults[key] = false
		}
		innerDefaults, _ := existing.(map[string]any)
		innerGiven, _ := value.(map[string]any)
		makeRemovable(innerDefaults, innerGiven)
	}
}

package config

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/synclint/synclint/internal/kinds"
	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
)

// LoosenedKeys returns where base requires the keys of which head asks less.
func LoosenedKeys(base, head *Config) []model.Position {
	c := comparison{base: base, head: head}
	var positions []model.Position
	for _, old := range base.Policy.Require {
		for _, key := range old.Keys {
			if _, weakened := c.requiredKey(old, key); weakened {
				positions = append(positions, key.At)
			}
		}
	}
	return positions
}

func (c *comparison) requirements() {
	for _, old := range c.base.Policy.Require {
		for _, key := range old.Keys {
			if weakening, weakened := c.requiredKey(old, key); weakened {
				c.found = append(c.found, weakening)
			}
		}
	}
}

// requiredKey reports whether the head asks less of one key than the base, and how.
func (c *comparison) requiredKey(old model.Requirement, key model.RequiredKey) (Weakening, bool) {
	what := key.Section.Noun() + " " + key.Key
	weakening := Weakening{inBase(key.At), fmt.Sprintf("the %s is no longer required of any %s", what, old.Kind)}
	// A list of names may have been split over several requirements.
	unmet := splitNames(old)
	for _, now := range c.head.Policy.Require {
		i := slices.IndexFunc(now.Keys, func(k model.RequiredKey) bool { return k.Section == key.Section && k.Key == key.Key })
		if now.Kind != old.Kind || i < 0 {
			continue
		}
		heir := now.Keys[i]
		covered := func(part model.Requirement) bool { return covers(now, part) }
		noMoreValues := includesAll(key.Values, heir.Values)
		switch {
		case !noMoreValues && covered(old):
			weakening = Weakening{heir.At, fmt.Sprintf("the %s required of a %s may now be %s, not only %s", what, old.Kind, anyOf(heir.Values), anyOf(key.Values))}
		case now.Severity < old.Severity && covered(old):
			weakening = Weakening{heir.At, fmt.Sprintf("a %s without the %s is lowered from %s to %s", old.Kind, what, old.Severity, now.Severity)}
		case weakening.Position.Base:
			weakening = Weakening{heir.At, fmt.Sprintf("the %s is no longer required of every %s that needed it", what, old.Kind)}
		}
		if noMoreValues && now.Severity >= old.Severity {
			unmet = slices.DeleteFunc(unmet, covered)
		}
	}
	return weakening, len(unmet) > 0
}

// splitNames returns one requirement for each pattern that adds names to r.
func splitNames(r model.Requirement) []model.Requirement {
	chosen, _ := partition(r.Names)
	excluded := slices.DeleteFunc(slices.Clone(r.Names), func(p string) bool { return !strings.HasPrefix(p, "!") })
	parts := make([]model.Requirement, len(chosen))
	for i, name := range chosen {
		parts[i] = r
		parts[i].Names = append([]string{name}, excluded...)
	}
	return parts
}

// covers reports whether wide surely applies to all that narrow applies to.
func covers(wide, narrow model.Requirement) bool {
	for key, value := range wide.MatchLabels {
		if other, ok := narrow.MatchLabels[key]; !ok || other != value {
			return false
		}
	}
	return coversGroups(wide, narrow) && !exemptsMore(wide, narrow) &&
		selectsAll(wide.Names, narrow.Names) && selectsAll(wide.Namespaces, narrow.Namespaces) &&
		selectsAll(wide.Clusters, narrow.Clusters) && selectsAllBy(includesPath, wide.Paths, narrow.Paths)
}

func coversGroups(wide, narrow model.Requirement) bool {
	wideGroups := groupsOf(wide)
	narrowGroups := groupsOf(narrow)
	if wideGroups == nil || narrowGroups == nil {
		return wideGroups == nil
	}
	return !slices.ContainsFunc(narrowGroups, func(group string) bool { return !slices.Contains(wideGroups, group) })
}

// groupsOf lists the API groups of a requirement's kind. Nil stands for all.
func groupsOf(r model.Requirement) []string {
	if r.APIGroup != nil {
		return []string{*r.APIGroup}
	}
	return kinds.BuiltinGroups(r.Kind)
}

// exemptsMore reports whether wide, by naming no namespaces, exempts one that
// exists anyway and that narrow may name.
func exemptsMore(wide, narrow model.Requirement) bool {
	if wide.Kind != model.NamespaceKind.Kind || wide.NamesNamespaces() || !narrow.NamesNamespaces() {
		return false
	}
	names, _ := partition(slices.Concat(narrow.Names, narrow.Namespaces))
	for _, exempt := range []string{"default", "argocd", "flux-system", "kube-*", "openshift", "openshift-*"} {
		if slices.ContainsFunc(names, func(name string) bool { return mayOverlap(name, exempt) }) {
			return true
		}
	}
	return false
}

// selectsAll reports whether the globs of wide surely choose all that those of narrow do.
func selectsAll(wide, narrow []string) bool { return selectsAllBy(includes, wide, narrow) }

// selectsAllBy is selectsAll for patterns that another function compares.
func selectsAllBy(includes func(wide, narrow string) bool, wide, narrow []string) bool {
	anyIncludes := func(patterns []string, narrow string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool { return includes(pattern, narrow) })
	}
	wideIn, wideOut := partition(wide)
	narrowIn, narrowOut := partition(narrow)
	for _, pattern := range narrowIn {
		if !anyIncludes(wideIn, pattern) {
			return false
		}
	}
	for _, out := range wideOut {
		overlaps := func(in string) bool { return mayOverlap(in, out) || includes(in, out) || includes(out, in) }
		if !anyIncludes(narrowOut, out) && slices.ContainsFunc(narrowIn, overlaps) {
			return false
		}
	}
	return true
}

// partition separates the globs that choose from those that exclude.
func partition(patterns []string) (chosen, excluded []string) {
	for _, pattern := range patterns {
		if rest, negated := strings.CutPrefix(pattern, "!"); negated {
			excluded = append(excluded, rest)
		} else {
			chosen = append(chosen, pattern)
		}
	}
	if len(chosen) == 0 {
		chosen = []string{"*"}
	}
	return chosen, excluded
}

// includes reports whether the glob wide surely matches all that narrow does.
func includes(wide, narrow string) bool {
	if strings.Contains(wide, "?") && strings.Contains(narrow, "*") {
		return wide == narrow
	}
	return model.Glob(wide, narrow)
}

// includesAll reports whether each glob of narrow is included in one of wide.
func includesAll(wide, narrow []string) bool {
	for _, pattern := range narrow {
		if !slices.ContainsFunc(wide, func(other string) bool { return includes(other, pattern) }) {
			return false
		}
	}
	return true
}

// includesPath is includes for patterns of paths, which also match all that
// lies beneath a matching directory.
func includesPath(wide, narrow string) bool {
	wide = strings.TrimSuffix(wide, "/**")
	narrow = strings.TrimSuffix(narrow, "/**")
	if wide == narrow || wide == "*" || wide == "**" {
		return true
	}
	// Only the directories before narrow's first wildcard are certain.
	if wildcard := strings.IndexAny(narrow, "*?[{"); wildcard >= 0 {
		narrow = path.Dir(narrow[:wildcard] + "x")
	}
	return tree.Matches([]string{wide}, narrow)
}

// anyOf returns globs as a message lists them.
func anyOf(values []string) string {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = strconv.Quote(value)
	}
	return strings.Join(quoted, " or ")
}

// mayOverlap is false only if no name matches both globs.
func mayOverlap(a, b string) bool {
	i := strings.IndexAny(a, "*?")
	j := strings.IndexAny(b, "*?")
	if i < 0 || j < 0 {
		return model.Glob(a, b) || model.Glob(b, a)
	}
	return a[:min(i, j)] == b[:min(i, j)]
}

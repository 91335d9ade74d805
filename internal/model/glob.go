package model

import (
	"path"
	"strings"
)

// Glob reports whether s matches pattern, in which "*" is any run of
// characters, slashes included, and "?" is any one.
func Glob(pattern, s string) bool {
	p := []rune(pattern)
	t := []rune(s)
	star := -1
	retry := 0
	i := 0
	for j := 0; j < len(t); {
		switch {
		case i < len(p) && p[i] == '*':
			star = i
			retry = j
			i++
		case i < len(p) && (p[i] == '?' || p[i] == t[j]):
			i++
			j++
		case star >= 0:
			retry++
			i = star + 1
			j = retry
		default:
			return false
		}
	}
	return strings.Trim(string(p[i:]), "*") == ""
}

// Selects reports whether one of a thing's names is chosen by a list of globs.
// Those that begin with "!" exclude; without others, all else is chosen.
func Selects(patterns []string, names ...string) bool {
	chosen := false
	positive := false
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		positive = positive || !negated
		for _, name := range names {
			if Glob(pattern, name) {
				if negated {
					return false
				}
				chosen = true
			}
		}
	}
	return chosen || !positive
}

// ClusterNames returns the names by which users may refer to a cluster: its
// own, and its last element, such as "prod" for "clusters/prod".
func ClusterNames(name string) []string {
	return []string{name, path.Base(strings.ReplaceAll(name, ":", "/"))}
}

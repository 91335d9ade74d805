package render

import (
	"slices"

	"github.com/synclint/synclint/render/internal/roots"
)

// keepGuesses lets a root stay a guess if the change only removes what spoke against it,
// such as a stronger root, or what kept the search from it. Nobody starts to apply it for that reason, so its old faults
// must not become new errors.
func (result *Result) keepGuesses(base *Result) {
	formerly := map[rootKey]*roots.Candidate{}
	for _, c := range base.candidates {
		// A root in several installations is a guess only if it is one in all.
		if known := formerly[keyOf(c)]; known == nil || known.IsGuess() {
			formerly[keyOf(c)] = c
		}
	}
	for d, c := range result.candidates {
		before := formerly[keyOf(c)]
		if before == nil && result.isUntouched(c) {
			before = c.AsOverlooked()
		}
		if before != nil && c.WinsByDefault(before) {
			d.Doubts = slices.Concat(before.Doubts(), d.Doubts)
			result.Standings[d] = before.Standing()
		}
	}
}

// isUntouched reports whether the change leaves a candidate's directory and files as they are.
func (result *Result) isUntouched(c *roots.Candidate) bool {
	changed := result.search.repo.Changed
	names := slices.Concat([]string{c.Path}, c.Files, c.Listed, c.ValuesFiles)
	return changed != nil && !slices.ContainsFunc(names, changed)
}

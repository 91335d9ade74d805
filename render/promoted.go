package render

import (
	"slices"

	"github.com/synclint/synclint/render/internal/roots"
)

// keepGuesses lets a root stay a guess if the change only removes what spoke against it,
// such as a stronger root. Nobody starts to apply it for that reason, so its old faults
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
		if before := formerly[keyOf(c)]; before != nil && c.WinsByDefault(before) {
			d.Doubts = slices.Concat(before.Doubts(), d.Doubts)
			result.Standings[d] = before.Standing()
		}
	}
}

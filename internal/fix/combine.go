package fix

import (
	"cmp"
	"slices"

	"github.com/synclint/synclint/internal/model"
)

// A Fix is some edits of one file, and the replacement that makes them.
type Fix struct {
	Edits []Edit
	Replacement
}

// Combine returns, for each fix, a replacement that makes it. Fixes of the same
// lines share one replacement that makes them all, where that is possible. Any
// others keep their own, of which Apply makes only the first.
func (s *Source) Combine(fixes []Fix) []Replacement {
	// Each edit of a combined fix parses the part that they share.
	const maxEdits = 200

	order := make([]int, len(fixes))
	replacements := make([]Replacement, len(fixes))
	for i, f := range fixes {
		order[i] = i
		replacements[i] = f.Replacement
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(fixes[i].StartLine, fixes[j].StartLine) })

	for len(order) > 0 {
		first := fixes[order[0]]
		edits := slices.Clone(first.Edits)
		lastLine := first.EndLine
		size := 1
		for size < len(order) && len(edits) < maxEdits && !slices.ContainsFunc(edits, movesPaths) {
			next := fixes[order[size]]
			if next.StartLine > lastLine {
				break
			}
			if next.Replacement != fixes[order[size-1]].Replacement {
				edits = append(edits, next.Edits...)
			}
			lastLine = max(lastLine, next.EndLine)
			size++
		}
		if len(edits) > len(first.Edits) {
			if combined, err := s.Compute(edits); err == nil {
				for _, i := range order[:size] {
					replacements[i] = combined
				}
			}
		}
		order = order[size:]
	}
	return replacements
}

// movesPaths reports whether an edit may change the path of another field.
func movesPaths(e Edit) bool {
	removesItem := e.Op == model.Remove && isIndex(e.Site.Field[len(e.Site.Field)-1])
	return removesItem || e.Op == model.Rename
}

package lint

import (
	"slices"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/config"
)

// weakenings lists how the change makes the check ask for less.
func (s *session) weakenings(head, base judgement, _ map[*cluster.Cluster]*cluster.Cluster) []Weakening {
	weakened := []Weakening{}
	for _, w := range config.Weakenings(s.base.config, s.head.config) {
		weakened = append(weakened, Weakening{w.Position.File, w.Position.Line, w.Message})
	}
	// A suppression is the same one if it stands by the same text, in whatever file.
	had := map[string]int{}
	for _, old := range base.suppressions {
		had[old.identity()]++
	}
	isChanged := func(added *suppression) bool {
		_, changed := slices.BinarySearch(s.changed, added.at.File)
		return changed
	}
	for _, inChangedFile := range []bool{false, true} {
		for _, added := range head.suppressions {
			if isChanged(added) != inChangedFile {
				continue
			}
			if had[added.identity()]--; had[added.identity()] < 0 {
				weakened = append(weakened, Weakening{added.at.File, added.at.Line, "a new comment silences " + added.rule})
			}
		}
	}
	return weakened
}

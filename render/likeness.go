package render

import (
	"strings"

	"github.com/synclint/synclint/render/internal/job"
)

// tallyClaims decides, for each source that may be this checkout under another
// name, whether it is. That follows from the paths that are asked of it.
func (w *walk) tallyClaims() {
	own := map[string]bool{} // the paths that are asked of this repository by its own name
	claims := map[job.Claim]bool{}
	for _, n := range w.order {
		for _, claim := range n.output.Claims {
			switch {
			case claim.Revision != "":
			case claim.URL == "":
				own[claim.Path] = true
			default:
				claims[claim] = true
			}
		}
	}
	// askers counts the sources of which each path is asked.
	askers := map[string]int{}
	for claim := range claims {
		askers[claim.Path]++
	}
	// A repository may have two other names, a former one and a mirror's.
	const maxAliases = 2
	tallies := map[string]job.Tally{}
	for claim := range claims {
		tally := tallies[claim.URL]
		switch {
		case !claim.Exists, own[claim.Path], askers[claim.Path] > maxAliases:
			// Nobody delivers the same files twice, so a path that is asked of
			// several tells of siblings with the same layout.
			tally.Lacking++
		case strings.Contains(claim.Path, "*"):
			tally.Found += 2 // A generator's pattern stands for several paths.
		default:
			tally.Found++
		}
		tally.BesideOwn = len(own) > 0
		tallies[claim.URL] = tally
	}
	w.likeness = make(map[string]job.Likeness, len(tallies))
	for name, tally := range tallies {
		w.likeness[name] = w.env.Likeness(name, tally)
	}
}

package render

import (
	"slices"

	"github.com/synclint/synclint/internal/model"
)

// KeepStandings corrects the roots of a head by what its base shows.
func (result *Result) KeepStandings(base *Result) {
	result.dropAbandoned(base)
	result.keepBrokenRoots(base)
}

// keepBrokenRoots makes a root that was applied in the base count as applied in
// the head too, if it fails there. A change that breaks a root also removes the
// evidence for it, and must not pass for that reason.
func (result *Result) keepBrokenRoots(base *Result) {
	wasApplied := map[string]bool{}
	for root, standing := range base.Standings {
		if !standing.Guessed {
			wasApplied[root.Name] = true
		}
	}
	for _, c := range result.Clusters {
		for _, d := range c.Deliveries {
			root := d.Top()
			standing := result.Standings[root]
			if len(d.Failures) == 0 || !standing.Guessed || !wasApplied[root.Name] {
				continue
			}
			root.Doubts = nil
			evidence := append(slices.Clip(standing.Evidence), "it was applied before the change")
			result.Standings[root] = model.Standing{Evidence: evidence}
		}
	}
}

// unreached returns the deliveries in plain files that no root reaches. A root
// that others pass over is still checked, but does not count here.
func (r *run) unreached(walks []*walk) []*model.Object {
	if r.narrowed {
		return nil // The other clusters' roots were not walked.
	}
	reached := map[string]bool{}
	for _, w := range walks {
		for _, n := range w.order {
			top := n.top()
			if top.root.IsPassedOver() {
				continue
			}
			for _, name := range n.output.Inputs {
				reached[r.inTree(name)] = true
			}
			if n == top {
				for _, name := range slices.Concat(n.root.Files, n.root.Listed) {
					reached[name] = true
				}
			}
		}
	}
	return r.index.Unreached(r.repo.Scope, func(file string) bool { return reached[file] })
}

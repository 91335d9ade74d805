package render

import (
	"slices"
	"strings"

	"github.com/synclint/synclint/render/internal/roots"
)

// narrow drops the candidates that cannot bear on the one cluster that is
// wanted: all others if it is a bootstrapped Flux's, and the other values files
// of a chart.
func (r *run) narrow(candidates []*roots.Candidate) []*roots.Candidate {
	i := slices.IndexFunc(candidates, func(c *roots.Candidate) bool {
		return r.repo.Only == c.Name || strings.HasPrefix(r.repo.Only, c.Name+":")
	})
	if i < 0 {
		return candidates
	}
	wanted := candidates[i]
	kept := slices.DeleteFunc(slices.Clone(candidates), func(c *roots.Candidate) bool {
		isVariant := c.IsBuilt() && wanted.IsBuilt() && c.Path == wanted.Path
		return c != wanted && (wanted.Has(roots.Recorded) || isVariant)
	})
	r.narrowed = r.narrowed || len(kept) < len(candidates)
	return kept
}

package render

import (
	"slices"
	"strings"

	"github.com/synclint/synclint/render/internal/discover"
)

// narrow drops the roots that cannot bear on the one cluster that is wanted:
// all others if it is a Flux root's, and the other values files of a chart.
func (r *run) narrow(roots []*discover.Root) []*discover.Root {
	i := slices.IndexFunc(roots, func(root *discover.Root) bool {
		return r.repo.Only == root.Name || strings.HasPrefix(r.repo.Only, root.Name+":")
	})
	if i < 0 || roots[i].Kind == discover.Bare {
		return roots
	}
	wanted := roots[i]
	kept := slices.DeleteFunc(slices.Clone(roots), func(root *discover.Root) bool {
		isSibling := root.Built && wanted.Built && root.Path == wanted.Path
		return root != wanted && (wanted.Kind == discover.Flux || isSibling)
	})
	r.narrowed = r.narrowed || len(kept) < len(roots)
	return kept
}

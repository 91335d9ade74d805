package render

import "iter"

// UseHistory lets the cache keep the renders that may hold a Secret's value. It
// encrypts them with a key that only a holder of the repository can recover.
// trees yields the Git tree IDs of HEAD and of recent commits, HEAD's first.
// UseHistory must be called before Render.
func (r *Renderer) UseHistory(trees iter.Seq[string]) { r.pool.UseHistory(trees) }

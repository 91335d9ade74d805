package lint

import (
	"context"
	"iter"
	"slices"
)

// recentTrees yields the Git tree IDs from which the render cache recovers the
// repository's key: first those of HEAD and the base, which usually suffice, and
// then those of the commits before them.
func (s *session) recentTrees(ctx context.Context) iter.Seq[string] {
	revisions := []string{"HEAD"}
	if s.opts.Base != "" {
		// A shallow clone may hold the base without a path to it from HEAD.
		revisions = append(revisions, s.opts.Base)
	}
	return func(yield func(string) bool) {
		if s.head.git == nil {
			return
		}
		for _, tree := range s.head.git.Trees(ctx, revisions) {
			if !yield(tree) {
				return
			}
		}
		var earlier []string
		for _, revision := range revisions {
			earlier = append(earlier, s.head.git.RecentTrees(ctx, revision)...)
		}
		slices.Values(earlier)(yield)
	}
}

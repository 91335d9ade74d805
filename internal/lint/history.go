package lint

import "context"

// recentTrees returns the Git tree IDs from which the render cache recovers the
// repository's key. A shallow clone may hold the base without a path to it from HEAD.
func (s *session) recentTrees(ctx context.Context) []string {
	if s.head.git == nil {
		return nil
	}
	trees := s.head.git.RecentTrees(ctx, "HEAD")
	if s.opts.Base != "" {
		trees = append(trees, s.head.git.RecentTrees(ctx, s.opts.Base)...)
	}
	return trees
}

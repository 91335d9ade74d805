package git

import (
	"context"
	"strings"
)

// RecentTrees returns the tree IDs of a commit and of the commits before it, the
// newest first. It returns none if the revision names no commit.
func (r *Repo) RecentTrees(ctx context.Context, revision string) []string {
	out, _ := r.run(ctx, "rev-list", "--max-count=200", "--format=%T", "--end-of-options", revision, "--") // A repository may have no commit yet.
	var trees []string
	for line := range strings.Lines(out) {
		if !strings.HasPrefix(line, "commit ") {
			trees = append(trees, strings.TrimSpace(line))
		}
	}
	return trees
}

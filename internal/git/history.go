package git

import (
	"context"
	"slices"
	"strings"
)

// RecentTrees returns the tree IDs of a commit and of the commits before it, the
// newest first. It returns none if the revision names no commit.
func (r *Repo) RecentTrees(ctx context.Context, revision string) []string {
	return r.listTrees(ctx, "--max-count=200", []string{revision})
}

// Trees returns the tree IDs of some commits, in order. It returns none unless
// each revision names a commit.
func (r *Repo) Trees(ctx context.Context, revisions []string) []string {
	return r.listTrees(ctx, "--no-walk=unsorted", revisions)
}

func (r *Repo) listTrees(ctx context.Context, option string, revisions []string) []string {
	args := slices.Concat([]string{"rev-list", option, "--format=%T", "--end-of-options"}, revisions, []string{"--"})
	out, _ := r.run(ctx, args...) // A repository may have no commit yet.
	var trees []string
	for line := range strings.Lines(out) {
		if !strings.HasPrefix(line, "commit ") {
			trees = append(trees, strings.TrimSpace(line))
		}
	}
	return trees
}

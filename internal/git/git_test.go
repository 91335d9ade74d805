package git_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/git"
	"github.com/synclint/synclint/internal/testrepo"
	"github.com/synclint/synclint/internal/tree"
)

func TestCommitSharesWhatDidNotChange(t *testing.T) {
	base := testrepo.Files{".gitignore": "ignored\n", "same": "1", "touched": "2", "edited": "3", "dir/déleted file": "4", "untracked again": "5"}
	dir := testrepo.New(t, base)
	require.NoError(t, os.Symlink("same", dir.Path("link")))
	commit := dir.Commit("base")
	dir.Write(testrepo.Files{"committed": "6"})
	dir.Commit("head")
	dir.Remove("dir", "link", "touched")
	dir.Git("rm", "-q", "--cached", "untracked again")
	dir.Write(testrepo.Files{"touched": "2", "edited": "three", "link": "same", "new": "7", "ignored": "8"})

	repo := git.Find(dir.Dir)
	checkout, err := repo.Open(t.Context(), nil)
	require.NoError(t, err)
	working := checkout.Working
	before, err := checkout.Commit(t.Context(), commit)
	require.NoError(t, err)
	changed := tree.Differences(before, working)

	assert.Equal(t, []string{"committed", "dir/déleted file", "edited", "link", "new"}, changed)
	base["link"] = "1"
	assert.Len(t, before.Paths(), len(base))
	for name, want := range base {
		data, err := before.ReadFile(name)
		require.NoError(t, err)
		assert.Equal(t, want, string(data), name)
	}
	assert.Same(t, working.Entry("touched"), before.Entry("touched"))
}

func TestBranches(t *testing.T) {
	dir := testrepo.New(t, nil)
	dir.Commit("first")
	dir.Git("switch", "-qc", "topic/a")
	repo := git.Find(dir.Dir)
	assert.Equal(t, []string{"topic/a", "main", "master"}, repo.Branches(t.Context(), "", ""))

	dir.Git("update-ref", "refs/remotes/origin/release/1", "HEAD")
	dir.Git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/release/1")
	assert.Equal(t, []string{"topic/a", "release/1"}, repo.Branches(t.Context(), "", ""))
	assert.Equal(t, "release/1", repo.BranchOf(t.Context(), "origin/release/1"))
	assert.Empty(t, repo.BranchOf(t.Context(), "--help"))
	assert.Equal(t, []string{testrepo.Origin}, repo.Remotes(t.Context()))
}

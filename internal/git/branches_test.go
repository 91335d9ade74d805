package git_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/synclint/synclint/internal/git"
	"github.com/synclint/synclint/internal/testrepo"
)

func TestBranchesOfADetachedHead(t *testing.T) {
	dir := testrepo.New(t, nil)
	released := dir.Commit("on main and production")
	forked := dir.Commit("on develop")
	tip := dir.Commit("the tip of develop")
	dir.Git("switch", "--quiet", "--detach")
	dir.Git("branch", "--quiet", "-D", "main")
	for branch, commit := range map[string]string{"main": released, "production": released, "develop": tip, "topic": dir.Commit("the change")} {
		dir.Git("update-ref", "refs/remotes/origin/"+branch, commit)
	}
	t.Setenv("GITHUB_BASE_REF", "")
	branches := func(base string) []string { return git.Find(dir.Dir).Branches(t.Context(), base, "") }

	assert.Equal(t, []string{"main", "master", "develop"}, branches(tip))
	assert.Contains(t, branches(forked), "develop")
	assert.NotContains(t, branches(forked), "production")
	assert.Equal(t, []string{"main", "master"}, branches(released), "a change to main does not reach production")
	assert.Equal(t, []string{"main", "master", "topic"}, branches(""))

	t.Setenv("CI_DEFAULT_BRANCH", "develop")
	t.Setenv("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "production")
	assert.Equal(t, []string{"production", "develop"}, branches(released))
}

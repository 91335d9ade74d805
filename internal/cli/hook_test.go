package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/synclint/synclint/internal/casetest"
	"github.com/synclint/synclint/internal/testrepo"
)

func TestStagedJudgesWhatWouldBeCommitted(t *testing.T) {
	repo := shopRepository(t, testrepo.Files{
		"shop/kustomization.yaml": "resources: [old.yaml, a.yaml]\n",
		"shop/old.yaml":           namespaceOfTeam("old", refusedLabel),
		"shop/a.yaml":             namespaceOfTeam("shop", "ok"),
	})
	staged := func() string {
		t.Helper()
		report, _ := lintJSON(t, repo.Dir, "--staged")
		return casetest.Summarize(report.Findings)
	}
	repo.Git("add", ".")
	assert.Contains(t, staged(), "error invalid-metadata shop/old.yaml", "in the first commit all is new")
	repo.Commit("first")
	assert.Empty(t, staged(), "an old error blocks no commit")

	repo.Write(testrepo.Files{"shop/a.yaml": namespaceOfTeam("shop", refusedLabel)})
	assert.Empty(t, staged(), "the fault is not staged")
	repo.Git("add", ".")
	repo.Write(testrepo.Files{"shop/a.yaml": namespaceOfTeam("shop", "ok")})
	assert.Contains(t, staged(), "error invalid-metadata shop/a.yaml:5", "the mending is not staged")

	repo.Write(testrepo.Files{"shop/kustomization.yaml": "resources: [a.yaml, b.yaml]\n", "shop/b.yaml": namespaceOfTeam("b", "ok")})
	repo.Git("rm", "--quiet", "shop/old.yaml")
	repo.Git("add", "--update")
	assert.Regexp(t, `error render-error .*b.yaml does not exist`, staged(), "git add was forgotten")
	repo.Git("add", "--intent-to-add", "shop/b.yaml")
	assert.Regexp(t, `error render-error .*b.yaml does not exist`, staged(), "git commit would leave it out")
	repo.Git("add", "shop/b.yaml")
	assert.NotContains(t, staged(), "error")
}

// For git commit --all, Git gives the hook an index of its own.
func TestStagedReadsTheIndexOfTheHook(t *testing.T) {
	repo := shopRepository(t, testrepo.Files{"shop/a.yaml": namespaceOfTeam("shop", "ok")})
	repo.Commit("first")
	repo.Write(testrepo.Files{"shop/a.yaml": namespaceOfTeam("shop", refusedLabel), ".git/index.next": repo.Read(".git/index")})
	t.Setenv("GIT_INDEX_FILE", ".git/index.next")
	repo.Git("add", "--update")
	_, status := lintJSON(t, repo.Dir, "--staged")
	assert.Equal(t, exitFindings, status)
}

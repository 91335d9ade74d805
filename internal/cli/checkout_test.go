package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/casetest"
	"github.com/synclint/synclint/internal/fetch/fetchtest"
	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/testrepo"
)

// refusedLabel is a value that no label may have.
const refusedLabel = "two words"

func namespaceOfTeam(name, team string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: Namespace\nmetadata:\n  name: %s\n  labels: {team: %s}\n", name, team)
}

// applicationFrom returns an Application with the given source, in flow style.
func applicationFrom(source string) string {
	return `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop, namespace: argocd}
spec:
  project: default
  destination: {name: in-cluster, namespace: default}
  source: {` + source + "}\n"
}

// shopRepository returns an uncommitted repository that delivers its directory shop.
func shopRepository(t *testing.T, files testrepo.Files) *testrepo.Repo {
	t.Helper()
	repo := testrepo.New(t, testrepo.Files{"root/shop.yaml": applicationFrom(`repoURL: "` + testrepo.Origin + `", path: shop`)})
	repo.Write(files)
	return repo
}

// cloneOf clones a repository over Git's protocol, and returns the directory.
func cloneOf(t *testing.T, repo *testrepo.Repo, options ...string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "clone")
	repo.Git("config", "uploadpack.allowFilter", "true")
	repo.Git(append([]string{"clone", "--quiet", "file://" + repo.Dir, dir}, options...)...)
	repo.Git("-C", dir, "remote", "add", "upstream", testrepo.Origin)
	return dir
}

func unverifiedReasons(report lint.Report) string {
	var reasons []string
	for _, u := range report.Unverified {
		reasons = append(reasons, u.Reason)
	}
	return strings.Join(reasons, "\n")
}

func TestAMovedSubmoduleIsPartOfTheChange(t *testing.T) {
	sub := testrepo.New(t, testrepo.Files{"old.yaml": namespaceOfTeam("old", refusedLabel), "a.yaml": namespaceOfTeam("shop", "ok")})
	sub.Commit("sound")
	repo := shopRepository(t, nil)
	repo.Git("-c", "protocol.file.allow=always", "submodule", "add", "--quiet", "file://"+sub.Dir, "shop")
	repo.Commit("base")

	repo.Write(testrepo.Files{"shop/a.yaml": namespaceOfTeam("shop", refusedLabel)})
	assertOneNewError := func(dir string, args ...string) {
		t.Helper()
		report, _ := lintJSON(t, dir, args...)
		assert.Equal(t, 1, report.Summary.Errors, casetest.Summarize(report.Findings))
		assert.Equal(t, 1, report.Summary.Old)
	}
	assertOneNewError(repo.Dir, "--base=HEAD")
	_, status := lintJSON(t, repo.Dir, "--staged")
	assert.Equal(t, exitPassed, status, "the edit is not staged")

	sub.Write(testrepo.Files{"a.yaml": namespaceOfTeam("shop", refusedLabel)})
	sub.Commit("faulty")
	repo.Git("-C", "shop", "fetch", "--quiet")
	repo.Git("-C", "shop", "reset", "--quiet", "--hard", "origin/main")
	repo.Commit("head")
	assertOneNewError(repo.Dir, "--base=HEAD~1")

	shallow := cloneOf(t, repo)
	repo.Git("-C", shallow, "-c", "protocol.file.allow=always", "submodule", "update", "--quiet", "--init", "--depth=1")
	report, _ := lintJSON(t, shallow, "--base=HEAD~1")
	assert.Contains(t, strings.Join(report.Notices, "\n"), "cannot read the submodule shop")
	assert.Zero(t, report.Summary.Old, "nothing is known to be old")
	assertOneNewError(shallow, "--base=HEAD~1", "--fetch")
}

func TestADetachedHeadOffDevelop(t *testing.T) {
	repo := testrepo.New(t, testrepo.Files{
		"root/shop.yaml": applicationFrom(`repoURL: "` + testrepo.Origin + `", path: shop, targetRevision: develop`),
		"shop/a.yaml":    namespaceOfTeam("shop", "ok"),
	})
	base := repo.Commit("base")
	repo.Git("update-ref", "refs/remotes/origin/develop", "HEAD")
	repo.Git("switch", "--quiet", "--detach")
	repo.Git("branch", "--quiet", "-D", "main")
	repo.Write(testrepo.Files{"shop/a.yaml": namespaceOfTeam("shop", refusedLabel)})
	repo.Commit("head")

	t.Setenv("GITHUB_BASE_REF", "") // as it is set when these tests run on a pull request
	for _, args := range [][]string{{"--base", base}, nil} {
		report, _ := lintJSON(t, repo.Dir, args...)
		assert.Equal(t, 1, report.Summary.Errors, args)
		assert.Empty(t, report.Unverified, args)
	}
}

func TestPartialClones(t *testing.T) {
	repo := shopRepository(t, testrepo.Files{
		"shop/old.yaml": namespaceOfTeam("old", refusedLabel), "shop/a.yaml": namespaceOfTeam("shop", "ok"), "README.md": "one",
	})
	repo.Commit("first")
	repo.Write(testrepo.Files{"shop/a.yaml": namespaceOfTeam("shop", refusedLabel)})
	repo.Commit("a fault")
	repo.Write(testrepo.Files{"README.md": "two"})
	repo.Commit("nothing that is rendered")

	blobless := cloneOf(t, repo, "--filter=blob:none")
	report, status := lintJSON(t, blobless, "--base=HEAD~1")
	assert.Equal(t, exitPassed, status)
	assert.Equal(t, 2, report.Summary.Old)
	assert.Empty(t, report.Notices)

	report, _ = lintJSON(t, blobless, "--base=HEAD~2")
	assert.Contains(t, strings.Join(report.Notices, "\n"), "lacks the base's version of shop/a.yaml", "nothing was fetched")

	treeless := cloneOf(t, repo, "--filter=tree:0")
	out := run(t, "lint", treeless, "--base=HEAD~2")
	assert.Equal(t, 2, out.status)
	assert.Contains(t, out.stderr, "lint with --fetch")

	for _, dir := range []string{blobless, treeless} {
		report, _ = lintJSON(t, dir, "--base=HEAD~2", "--fetch")
		assert.Equal(t, 1, report.Summary.Errors)
		assert.Equal(t, 1, report.Summary.Old)
		assert.Empty(t, report.Notices)
	}
}

func TestSparseCheckouts(t *testing.T) {
	repo := shopRepository(t, testrepo.Files{
		"shop/kustomization.yaml": "resources: [a.yaml]\nconfigMapGenerator: [{name: page, namespace: shop, files: [page.txt]}]\n",
		"shop/page.txt":           "text",
		"shop/a.yaml":             namespaceOfTeam("shop", "ok"),
		"docs/README.md":          "nothing reads this",
	})
	repo.Commit("base")
	repo.Write(testrepo.Files{"shop/a.yaml": namespaceOfTeam("shop", refusedLabel)})
	repo.Commit("head")

	complete := cloneOf(t, repo, "--sparse")
	require.NoDirExists(t, filepath.Join(complete, "root"))
	report, _ := lintJSON(t, complete, "--base=HEAD~1")
	assert.Regexp(t, `^\nerror invalid-metadata shop/a.yaml:5 [^\n]*$`, casetest.Summarize(report.Findings))
	assert.Empty(t, report.Unverified)

	blobless := cloneOf(t, repo, "--sparse", "--filter=blob:none")
	repo.Git("-C", blobless, "sparse-checkout", "set", "root")
	report, status := lintJSON(t, blobless)
	assert.Equal(t, exitPassed, status)
	assert.Contains(t, unverifiedReasons(report), "shop/kustomization.yaml is not checked out")

	report, _ = lintJSON(t, blobless, "--base=HEAD~1", "--fetch")
	assert.Equal(t, 1, report.Summary.Errors)
	assert.Empty(t, report.Unverified)
	assert.Contains(t, repo.Git("-C", blobless, "rev-list", "--objects", "--missing=print", "HEAD:docs"), "?", "what nothing reads is not fetched")
}

func TestALockedFileIsUnverified(t *testing.T) {
	repo := shopRepository(t, testrepo.Files{"shop/kustomization.yaml": "resources: [a.yaml]\n", "shop/a.yaml": "\x00GITCRYPT\x00\x81\x9f\x02"})
	report, status := lintJSON(t, repo.Dir)
	assert.Equal(t, exitPassed, status)
	assert.Contains(t, unverifiedReasons(report), "shop/a.yaml is encrypted with git-crypt")
}

func TestATouchedFileIsUnchanged(t *testing.T) {
	for _, attribute := range []string{"filter=wrap", "text eol=crlf"} {
		repo := shopRepository(t, testrepo.Files{
			".gitattributes": "shop/a.yaml " + attribute + "\n",
			"shop/a.yaml":    strings.ReplaceAll(namespaceOfTeam("shop", refusedLabel), "\n", "\r\n"),
		})
		repo.Git("config", "filter.wrap.clean", "base64")
		repo.Commit("base")
		repo.Git("config", "filter.wrap.clean", "touch filter-ran")
		require.NoError(t, os.Chtimes(repo.Path("shop/a.yaml"), time.Time{}, time.Now().Add(time.Hour)))

		report, status := lintJSON(t, repo.Dir, "--base=HEAD")
		assert.Equal(t, exitPassed, status, attribute)
		assert.Equal(t, 1, report.Summary.Old, attribute)

		repo.Write(testrepo.Files{"shop/a.yaml": namespaceOfTeam("another", refusedLabel)})
		report, _ = lintJSON(t, repo.Dir, "--base=HEAD")
		assert.Contains(t, casetest.Summarize(report.Findings), "another", attribute)
		assert.NoFileExists(t, repo.Path("filter-ran"))
	}
}

func TestAnOldGitIsNamed(t *testing.T) {
	bin := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(bin, "git"), []byte("#!/bin/sh\necho git version 2.25.1\n"), 0o700))
	cmd := shopRepository(t, nil).Command("lint")
	cmd.Env = append(cmd.Env, "PATH="+bin)
	out, err := cmd.CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(out), "synclint needs Git 2.31 or later, and this is Git 2.25")
}

func TestSourcesAtHandNeedNoFetch(t *testing.T) {
	chart := fetchtest.Files{"Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\n", "templates/a.yaml": namespaceOfTeam("shop", refusedLabel)}
	for _, c := range []struct{ entry, source string }{
		{`url: "https://charts.example.com/", path: vendor`, `repoURL: "https://charts.example.com", chart: web, targetRevision: 1.0.0`},
		{`url: "https://charts.example.com", path: vendor/web`, `repoURL: "https://charts.example.com", chart: web, targetRevision: 1.0.0`},
		{`url: "oci://example.com/charts/web", path: vendor/web`, `repoURL: example.com/charts, chart: web, targetRevision: 1.0.0`},
		{`url: "oci://example.com/web", path: vendor/web`, `repoURL: "oci://example.com/web", path: ., targetRevision: 1.0.0`},
		{`url: "https://example.com/Files", path: vendor`, `repoURL: "` + testrepo.Origin + `", path: shop`},
	} {
		repo := testrepo.New(t, testrepo.Files{
			".synclint.yaml":          "roots: [root]\nsources: [{" + c.entry + "}]\n",
			"root/shop.yaml":          applicationFrom(c.source),
			"shop/kustomization.yaml": "resources: [https://example.com/Files/Plain.yaml]\n",
			"vendor/Plain.yaml":       namespaceOfTeam("shop", refusedLabel),
		})
		chart.Write(t, repo.Path("vendor/web"))
		report, _ := lintJSON(t, repo.Dir)
		assert.Empty(t, report.Unverified, c.entry)
		assert.Contains(t, casetest.Summarize(report.Findings), "error invalid-metadata", c.entry)
	}
}

func TestARootThatTheBaseLacksHidesOnlyItsOwnHistory(t *testing.T) {
	repo := shopRepository(t, testrepo.Files{"locked.yaml": "\x00GITCRYPT\x00"})
	root := repo.Read("root/shop.yaml")
	repo.Remove("root")
	repo.Commit("no root yet")
	fault := namespaceOfTeam("shop", refusedLabel)
	repo.Write(testrepo.Files{"root/shop.yaml": root, "shop/a.yaml": fault})
	repo.Commit("the root")
	_, status := lintJSON(t, repo.Dir, "--base=HEAD~1")
	assert.Equal(t, exitFindings, status, "a file that neither revision can read excuses nothing")

	repo.Write(testrepo.Files{"root/shop.yaml": root + "# edited\n", "shop/a.yaml": fault + "# edited\n"})
	repo.Commit("an edit of the root")
	report, status := lintJSON(t, cloneOf(t, repo, "--filter=blob:none"), "--base=HEAD~1")
	assert.Equal(t, exitPassed, status)
	assert.Contains(t, casetest.Summarize(report.Findings), "warning invalid-metadata")
}

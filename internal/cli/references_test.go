package cli

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/casetest"
	"github.com/synclint/synclint/internal/fetch/fetchtest"
	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/testrepo"
)

func chartApplication(url, version string) testrepo.Files {
	return testrepo.Files{"apps/web.yaml": fmt.Sprintf(`apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: web, namespace: argocd}
spec:
  project: default
  destination: {name: in-cluster, namespace: default}
  source:
    repoURL: %s
    chart: web
    targetRevision: %s
`, url, version)}
}

func TestABumpToAnAbsentVersion(t *testing.T) {
	fetchtest.Isolate(t)
	server := fetchtest.NewServer(t)
	server.AddChart("web", "1.0.0", fetchtest.Files{"templates/pod.yaml": podNamed("web")})
	url := server.URL + "/charts"
	repo := testrepo.New(t, chartApplication(url, "1.0.0"))
	repo.Commit("Add the chart")
	repo.Write(chartApplication(url, "1.0.9"))

	report, status := lintJSON(t, repo.Dir, "--fetch", "--base", "HEAD", "--cache-dir", t.TempDir())
	assert.Equal(t, exitFindings, status)
	require.Len(t, report.Findings, 1)
	assert.Regexp(t, `error reference-missing apps/web.yaml:10 .*1\.0\.9`, casetest.Summarize(report.Findings))

	report, _ = lintJSON(t, repo.Dir, "--fetch", "--cache-dir", t.TempDir())
	require.Len(t, report.Findings, 1)
	assert.Equal(t, model.Warning, report.Findings[0].Severity, "without a base, the version may have been withdrawn")

	server.Use(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { w.WriteHeader(http.StatusForbidden) })
	report, status = lintJSON(t, repo.Dir, "--fetch", "--base", "HEAD", "--cache-dir", t.TempDir())
	assert.Equal(t, exitPassed, status)
	assert.Empty(t, report.Findings, "a private registry hides what it holds")
	assert.NotEmpty(t, report.Unverified)
}

// referenceCase writes out one of the cases about references.
func referenceCase(t *testing.T, name string) *testrepo.Repo {
	t.Helper()
	for _, c := range testrepo.Cases(t, casesDir) {
		if c.Name == "references/"+name {
			return c.Unpack(t)
		}
	}
	require.FailNow(t, "no such case", name)
	return nil
}

func TestFixWritesTheNearMatch(t *testing.T) {
	for _, row := range []struct{ name, file, want string }{
		{"project-misspelt", "argocd/shop.yaml", "  project: storefront\n"},
		{"release-depends-across-namespaces", "clusters/prod/shop.yaml", "    - name: queue\n      namespace: messaging\n"},
		{"ingress-names-target-port", "apps/docs/ingress.yaml", "port: {number: 80}"},
		{"keys-that-are-missing", "apps/web/web.yaml", "{key: nginx.conf, path: nginx.conf}"},
		// These may be right as they are, so they stay.
		{"signs-that-prove-less", "apps/web/web.yaml", "secretRef: {name: web-logins}"},
		{"signs-beside-unfetched-chart", "apps/web/web.yaml", "configMapRef: {name: setings}"},
	} {
		t.Run(row.name, func(t *testing.T) {
			t.Parallel()
			repo := referenceCase(t, row.name)
			run(t, "lint", repo.Dir, "--fix")
			assert.Contains(t, repo.Read(row.file), row.want)
		})
	}
}

func TestNamesMadeOutsideGitFailNoStrictRun(t *testing.T) {
	t.Parallel()
	report, status := lintJSON(t, referenceCase(t, "similar-names-that-are-no-sign").Dir, "--strict")
	assert.Equal(t, exitPassed, status)
	require.Len(t, report.Unverified, 1, "three names of one kind take one line")
	assert.True(t, report.Unverified[0].Outside)
}

func TestUnlistedFilesOfAProjectInASubdirectory(t *testing.T) {
	t.Parallel()
	repo := testrepo.New(t, testrepo.Files{
		"deploy/.synclint.yaml":         "roots: [web]\n",
		"deploy/web/kustomization.yaml": "resources: [a.yaml]\n",
		"deploy/web/a.yaml":             podNamed("a"),
		"deploy/web/old.yaml":           podNamed("old"),
	})
	repo.Commit("Add a pod")
	repo.Write(testrepo.Files{"deploy/web/b.yaml": podNamed("b")})
	report, _ := lintJSON(t, repo.Path("deploy"), "--base", "HEAD")
	require.Len(t, report.Findings, 1)
	assert.Regexp(t, `warning file-unlisted deploy/web/b.yaml:1 .*deploy/web/kustomization.yaml`, casetest.Summarize(report.Findings))
}

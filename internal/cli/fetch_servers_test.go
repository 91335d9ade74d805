package cli

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/synclint/synclint/internal/casetest"
	"github.com/synclint/synclint/internal/fetch/fetchtest"
	"github.com/synclint/synclint/internal/testrepo"
)

var webChart = fetchtest.Files{
	"values.yaml":        "labels: {}\n",
	"templates/web.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: web\n  labels: {{ toJson .Values.labels }}\ndata: {chart: 'v{{ .Chart.Version }}'}\n",
}

// startServer returns a server, and the flag that gives a run an empty cache.
func startServer(t *testing.T) (*fetchtest.Server, string) {
	t.Helper()
	fetchtest.Isolate(t)
	return fetchtest.NewServer(t), "--cache-dir=" + t.TempDir()
}

func TestAnOldFaultIsNoNewErrorWhenTheBasesChartIsGone(t *testing.T) {
	server, cache := startServer(t)
	url := server.AddChart("web", "1.0.1", webChart)
	repo := testrepo.New(t, nil)
	for _, version := range []string{"1.0.0", "1.0.1"} {
		source := fmt.Sprintf(`repoURL: %q, chart: web, targetRevision: %s, helm: {valuesObject: {labels: {team: %s}}}`, url, version, refusedLabel)
		repo.Write(testrepo.Files{"root/shop.yaml": applicationFrom(source)})
		repo.Commit(version)
	}
	report, status := lintJSON(t, repo.Dir, cache, "--fetch", "--base=HEAD~1")
	assert.Equal(t, exitPassed, status)
	assert.Contains(t, casetest.Summarize(report.Findings), "warning invalid-metadata")
}

func TestASignInPageIsAFailedFetch(t *testing.T) {
	server, cache := startServer(t)
	url := server.Put("/crds.yaml", []byte("<!DOCTYPE html>\n<style>\nbody { margin: 0; color: red }\n</style>\n<body>Sign in</body>\n"))
	repo := shopRepository(t, testrepo.Files{"shop/kustomization.yaml": "resources: [" + url + "]\n"})
	report, status := lintJSON(t, repo.Dir, cache, "--fetch")
	assert.Equal(t, exitPassed, status)
	assert.Contains(t, unverifiedReasons(report), "answered with a web page")
}

func TestABaseOnAForgeNeedsNoDotGit(t *testing.T) {
	server, cache := startServer(t)
	server.Commit("bases", fetchtest.Files{
		"overlay/kustomization.yaml": "resources: [../base]\n",
		"base/kustomization.yaml":    "resources: [a.yaml]\n",
		"base/a.yaml":                namespaceOfTeam("from-the-forge", "ok"),
	})
	server.Put("/git/bases/overlay", []byte("<html>The directory's page"))
	repo := shopRepository(t, testrepo.Files{"shop/kustomization.yaml": "resources: [" + server.GitURL("bases") + "/overlay]\n"})
	assert.Equal(t, exitPassed, run(t, "fetch", repo.Dir, cache).status)
	server.Close()
	assert.Contains(t, run(t, "render", repo.Dir, cache).stdout, "from-the-forge")
}

func TestAThrottledRepositoryIsAskedAgain(t *testing.T) {
	server, cache := startServer(t)
	url := server.AddChart("web", "1.0.0", webChart)
	var requests atomic.Int32
	server.Use(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if requests.Add(1) > 1 {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	repo := testrepo.New(t, testrepo.Files{"root/shop.yaml": applicationFrom(fmt.Sprintf("repoURL: %q, chart: web, targetRevision: 1.0.0", url))})
	report, _ := lintJSON(t, repo.Dir, cache, "--fetch")
	assert.Empty(t, report.Unverified)
}

func TestEachControllerPicksItsTag(t *testing.T) {
	server, cache := startServer(t)
	for tag, version := range map[string]string{"1.0.0-rc.1": "1.0.0-rc.1", "1.1.0": "1.1.0", "2.0.0": "2.0.0", "4815162": "0.0.1"} {
		server.Push("web", tag, fetchtest.Layer{MediaType: fetchtest.ChartLayer, Data: server.Package("web", version, webChart)})
	}
	url := "oci://" + server.Host() + "/web"
	argoCD := func(revision string) testrepo.Files {
		return testrepo.Files{"root/shop.yaml": applicationFrom(fmt.Sprintf("repoURL: %q, chart: ignored, targetRevision: %q", url, revision))}
	}
	flux := func(ref string) testrepo.Files {
		return testrepo.Files{"clusters/prod/flux-system/gotk-sync.yaml": "", "clusters/prod/web.yaml": fmt.Sprintf(`apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata: {name: web, namespace: flux-system}
spec: {interval: 10m, url: %q, insecure: true, ref: {%s}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web, namespace: flux-system}
spec: {interval: 10m, chartRef: {kind: OCIRepository, name: web}}
`, url, ref)}
	}
	for want, files := range map[string]testrepo.Files{
		"v1.1.0":      argoCD("1.x"),
		"v0.0.1":      argoCD(">=1.0.0"),
		"v2.0.0":      flux(`semver: ">=1.0.0"`),
		"v1.0.0-rc.1": flux(`semver: ">=0.0.0-0", semverFilter: ".*-rc.*"`),
	} {
		out := run(t, "render", testrepo.New(t, files).Dir, cache, "--fetch")
		assert.Contains(t, out.stdout, want, out.stderr)
	}
}

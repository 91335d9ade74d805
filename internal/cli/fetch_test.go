package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/casetest"
	"github.com/synclint/synclint/internal/fetch/fetchtest"
	"github.com/synclint/synclint/internal/testrepo"
)

// remoteSources uses each way of naming a remote source. HOST is the server's.
const remoteSources = `
-- .synclint.yaml --
require:
  - {kind: Pod, labels: {team: shop}}
-- cluster/flux-system/sync.yaml --
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: flux-system, namespace: flux-system}
spec: {interval: 10m, url: "https://github.com/acme/gitops.git", ref: {branch: main}}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: flux-system, namespace: flux-system}
spec: {interval: 10m, path: ./cluster, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}
-- cluster/repository.yaml --
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: charts, namespace: default}
spec: {interval: 10m, url: "http://HOST/charts"}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: repository, namespace: default}
spec:
  chart:
    spec: {chart: from-repository, version: 1.x, sourceRef: {kind: HelmRepository, name: charts}}
  values:
    podLabels:
      tier: web
  interval: 10m
-- cluster/registry.yaml --
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata: {name: chart, namespace: default}
spec:
  url: oci://HOST/from-registry
  interval: 10m
  insecure: true
  ref: {tag: 1.0.0}
  layerSelector: {mediaType: application/vnd.cncf.helm.chart.content.v1.tar+gzip, operation: copy}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: registry, namespace: default}
spec:
  interval: 10m
  chartRef: {kind: OCIRepository, name: chart}
-- cluster/git.yaml --
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: other, namespace: default}
spec: {interval: 10m, url: "http://HOST/git/other", ref: {branch: main}}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: other, namespace: default}
spec: {interval: 10m, path: ./deploy, prune: true, sourceRef: {kind: GitRepository, name: other}}
-- cluster/applications.yaml --
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: chart, namespace: argocd}
spec:
  project: default
  destination: {server: "https://kubernetes.default.svc", namespace: default}
  source: {repoURL: "http://HOST/charts", chart: for-argocd, targetRevision: 1.0.0}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: umbrella, namespace: argocd}
spec:
  project: default
  destination: {server: "https://kubernetes.default.svc", namespace: default}
  source: {repoURL: "https://github.com/acme/gitops.git", path: umbrella}
-- umbrella/Chart.yaml --
apiVersion: v2
name: umbrella
version: 1.0.0
dependencies:
  - {name: as-dependency, version: ^1.0.0, repository: "http://HOST/charts"}
`

func podNamed(name string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: Pod\nmetadata:\n  name: %s\n  namespace: default\nspec:\n  containers: [{name: app, image: app}]\n", name)
}

// serveRemoteSources publishes what remoteSources needs. Each source has a pod of its name.
func serveRemoteSources(t *testing.T) (*fetchtest.Server, *testrepo.Repo) {
	t.Helper()
	fetchtest.Isolate(t)
	s := fetchtest.NewServer(t)
	schema := s.Put("/schema.json", []byte(`{"properties": {"podLabels": {"type": "object"}}}`))
	chart := fetchtest.Files{
		"values.yaml":        "podLabels: {}\n",
		"values.schema.json": fmt.Sprintf(`{"$ref": %q}`, schema),
		"templates/pod.yaml": strings.Replace(podNamed("{{ .Chart.Name }}"), "spec:", "  labels: {{ toJson .Values.podLabels }}\nspec:", 1),
	}
	for _, name := range []string{"from-repository", "for-argocd", "as-dependency"} {
		s.AddChart(name, "1.0.0", chart)
	}
	s.Push("from-registry", "1.0.0", fetchtest.Layer{MediaType: fetchtest.ChartLayer, Data: s.Package("from-registry", "1.0.0", chart)})
	s.Commit("bases", fetchtest.Files{"pod/kustomization.yaml": "resources: [pod.yaml]\n", "pod/pod.yaml": podNamed("from-base")})
	s.Commit("other", fetchtest.Files{
		"deploy/pod.yaml":           podNamed("from-git"),
		"deploy/kustomization.yaml": fmt.Sprintf("resources: [pod.yaml, %q, %q]\n", s.GitURL("bases")+"//pod?ref=main", s.Put("/pod.yaml", []byte(podNamed("from-file")))),
	})
	return s, testrepo.New(t, testrepo.Parse(strings.ReplaceAll(remoteSources, "HOST", s.Host())))
}

func TestLintNeedsNoNetworkAfterFetch(t *testing.T) {
	server, repo := serveRemoteSources(t)
	cache := "--cache-dir=" + t.TempDir()
	offline, status := lintJSON(t, repo.Dir, cache)
	assert.Equal(t, exitPassed, status)
	assert.NotEmpty(t, offline.Unverified)
	assert.Empty(t, server.Requests("/"), "lint alone stays offline")

	out := run(t, "fetch", repo.Dir, cache)
	require.Equal(t, exitPassed, out.status, out.stderr)
	server.Close()

	report, _ := lintJSON(t, repo.Dir, cache)
	assert.Empty(t, report.Unverified)
	found := casetest.Summarize(report.Findings)
	for _, pod := range []string{"from-repository", "from-registry", "for-argocd", "as-dependency", "from-git", "from-base", "from-file"} {
		assert.Regexp(t, `error pod-metadata .*`+pod, found)
	}
	assert.Regexp(t, `cluster/repository.yaml:13 .*from-repository`, found, "at the release's podLabels")

	repo.Write(testrepo.Files{"umbrella/values.yaml": "as-dependency:\n  podLabels: 7\n"})
	report, _ = lintJSON(t, repo.Dir, cache)
	assert.Regexp(t, `error render-error .*schema.*podLabels`, casetest.Summarize(report.Findings), "the fetched schema is in force")
}

func TestAFailedFetchLeavesOnlyItsSourceUnverified(t *testing.T) {
	server, repo := serveRemoteSources(t)
	server.Put("/charts/for-argocd-1.0.0.tgz", []byte("damaged"))
	cache := "--cache-dir=" + t.TempDir()
	report, _ := lintJSON(t, repo.Dir, cache, "--fetch")
	require.Len(t, report.Unverified, 1)
	assert.Regexp(t, "for-argocd .*wrong digest", report.Unverified[0].Reason)
	assert.Contains(t, casetest.Summarize(report.Findings), "from-base")

	out := run(t, "fetch", repo.Dir, cache)
	assert.Equal(t, exitFindings, out.status)
	assert.Contains(t, out.stderr, "wrong digest")
}

func TestFetchKeepsToTheAllowedHosts(t *testing.T) {
	server, repo := serveRemoteSources(t)
	repo.Write(testrepo.Files{".synclint.yaml": "fetch: {allowedHosts: []}\n"})
	out := run(t, "fetch", repo.Dir, "--cache-dir", t.TempDir())
	assert.Contains(t, out.stderr, "fetch.allowedHosts")
	assert.Empty(t, server.Requests("/"))
}

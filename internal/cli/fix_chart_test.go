package cli

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/synclint/synclint/internal/testrepo"
)

var rolloutUnderFlux = `
-- clusters/prod/flux-system/gotk-sync.yaml --
` + fluxBootstrap("./clusters/prod") + `
-- clusters/prod/release.yaml --
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: shop, namespace: default}
spec:
  interval: 1m
  chart:
    spec: {chart: shop, sourceRef: {kind: GitRepository, name: charts}}
  values:
    replicas: 1
-- clusters/prod/source.yaml --
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: charts, namespace: default}
spec: {interval: 1m, url: "https://github.com/acme/charts.git"}
`

const rolloutApplication = `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop, namespace: argocd}
spec:
  project: default
  destination: {name: in-cluster, namespace: default}
  source:
    repoURL: https://github.com/acme/%s.git
    path: shop
`

const rolloutRelease = "clusters/prod/release.yaml"

// chartDeployment returns a template whose pods, and whose selector, print values.
func chartDeployment(name string, podValues, selectorValues []string) string {
	prints := func(indent int, values []string) string {
		text := ""
		for _, value := range values {
			text += fmt.Sprintf("{{- with %s }}{{ toYaml . | nindent %d }}{{ end }}\n", value, indent)
		}
		return text
	}
	return fmt.Sprintf(`---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: %[1]s
spec:
  selector:
    matchLabels:
      app: %[1]s
%[2]s  template:
    metadata:
      labels:
        app: %[1]s
%[3]s    spec:
      containers: [{name: main, image: shop}]
`, name, prints(6, selectorValues), prints(8, podValues))
}

// A rollout is a repository that requires a label on all pods, and another
// repository, which --fix cannot edit, with the chart shop.
type rollout struct {
	*testrepo.Repo
	charts *testrepo.Repo
}

func newRollout(t *testing.T, files testrepo.Files, defaults, templates string) rollout {
	t.Helper()
	charts := testrepo.New(t, testrepo.Files{
		"shop/Chart.yaml":         "apiVersion: v2\nname: shop\nversion: 1.0.0\n",
		"shop/values.yaml":        defaults,
		"shop/templates/all.yaml": templates,
	})
	charts.Write(testrepo.Files{"synclint.yaml": fmt.Sprintf(
		"require: [{kind: Pod, labels: {team: blue}}]\nsources: [{url: 'https://github.com/acme/charts', path: %q}]\n", charts.Dir)})
	return rollout{testrepo.New(t, files), charts}
}

func (r rollout) args(more ...string) []string {
	return append([]string{"lint", r.Dir, "--config", r.charts.Path("synclint.yaml")}, more...)
}

func TestFixChoosesAChartsValues(t *testing.T) {
	const defaults = "commonLabels: {}\nweb: {podLabels: {}}\nworker: {podLabels: {}}\n"
	web := []string{".Values.commonLabels", ".Values.web.podLabels"}
	worker := []string{".Values.commonLabels", ".Values.worker.podLabels"}
	for _, tc := range []struct {
		name, templates, values string
		// added is what --fix appends to the HelmRelease.
		added string
	}{
		{
			name:      "one value for all pods",
			templates: chartDeployment("web", web, nil) + chartDeployment("worker", worker, nil),
			added:     "    commonLabels:\n      team: blue\n",
		},
		{
			name:      "the narrowest value for one pod",
			templates: chartDeployment("web", web, nil) + "---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: shop\n  labels: {{ toJson .Values.commonLabels }}\n",
			added:     "    web:\n      podLabels:\n        team: blue\n",
		},
		{
			name:      "no value that repeats the key of another pod",
			templates: chartDeployment("web", web, nil) + chartDeployment("worker", worker, nil),
			values:    "    web: {podLabels: {team: blue}}\n",
			added:     "    worker:\n      podLabels:\n        team: blue\n",
		},
		{
			name:      "no value that reaches a selector",
			templates: chartDeployment("web", web, web[:1]) + chartDeployment("worker", worker, nil),
			added:     "    web:\n      podLabels:\n        team: blue\n    worker:\n      podLabels:\n        team: blue\n",
		},
		{
			name:      "no value under a condition that is false",
			templates: chartDeployment("web", []string{"and .Values.unset .Values.web.podLabels", ".Values.commonLabels"}, nil),
			added:     "    commonLabels:\n      team: blue\n",
		},
		{
			name:      "a post-renderer where no value arrives",
			templates: chartDeployment("web", web[1:], nil) + chartDeployment("worker", nil, nil),
			added: `    web:
      podLabels:
        team: blue
  postRenderers:
    - kustomize:
        patches:
          - target:
              kind: Deployment
              name: worker
            patch: |-
              apiVersion: apps/v1
              kind: Deployment
              metadata:
                name: worker
              spec:
                template:
                  metadata:
                    labels:
                      team: blue
`,
		},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			files := testrepo.Parse(rolloutUnderFlux)
			files[rolloutRelease] += tc.values
			repo := newRollout(t, files, defaults, tc.templates)
			out := run(t, repo.args("--fix")...)
			assert.Equal(t, exitPassed, out.status, out.stdout+out.stderr)
			assert.Equal(t, files[rolloutRelease]+tc.added, repo.Read(rolloutRelease))
		})
	}
}

func TestHelpNamesNoValueThatWouldRepeatAKey(t *testing.T) {
	files := testrepo.Parse(rolloutUnderFlux)
	files[rolloutRelease] += "    podLabels: {team: blue}\n"
	templates := chartDeployment("web", []string{".Values.commonLabels", ".Values.podLabels"}, nil) + chartDeployment("worker", []string{".Values.commonLabels"}, nil)
	repo := newRollout(t, files, "commonLabels: {}\n", templates)
	out := run(t, repo.args()...)
	assert.Contains(t, out.stdout, "post-renderer")
	assert.NotContains(t, out.stdout, "commonLabels")
}

func TestFixFallsBackToAPatchIfTheSchemaRefusesTheValue(t *testing.T) {
	files := testrepo.Parse(rolloutUnderFlux)
	repo := newRollout(t, files, "", chartDeployment("web", []string{".Values.podLabels"}, nil))
	repo.charts.Write(testrepo.Files{"shop/values.schema.json": `{"properties": {"podLabels": false}}`})
	out := run(t, repo.args("--fix")...)
	assert.Equal(t, exitPassed, out.status, out.stdout+out.stderr)
	assert.Contains(t, repo.Read(rolloutRelease), "postRenderers")
	assert.NotContains(t, repo.Read(rolloutRelease), "podLabels")
}

func TestFixPatchesWhatAKustomizationTakesFromElsewhere(t *testing.T) {
	repo := newRollout(t, testrepo.Files{
		"apps/shop.yaml":          fmt.Sprintf(rolloutApplication, "gitops"),
		"shop/kustomization.yaml": "resources:\n  - https://github.com/acme/charts//base\n",
	}, "", "")
	repo.charts.Write(testrepo.Files{"base/kustomization.yaml": "resources: [web.yaml]\n", "base/web.yaml": chartDeployment("web", nil, nil)})
	out := run(t, repo.args("--fix")...)
	assert.Equal(t, exitPassed, out.status, out.stdout+out.stderr)
	assert.Contains(t, repo.Read("shop/kustomization.yaml"), "patches:\n  - target:\n      kind: Deployment\n      name: web\n")
}

func TestFixSaysWhyItLeavesAPod(t *testing.T) {
	files := testrepo.Files{"apps/shop.yaml": fmt.Sprintf(rolloutApplication, "charts")}
	repo := newRollout(t, files, "", chartDeployment("web", nil, nil))
	out := run(t, repo.args("--fix")...)
	assert.Equal(t, exitFindings, out.status)
	assert.Regexp(t, `not fixed at apps/shop.yaml:\d+ \(pod-metadata\): no value of the chart sets it, and Argo CD patches`, out.stderr)
	assert.Equal(t, files["apps/shop.yaml"], repo.Read("apps/shop.yaml"))
}

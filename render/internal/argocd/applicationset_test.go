package argocd_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/synclint/synclint/internal/testrepo"
)

const setTemplate = `apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: subject, namespace: argocd}
spec:
  %s
  generators: [%s]
  template:
    metadata: {name: %q}
    spec:
      project: default
      source: {repoURL: "https://github.com/acme/gitops.git", path: apps/web}
      destination: {name: in-cluster, namespace: default}
`

var generatorInputs = testrepo.Parse(`
-- argocd/clusters.yaml --
apiVersion: v1
kind: Secret
metadata: {name: prod, namespace: argocd, labels: {argocd.argoproj.io/secret-type: cluster, env: prod, zone: north}}
stringData: {name: prod, server: "https://prod.example.com"}
---
apiVersion: v1
kind: Secret
metadata: {name: dev, namespace: argocd, labels: {argocd.argoproj.io/secret-type: cluster, env: dev}}
stringData: {name: dev, server: "https://dev.example.com"}
-- apps/web/config.json --
{"team": "blue", "values": {"old": "x"}}
-- apps/dns/config.json --
[{"team": "red"}, {"team": "green"}]
-- apps/.hidden/notes.txt --
`)

func TestGenerators(t *testing.T) {
	const (
		flat     = ""
		goSyntax = "goTemplate: true"
		strict   = goSyntax + "\n  goTemplateOptions: [missingkey=error]"
		zero     = goSyntax + "\n  goTemplateOptions: [missingkey=zero]"

		repo     = `repoURL: "https://github.com/acme/gitops.git", revision: HEAD`
		dirs     = repo + `, directories: [{path: "apps/*"}]`
		labelled = `selector: {matchExpressions: [{key: env, operator: Exists}]}`
		envs     = `{list: {elements: [{env: a}, {env: b}]}}`
	)
	for _, tc := range []struct {
		name, syntax, generator, appName string
		want                             []string
		failure                          string
	}{
		{name: "directories skip hidden ones", generator: `{git: {` + dirs + `}}`, appName: "{{path[0]}}-{{path.basename}}", want: []string{"apps-dns", "apps-web"}},
		{name: "an exclusion wins", generator: `{git: {` + repo + `, directories: [{path: apps/dns, exclude: true}, {path: "apps/*"}]}}`, appName: "{{path.basename}}", want: []string{"web"}},
		{name: "a file may hold several sets", generator: `{git: {` + repo + `, files: [{path: "*/config.json"}]}}`, appName: "{{team}}", want: []string{"red", "green", "blue"}},
		{name: "the local cluster needs no Secret", generator: `{clusters: {}}`, appName: "{{name}}", want: []string{"prod", "dev", "in-cluster"}},
		{
			name: "an absent label is empty", syntax: strict, generator: `{clusters: {` + labelled + `}}`,
			appName: `{{ .name }}{{ index .metadata.labels "zone" }}{{ index .metadata.annotations "none" }}`, want: []string{"prodnorth", "dev"},
		},
		{
			name: "an absent value is empty", syntax: zero, generator: `{clusters: {` + labelled + `, values: {a: b}}}`,
			appName: `{{ .name }}{{ .values.none }}{{ index .values "a" }}`, want: []string{"prodb", "devb"},
		},
		{
			name: "values replace a file's", syntax: goSyntax, generator: `{git: {` + repo + `, files: [{path: apps/web/config.json}], values: {a: b}}}`,
			appName: `{{ .team }}{{ index .values "old" }}`, want: []string{"blue"},
		},
		{
			name: "a selector sees labels", syntax: goSyntax, generator: `{clusters: {}, selector: {matchLabels: {metadata.labels.env: dev}}}`,
			appName: "{{ .name }}", want: []string{"dev"},
		},
		{
			name: "matrix values use either generator", syntax: strict,
			generator: `{matrix: {generators: [` + envs + `, {git: {` + dirs + `, values: {first: "{{ .env }}", own: "{{ .path.basename }}"}}, selector: {matchLabels: {values.own: web}}}]}}`,
			appName:   "{{ .values.first }}-{{ .values.own }}", want: []string{"a-web", "b-web"},
		},
		{
			name: "an escaped matrix value is filled in twice", syntax: strict,
			generator: `{matrix: {generators: [{list: {elements: [{env: a}]}}, {git: {` + dirs + `, values: {both: '{{ .env }}-{{ "{{ .path.basename }}" }}'}}}]}}`,
			appName:   "{{ .values.both }}", want: []string{"a-dns", "a-web"},
		},
		{
			name: "a flat matrix value uses both", syntax: flat,
			generator: `{matrix: {generators: [{list: {elements: [{env: a}]}}, {git: {` + dirs + `, values: {both: "{{env}}-{{path.basename}}"}}}]}}`,
			appName:   "{{values.both}}", want: []string{"a-dns", "a-web"},
		},
		{name: "flat parameters may not clash", generator: `{matrix: {generators: [` + envs + `, ` + envs + `]}}`, appName: "{{env}}", failure: "both generators of a matrix set the parameter env"},
		{
			name: "a merge key may be a map", syntax: goSyntax,
			generator: `{merge: {mergeKeys: [path], generators: [{git: {` + dirs + `, values: {a: x, b: z}}}, {git: {` + repo + `, directories: [{path: apps/dns}], values: {a: w}}}]}}`,
			appName:   "{{ .path.basename }}-{{ .values.a }}{{ .values.b }}", want: []string{"dns-wz", "web-xz"},
		},
		{
			name: "a nested merge key is not found", syntax: goSyntax,
			generator: `{merge: {mergeKeys: [path.basename], generators: [{git: {` + dirs + `}}, {list: {elements: []}}]}}`,
			appName:   "{{ .path.basename }}", failure: "the first generator of a merge gives the keys",
		},
		{
			name: "a later generator repeats a key", generator: `{merge: {mergeKeys: [env], generators: [` + envs + `, {list: {elements: [{env: a}, {env: a}]}}]}}`,
			appName: "{{env}}", failure: `a later generator of a merge gives the keys "a" twice`,
		},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			files := testrepo.Files{"argocd/set.yaml": fmt.Sprintf(setTemplate, tc.syntax, tc.generator, tc.appName)}
			for name, text := range generatorInputs {
				files[name] = text
			}
			set := deliver(t, repositoryOf(files))
			assert.ElementsMatch(t, tc.want, names(set.Objects))
			if tc.failure == "" {
				assert.Empty(t, causes(set))
			} else {
				assert.Contains(t, causes(set), tc.failure)
			}
		})
	}
}

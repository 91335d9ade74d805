package config

import (
	"os"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/model"
)

var ruleNames = []string{"namespace-metadata", "namespace-prune-risk", "pod-security"}

func parse(t *testing.T, text string) *Config {
	t.Helper()
	c, err := Parse("c.yaml", []byte(text), ruleNames)
	require.NoError(t, err)
	return c
}

// documented returns the example of the manual, which uses every key.
func documented(t *testing.T) string {
	t.Helper()
	page, err := os.ReadFile("../../docs/configuration.md")
	require.NoError(t, err)
	_, rest, _ := strings.Cut(string(page), "```yaml\n")
	example, _, _ := strings.Cut(rest, "```")
	return example
}

func at(line, column, end int) model.Position {
	return model.Position{File: "c.yaml", Line: line, Column: column, EndColumn: end}
}

func TestEveryKey(t *testing.T) {
	c := parse(t, documented(t))
	assert.Equal(t, at(22, 16, 33), c.At("clusters", "0", "existing", "0"))
	assert.Equal(t, at(18, 1, 6), c.At("roots", "7"))

	c.positions = nil
	version := func(major, minor int) model.Version {
		return model.Version{Major: major, Minor: minor, Patch: model.AnyPatch, Stated: true}
	}
	assert.Equal(t, &Config{
		file: "c.yaml",
		Policy: model.Policy{
			Require: []model.Requirement{{
				Kind: "Namespace", Names: []string{"team-*", "!team-sandbox"},
				Severity: model.Error, Reason: "the mesh and the cost report read them",
				Keys: []model.RequiredKey{
					{Section: model.Labels, Key: "istio-injection", Values: []string{"enabled"}, At: at(5, 14, 29)},
					{Section: model.Labels, Key: "team", Values: []string{"*"}, At: at(5, 40, 44)},
				},
			}, {
				Kind: "Pod", Names: []string{"automation-job-*"}, Namespaces: []string{"awx"}, Clusters: []string{"prod"},
				MatchLabels: map[string]string{"tier": "batch"}, Severity: model.Warning,
				Keys: []model.RequiredKey{{Section: model.Annotations, Key: "vault.hashicorp.com/agent-inject", Values: []string{"true"}, At: at(12, 19, 51)}},
			}},
			PodSecurity: model.PodSecurityDefaults{Enforce: "baseline", ExemptNamespaces: []string{"kube-system"}, At: at(25, 24, 32)},
		},
		Existing: []string{"cluster/terraform.yaml"},
		RepoURLs: []string{"https://github.com/acme/gitops"},
		Sources:  []Source{{"https://github.com/acme/charts", "vendor/charts"}},
		Roots:    []string{"clusters/prod"},
		Clusters: []Cluster{{
			Name: "prod", Labels: map[string]string{"env": "prod"},
			Existing: []string{"cluster/prod.yaml"}, Substitute: map[string]string{"DOMAIN": "example.com"},
		}},
		Substitute:   map[string]string{"REGION": "north"},
		ArgoCD:       ArgoCD{"annotation", new(false), new("--enable-helm")},
		Flux:         Flux{"default"},
		Versions:     Versions{version(1, 34), version(2, 9), version(3, 5)},
		Rules:        map[string]model.Severity{"namespace-prune-risk": model.Off},
		Ignore:       []string{"docs/**"},
		AllowedHosts: []string{"ghcr.io", "*.githubusercontent.com"},
	}, c)
}

func TestEncodings(t *testing.T) {
	text := documented(t)
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	var wide []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + crlf)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, variant := range map[string]string{
		"CRLF": crlf, "BOM": "\ufeff" + text, "UTF-16": string(wide),
		"no final newline": strings.TrimSpace(text), "separator": text + "---\n",
	} {
		assert.Equal(t, parse(t, text), parse(t, variant), name)
	}
}

func TestEmpty(t *testing.T) {
	for _, text := range []string{"", "# nothing yet\n", "---\n", "{}", "require:\nrules:\nfetch: {allowedHosts: }\n"} {
		c := parse(t, text)
		c.positions = nil
		assert.Equal(t, &Config{file: "c.yaml"}, c, text)
	}
	assert.NotNil(t, parse(t, "fetch: {allowedHosts: []}").AllowedHosts)
}

func TestValuesAreReadAsWritten(t *testing.T) {
	c := parse(t, `
versions: {kubernetes: 1.30}
substitute: {A: true, B: 010, C: off, D: }
rules: {pod-security: false}
roots: [./clusters/prod/, 'apps\web']
`)
	assert.Equal(t, 30, c.Versions.Kubernetes.Minor)
	assert.Equal(t, map[string]string{"A": "true", "B": "010", "C": "off", "D": ""}, c.Substitute)
	assert.Equal(t, map[string]model.Severity{"pod-security": model.Off}, c.Rules)
	assert.Equal(t, []string{"clusters/prod", "apps/web"}, c.Roots)
}

func TestAnchors(t *testing.T) {
	c := parse(t, `require:
- &first
  kind: Namespace
  labels: &keys {team: a}
- kind: Pod
  <<: *first
  annotations: *keys
- {<<: *first, severity: off}
`)
	require.Len(t, c.Policy.Require, 2)
	assert.Equal(t, "Pod", c.Policy.Require[1].Kind)
	assert.Equal(t, []model.RequiredKey{
		{Section: model.Annotations, Key: "team", Values: []string{"a"}, At: at(4, 18, 22)},
		{Section: model.Labels, Key: "team", Values: []string{"a"}, At: at(4, 18, 22)},
	}, c.Policy.Require[1].Keys)
}

func TestFaults(t *testing.T) {
	for text, want := range map[string]string{
		"version: 1\nrequires: []":                                   `c.yaml:2: unknown key "requires" in the configuration; did you mean "require"?`,
		"require:\n- kind: Pod\n  lables: {a: b}":                    `c.yaml:3: unknown key "lables" in require[0]; did you mean "labels"?`,
		"flux: {colour: red}":                                        `unknown key "colour" in flux; use one of defaultServiceAccount`,
		"rules:\n  namespace-prune: off":                             `c.yaml:2: unknown rule "namespace-prune"; did you mean "namespace-prune-risk"?`,
		"rules:\n  pod-security: warn":                               `c.yaml:2: rules.pod-security cannot be "warn"; did you mean "warning"?`,
		"podSecurity: {enforce: Restricted}":                         `did you mean "restricted"?`,
		"argocd: {impersonation: ture}":                              `did you mean "true"?`,
		"version: 2":                                                 `reads version 1`,
		"versions: {flux: latest}":                                   `versions.flux cannot be "latest"; write a version such as "2.9"`,
		"roots: clusters/prod":                                       `roots must be a list; write ["clusters/prod"]`,
		"roots: [../other]":                                          `../other is outside the repository`,
		"roots: ['']":                                                `roots[0] is empty`,
		"roots: [[a]]":                                               `roots[0] must be a single value`,
		"roots: []\n\nroots: []":                                     `c.yaml:3: "roots" is already set on line 1`,
		"\n- a":                                                      `c.yaml:2: the configuration must be a map`,
		"require: [{labels: {a: b}}]":                                `require[0] lacks "kind"`,
		"require: [{kind: Pod}]":                                     `require[0] requires nothing`,
		"require: [{kind: pods, labels: {a: b}}]":                    `did you mean "Pod"?`,
		"require: [{kind: Namesapce, labels: {a: b}}]":               `did you mean "Namespace"?`,
		"require: [{kind: v1/Thing, labels: {a: b}}]":                `is not a kind`,
		"require: [{kind: Pod, labels: [a]}]":                        `require[0].labels must be a map`,
		"require: [{kind: Pod, labels: {a b: c}}]":                   `no object can have the label "a b"`,
		"require:\n- kind: Pod\n  labels:\n    a:":                   `c.yaml:4: label a has no value; write "*"`,
		"require:\n- kind: Pod\n  labels:\n    a: *\n":               `c.yaml:4: `,
		"require:\n- kind: Pod\n  names:\n  - *-web\n":               `put quotes around`,
		"require:\n- kind: Pod\n  names:\n  - !sandbox\n":            `c.yaml:4: YAML reads !sandbox as a tag; write "!sandbox"`,
		"clusters: [{name: a}, {name: a}]":                           `the cluster a is listed twice`,
		"sources: [{url: 'https://example.com/a'}]":                  `sources[0] lacks "path"`,
		"require: [{kind: Pod, labels: {a: []}}]":                    `require[0].labels.a lists no value`,
		"require: [{kind: Pod, labels: {a: [[b]]}}]":                 `must be a single value`,
		"require: [{kind: Job, apiGroup: batch/v1, labels: {a: b}}]": `takes no version; write "batch"`,
		"require: [{kind: Pod, apiGroup: v1, labels: {a: b}}]":       `write "" for the core group`,
		"require: [{kind: Pod, paths: ['a/[b'], labels: {a: b}}]":    `is not a pattern`,
		"require: [{kind: Pod, paths: [../a], labels: {a: b}}]":      `is outside the repository`,
		"repoURLs: [gitops]":                                         `is not a URL`,
		"substitute: {my-domain: a}":                                 `no variable named "my-domain"`,
		"ignore: ['docs/[a']":                                        `is not a pattern`,
		"fetch: {allowedHosts: ['https://ghcr.io']}":                 `must be a host alone`,
		"version: 1\n---\nroots: []":                                 `c.yaml:3: a second document`,
		"flux: &a {<<: *a}":                                          `c.yaml`,
	} {
		_, err := Parse("c.yaml", []byte(text), ruleNames)
		if assert.ErrorContains(t, err, want, text) {
			assert.NotContains(t, err.Error(), "\n", "one fault gives one message")
		}
	}
}

func TestAllFaultsAreShown(t *testing.T) {
	_, err := Parse("c.yaml", []byte("root: []\nversion: 3\n"), nil)
	assert.Regexp(t, `^c.yaml:1: .*\nc.yaml:2: .*$`, err.Error())
}

func TestAnUnusableSourceIsNoticedAndStopsNothing(t *testing.T) {
	for text, want := range map[string]string{
		"sources: [{url: 'https://example.com/*', path: a}]":                  `can match no source`,
		"sources: [{url: 'https://example.com/a?ref=v1', path: a}]":           `can match no source`,
		"sources: [{url: 's3://bucket/a', path: a}]":                          `can match no source`,
		"sources: [{url: ../charts, path: a}]":                                `is a path`,
		"sources: [{url: 'https://example.com/a//base', path: a}]":            `names a directory of a repository`,
		"sources: [{url: 'git@x:a', path: a}, {url: 'git@x:A.git', path: b}]": `is listed twice`,
	} {
		notices := parse(t, text).Notices
		require.Len(t, notices, 1, text)
		assert.Regexp(t, "^c.yaml:1: .*"+want, notices[0])
	}
}

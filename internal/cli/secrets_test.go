package cli

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/report"
	"github.com/synclint/synclint/internal/testrepo"
)

// secretShapes are what people put into Secrets. Each surrounds a random token.
var secretShapes = []string{"%s", "*%s", "&%s", "!%s x", "%s: a: b", "{{ %s }}", `a"b'%s`, "a,%s=b", "%s\xe9", "first line\n%s"}

// secretRoutes are the ways in which a value reaches a Secret, and leaves it
// again. In each, RAW stands for the value as it is, QUOTED for it as a YAML
// string, and NAME for a name of its own.
var secretRoutes = map[string]string{
	"unquoted": `
-- NAME/secret.yaml --
apiVersion: v1
kind: Secret
metadata: {name: NAME, namespace: default, labels: {a: not valid}}
stringData:
  password: RAW
`,
	"not-base64": `
-- NAME/secret.yaml --
{apiVersion: v1, kind: Secret, metadata: {name: NAME, namespace: default}, data: {password: QUOTED}}
`,
	"literal": `
-- NAME/kustomization.yaml --
namespace: default
secretGenerator:
  - name: NAME
    literals:
      - password=RAW
`,
	"same-name": `
-- NAME/kustomization.yaml --
namespace: default
resources: [secrets.yaml]
-- NAME/secrets.yaml --
{apiVersion: v1, kind: Secret, metadata: {name: NAME, namespace: a}, stringData: {password: QUOTED}}
---
{apiVersion: v1, kind: Secret, metadata: {name: NAME, namespace: b}, stringData: {password: QUOTED}}
`,
	"env-file": `
-- NAME/kustomization.yaml --
namespace: default
secretGenerator: [{name: NAME, envs: [db.txt]}]
-- NAME/db.txt --
PASSWORD=RAW
`,
	"json-patch": `
-- NAME/kustomization.yaml --
resources: [secret.yaml]
patches:
  - target: {kind: Secret}
    patch: |
      - {op: replace, path: /stringData/absent/password, value: QUOTED}
-- NAME/secret.yaml --
{apiVersion: v1, kind: Secret, metadata: {name: NAME, namespace: default}}
`,
	"replacement": `
-- NAME/kustomization.yaml --
resources: [objects.yaml]
replacements:
  - source: {kind: Secret, fieldPath: stringData.password}
    targets: [{select: {kind: ConfigMap}, fieldPaths: [data.copy, metadata.labels.copy], options: {create: true}}]
  - source: {kind: Secret, fieldPath: stringData.url, options: {delimiter: "@", index: 0}}
    targets: [{select: {kind: ConfigMap}, fieldPaths: [data.part], options: {create: true}}]
-- NAME/objects.yaml --
apiVersion: v1
kind: Secret
metadata:
  name: NAME
  namespace: default
  annotations: {config.kubernetes.io/local-config: "true"}
stringData:
  password: QUOTED
  url: TOKENx@db.example.com
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: NAME, namespace: default}}
`,
	"generated-and-copied": `
-- NAME/kustomization.yaml --
namespace: default
resources: [map.yaml]
secretGenerator: [{name: NAME, files: [password]}]
transformers: [copy.yaml]
-- NAME/password --
RAW
-- NAME/copy.yaml --
apiVersion: builtin
kind: ReplacementTransformer
metadata: {name: copy}
replacements:
  - source: {kind: Secret, fieldPath: data.password}
    targets: [{select: {kind: ConfigMap}, fieldPaths: [data.copy], options: {create: true}}]
-- NAME/map.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: NAME}}
`,
	"flux-patch": `
-- NAME/sync.yaml --
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: NAME-inner, namespace: flux-system}
spec:
  interval: 10m
  prune: true
  path: inner/NAME
  sourceRef: {kind: GitRepository, name: flux-system}
  patches:
    - target: {kind: Secret}
      patch: |
        - {op: add, path: /stringData, value: {password: QUOTED}}
-- inner/NAME/secret.yaml --
{apiVersion: v1, kind: Secret, metadata: {name: NAME, namespace: default}}
`,
	"variable": `
-- NAME/sync.yaml --
{apiVersion: v1, kind: Secret, metadata: {name: NAME, namespace: flux-system}, stringData: {PW: QUOTED}}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: NAME-inner, namespace: flux-system}
spec:
  interval: 10m
  prune: true
  path: inner/NAME
  sourceRef: {kind: GitRepository, name: flux-system}
  postBuild: {substituteFrom: [{kind: Secret, name: NAME}]}
-- inner/NAME/objects.yaml --
apiVersion: v1
kind: ConfigMap
metadata:
  name: NAME
  namespace: default
  labels:
    copy: ${PW} is no label
data:
  upper: ${PW^^}
  cut: ${PW:1}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: NAME, namespace: flux-system}
spec:
  interval: 10m
  chart: {spec: {chart: charts/encodes, sourceRef: {kind: GitRepository, name: flux-system}}}
  values:
    password: ${PW}
`,
	"values-file": `
-- NAME/kustomization.yaml --
namespace: flux-system
resources: [release.yaml]
secretGenerator: [{name: NAME, files: [values.yaml], options: {disableNameSuffixHash: true}}]
-- NAME/values.yaml --
password: RAW
-- NAME/release.yaml --
` + releaseOf("encodes", ""),
	"encoded":           secretAndRelease("encodes"),
	"failing":           secretAndRelease("fails"),
	"template":          secretAndRelease("evaluates"),
	"unquoted-by-chart": secretAndRelease("prints"),
}

func releaseOf(chart, reference string) string {
	return `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: NAME, namespace: flux-system}
spec:
  interval: 10m
  chart: {spec: {chart: charts/` + chart + `, sourceRef: {kind: GitRepository, name: flux-system}}}
  valuesFrom: [{kind: Secret, name: NAME` + reference + `}]
`
}

func secretAndRelease(chart string) string {
	return `
-- NAME/release.yaml --
{apiVersion: v1, kind: Secret, metadata: {name: NAME, namespace: flux-system}, stringData: {password: QUOTED}}
---
` + releaseOf(chart, ", valuesKey: password, targetPath: password, literal: true")
}

var secretCharts = `
-- clusters/prod/flux-system/gotk-sync.yaml --
` + fluxBootstrap("./clusters/prod") + `
-- charts/encodes/Chart.yaml --
{apiVersion: v2, name: encodes, version: 1.0.0}
-- charts/encodes/templates/map.yaml --
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-chart
  labels:
    encoded: {{ printf "user:%s" .Values.password | b64enc | printf "%s!" | quote }}
data:
  upper: {{ .Values.password | upper | quote }}
  cut: {{ .Values.password | trunc -10 | quote }}
  hex: {{ printf "%x" .Values.password | quote }}
  url: {{ urlquery .Values.password | quote }}
  json: {{ toJson .Values | b64enc }}
  yaml: {{ toYaml .Values | quote }}
  piece: {{ splitList "," .Values.password | last | quote }}
-- charts/fails/Chart.yaml --
{apiVersion: v2, name: fails, version: 1.0.0}
-- charts/fails/templates/check.yaml --
{{ fail (printf "%s is too weak" (b64enc .Values.password)) }}
-- charts/evaluates/Chart.yaml --
{apiVersion: v2, name: evaluates, version: 1.0.0}
-- charts/evaluates/templates/check.yaml --
{{ tpl (print .Values.password "{{ end }}") . }}
-- charts/prints/Chart.yaml --
{apiVersion: v2, name: prints, version: 1.0.0}
-- charts/prints/templates/secret.yaml --
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}-chart
stringData:
  password: {{ .Values.password }}
`

const secretKustomization = `
-- clusters/prod/NAME.yaml --
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: NAME, namespace: flux-system}
spec: {interval: 10m, prune: true, path: NAME, sourceRef: {kind: GitRepository, name: flux-system}}
`

// plantSecrets returns a repository with a value of each shape on each route. It
// adds the values' tokens to tokens, each with the name of its delivery.
func plantSecrets(rng *rand.Rand, tokens map[string]string) testrepo.Files {
	const alphabet = "abcdefghijkmnpqrstuvwxyzABCDEFGHJKLMNPQRSTUVWXYZ"
	files := testrepo.Parse(secretCharts)
	for _, route := range slices.Sorted(maps.Keys(secretRoutes)) {
		for i, shape := range secretShapes {
			token := make([]byte, 16)
			for k := range token {
				token[k] = alphabet[rng.IntN(len(alphabet))]
			}
			name := route + "-" + strconv.Itoa(i)
			tokens[string(token)] = name
			value := fmt.Sprintf(shape, token)
			fill := strings.NewReplacer("NAME", name, "RAW", value, "QUOTED", strconv.Quote(value), "TOKEN", string(token))
			maps.Copy(files, testrepo.Parse(fill.Replace(secretKustomization+secretRoutes[route])))
		}
	}
	return files
}

// traces returns texts of which one shows wherever a token does, in any common encoding.
func traces(token string) []string {
	const length = 6
	var found []string
	// Base64 spells a text in three ways, by its offset.
	for offset := range 3 {
		found = append(found, base64.StdEncoding.EncodeToString([]byte(token[4+offset:][:length])))
	}
	part := token[len(token)-8:]
	asNumbers := strings.Trim(fmt.Sprintf("%d", []byte(part)), "[]")
	return append(found, part, strings.ToUpper(part), hex.EncodeToString([]byte(part)), asNumbers)
}

func TestNoSecretValueIsPrintedOrCached(t *testing.T) {
	t.Parallel()
	rng := rand.New(rand.NewPCG(11, 0))
	tokens := map[string]string{}
	repo := testrepo.New(t, plantSecrets(rng, tokens))
	repo.Commit("plant secrets")
	repo.Write(plantSecrets(rng, tokens))

	assertNoTrace := func(where, text string) {
		for token, name := range tokens {
			for _, trace := range traces(token) {
				if i := strings.Index(text, trace); i >= 0 {
					t.Errorf("%s shows the value of %s: %q", where, name, text[max(0, i-120):i+len(trace)])
				}
			}
		}
	}
	commands := [][]string{{"render"}, {"roots"}, {"lint", "--base", "HEAD", "--format", "json"}}
	for _, format := range report.Formats {
		commands = append(commands, []string{"lint", "--format", string(format)})
	}
	for _, format := range []string{"text", "markdown", "json"} {
		commands = append(commands, []string{"diff", "--base", "HEAD", "--format", format})
	}
	cache := t.TempDir()
	for _, command := range commands {
		out := run(t, append(command, repo.Dir, "--cache-dir", cache)...)
		require.Less(t, out.status, 2, "%v: %s", command, out.stderr)
		assert.Contains(t, out.stdout, "encoded-0", command)
		assertNoTrace(strings.Join(command, " "), out.stdout+out.stderr)
	}
	stored := filesUnder(t, cache)
	assert.NotEmpty(t, stored)
	assertNoTrace("the cache", strings.Join(slices.Collect(maps.Values(stored)), "\n"))
}

func TestAnEnvFileInLatin1FailsWithoutShowingItsValue(t *testing.T) {
	t.Parallel()
	repo := testrepo.New(t, testrepo.Files{
		"root/shop.yaml": `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop, namespace: argocd}
spec:
  project: default
  source: {repoURL: "https://github.com/acme/gitops.git", targetRevision: main, path: shop}
  destination: {server: "https://kubernetes.default.svc", namespace: default}
`,
		"shop/kustomization.yaml": "secretGenerator: [{name: db, envs: [db.env]}]\n",
		"shop/db.env":             "PW=Pw9xZq7L\xe9\n",
	})
	for _, format := range report.Formats {
		out := run(t, "lint", repo.Dir, "--format", string(format))
		assert.Equal(t, 1, out.status, format)
		assert.NotContains(t, out.stdout+out.stderr, "Pw9xZq7L", format)
		assert.NotContains(t, out.stdout+out.stderr, "119 57 120", format)
	}
}

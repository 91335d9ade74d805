package cli

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/explain"
	"github.com/synclint/synclint/internal/testrepo"
	"github.com/synclint/synclint/rules"
)

const explained = `
-- .synclint.yaml --
version: 1
require:
  - kind: Namespace
    labels: {team: "*"}
-- apps/shop.yaml --
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop, namespace: argocd}
spec:
  project: default
  source: {repoURL: "https://github.com/acme/gitops.git", path: shop}
  destination: {name: in-cluster, namespace: shop}
  syncPolicy:
    syncOptions: [CreateNamespace=true]
    managedNamespaceMetadata:
      labels:
        istio-injection: disabled
-- shop/mesh.yaml --
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: mesh}
spec:
  rules:
    - name: mesh
      match: {any: [{resources: {kinds: [Namespace]}}]}
      mutate:
        patchStrategicMerge:
          metadata:
            labels: {istio-injection: enabled}
-- shop/web.yaml --
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  annotations: {linkerd.io/inject: enabled}
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers: [{name: web, image: example.com/web:1}]
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  selector: {app: web}
---
apiVersion: v1
kind: Secret
metadata:
  name: login
  annotations: {kubectl.kubernetes.io/last-applied-configuration: hunter2}
`

func TestExplainNamespace(t *testing.T) {
	out := run(t, "explain", "ns/shop", testrepo.New(t, testrepo.Parse(explained)).Dir)
	require.Equal(t, exitPassed, out.status, out.stderr)
	assert.Equal(t, `Namespace shop, in cluster in-cluster
  made by    Application shop, with managedNamespaceMetadata (apps/shop.yaml:9)

  label istio-injection=enabled
    set by     ClusterPolicy mesh (shop/mesh.yaml:11)
    overrides  "disabled" from Application shop (apps/shop.yaml:12)
    read by    Istio, for membership of the Istio mesh

  label kubernetes.io/metadata.name=shop
    set by     the API server

  label team (absent)
    needed by  the configuration: not met (.synclint.yaml:4)
    error      Namespace shop will lack the label team, which the configuration
               requires [namespace-metadata] (apps/shop.yaml:11)
    help       add it under spec.syncPolicy.managedNamespaceMetadata.labels
`, out.stdout)
}

func TestExplainWorkloadCoversItsPods(t *testing.T) {
	out := run(t, "explain", "Deployments/shop/web", testrepo.New(t, testrepo.Parse(explained)).Dir, "--format", "json")
	var got []explain.Explanation
	require.NoError(t, json.Unmarshal([]byte(out.stdout), &got), out.stderr)
	require.Len(t, got, 2)
	assert.Equal(t, "Deployment shop/web", got[0].Subject)
	assert.Contains(t, got[0].Keys[0].Facts[1].Text, "[misplaced-metadata]")
	assert.Equal(t, "pods of Deployment shop/web", got[1].Subject)
	assert.Contains(t, got[1].Keys[0].Facts, explain.Fact{Relation: "read by", Text: "a selector of Service shop/web", File: "shop/web.yaml", Line: 19})
}

func TestExplainHidesASecretsAnnotations(t *testing.T) {
	out := run(t, "explain", "secret/login", testrepo.New(t, testrepo.Parse(explained)).Dir)
	assert.Contains(t, out.stdout, "last-applied-configuration=<secret>")
	assert.NotContains(t, out.stdout, "hunter2")
}

func TestExplainSaysWhatThereIs(t *testing.T) {
	dir := testrepo.New(t, testrepo.Parse(explained)).Dir
	for target, want := range map[string]string{
		"deployment/wiki/web": "there is shop/web",
		"widget/web":          "no widget is rendered",
		"a/b/c/d":             "KIND/NAMESPACE/NAME",
		"prune":               "namespace-prune-loop",
		"nonsense":            "synclint rules",
	} {
		out := run(t, "explain", target, dir)
		assert.Equal(t, exitCannotRun, out.status, target)
		assert.Contains(t, out.stderr, want)
	}
}

func TestEveryRuleIsListedAndExplained(t *testing.T) {
	var listed []ruleEntry
	require.NoError(t, json.Unmarshal([]byte(run(t, "rules", "--format", "json").stdout), &listed))
	table := run(t, "rules").stdout
	for i, rule := range rules.All() {
		assert.Contains(t, table, rule.Name+"  ")
		assert.Regexp(t, `^[^#]+\.$`, listed[i].Summary)
		assert.Equal(t, rule.Doc, run(t, "explain", rule.Name).stdout)
	}
}

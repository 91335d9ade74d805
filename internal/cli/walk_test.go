package cli

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/testrepo"
)

func fluxKustomization(name, path, extra string) string {
	return fmt.Sprintf(`apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: %q, namespace: flux-system}
spec: {interval: 10m, prune: true, path: %s, sourceRef: {kind: GitRepository, name: flux-system}, %s}
`, name, path, extra)
}

func TestAWalkThatWouldNeverEndIsUnverified(t *testing.T) {
	t.Parallel()
	for reason, files := range map[string]testrepo.Files{
		"nested 32 deep": {
			"cluster/first.yaml": fluxKustomization("x", "next", "postBuild: {substitute: {NAME: x}}"),
			"next/next.yaml":     fluxKustomization("${NAME}x", "next", `postBuild: {substitute: {NAME: "${NAME}x"}}`),
		},
		"still changes after the limit": {
			"cluster/first.yaml": fluxKustomization("grows", "grows", "postBuild: {substituteFrom: [{kind: ConfigMap, name: vars, optional: true}]}"),
			"grows/vars.yaml":    `{apiVersion: v1, kind: ConfigMap, metadata: {name: vars, namespace: flux-system}, data: {A: "${A}x"}}`,
		},
	} {
		files["cluster/flux-system/gotk-sync.yaml"] = ""
		r, _ := lintJSON(t, testrepo.New(t, files).Dir)
		assert.Empty(t, r.Findings)
		require.Len(t, r.Unverified, 1)
		assert.Contains(t, r.Unverified[0].Reason, reason)
	}
}

// However a large directory is built, it must come to the same as one build by Kustomize.
func TestALargeKustomizationKeepsItsCrossReferences(t *testing.T) {
	t.Parallel()
	files := testrepo.Files{
		"cluster/flux-system/gotk-sync.yaml": "",
		"cluster/large.yaml":                 fluxKustomization("large", "large", "targetNamespace: default"),
		"large/sub/kustomization.yaml":       "configMapGenerator: [{name: generated, literals: [a=b]}]\n",
		"large/pod.yaml":                     "{apiVersion: v1, kind: Pod, metadata: {name: user}, spec: {volumes: [{name: v, configMap: {name: generated}}]}}\n",
		"large/account.yaml":                 "{apiVersion: v1, kind: ServiceAccount, metadata: {name: robot, namespace: old}}\n",
		"large/z-binding.yaml": `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: robot, namespace: old},
  subjects: [{kind: ServiceAccount, name: robot, namespace: old}], roleRef: {kind: ClusterRole, name: view}}`,
	}
	for i := range 100 {
		files[fmt.Sprintf("large/map-%03d.yaml", i)] = fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: map-%d}}\n", i)
	}
	repo := testrepo.New(t, files)
	out := run(t, "render", repo.Dir)
	assert.Regexp(t, `configMap:\n +name: generated-\w{10}\n`, out.stdout)
	assert.NotContains(t, out.stdout, "namespace: old")
	assert.Contains(t, out.stdout, "name: map-99\n  namespace: default\n")

	repo.Write(testrepo.Files{"large/copy.yaml": files["large/map-000.yaml"]})
	r, _ := lintJSON(t, repo.Dir)
	require.Len(t, r.Findings, 1)
	assert.Contains(t, r.Findings[0].Message, "ConfigMap map-0 is in the build twice")
	assert.Equal(t, "large/map-000.yaml", r.Findings[0].File)
	assert.Contains(t, r.Findings[0].Help, "large/copy.yaml:1")
}

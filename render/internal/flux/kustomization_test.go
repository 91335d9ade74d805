package flux_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/testrepo"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render"
)

func TestMain(m *testing.M) { testrepo.Main(m, nil) }

const bootstrap = `apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: flux-system, namespace: flux-system}
spec: {url: "https://github.com/acme/gitops.git"}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: flux-system, namespace: flux-system}
spec: {path: ./cluster, sourceRef: {kind: GitRepository, name: flux-system}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: first, namespace: flux-system}
data: {A: first, B: first, C: first}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: second, namespace: flux-system}
data: {A: second, B: second, EMPTY: ""}
---
apiVersion: v1
kind: Secret
metadata: {name: third, namespace: flux-system}
stringData: {PASSWORD: Tr0ub4dor-and-more}
`

// reconcile renders a Kustomization of the directory web, with more fields in its spec.
func reconcile(t *testing.T, fluxVersion, spec string, files testrepo.Files) *model.Delivery {
	t.Helper()
	for _, d := range renderAll(t, fluxVersion, spec, files).Clusters[0].Deliveries {
		if d.Name == "web" {
			return d
		}
	}
	require.FailNow(t, "Kustomization web was not reached")
	return nil
}

func renderAll(t *testing.T, fluxVersion, spec string, files testrepo.Files) *render.Result {
	t.Helper()
	files["cluster/flux-system/gotk-sync.yaml"] = bootstrap
	files["cluster/web.yaml"] = `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: web, namespace: flux-system}
spec: {path: ./web, sourceRef: {kind: GitRepository, name: flux-system}, ` + spec + "}\n"
	repo := render.Repository{Tree: tree.FromMap(files), URLs: []string{testrepo.Origin}}
	if version, ok := model.ParseVersion(fluxVersion); ok {
		repo.Flux = version
	}

	renderer := render.New(render.Options{Workers: 1})
	defer renderer.Close()
	result, err := renderer.Render(t.Context(), repo)
	require.NoError(t, err)
	return result
}

func TestImagesAreMergedFieldByField(t *testing.T) {
	for _, tc := range []struct{ flux, override, want string }{
		{"2.9", "newName: other", "other:2"},
		{"2.9", "newTag: '3'", "mirror/web:3"},
		{"2.9", "digest: 'sha256:ab'", "mirror/web@sha256:ab"},
		{"2.8", "newName: other", "other:1"},
		{"2.8", "newTag: '3'", "web:3"},
	} {
		d := reconcile(t, tc.flux, "images: [{name: web, "+tc.override+"}]", testrepo.Files{
			"web/kustomization.yaml": "resources: [pod.yaml]\nimages: [{name: web, newName: mirror/web, newTag: '2'}]\n",
			"web/pod.yaml":           "apiVersion: v1\nkind: Pod\nmetadata: {name: web, namespace: default}\nspec: {containers: [{name: web, image: 'web:1'}]}\n",
		})
		require.Len(t, d.Objects, 1)
		assert.Contains(t, string(d.Objects[0].JSON), fmt.Sprintf(`"image":%q`, tc.want), "%+v", tc)
	}
}

func TestOnlyAnObjectThatIsAppliedNeedsANamespace(t *testing.T) {
	for metadata, failures := range map[string]int{
		"": 1,
		"annotations: {kustomize.toolkit.fluxcd.io/ssa: Ignore}":         0,
		"labels: {kustomize.toolkit.fluxcd.io/ssa: ignore}":              0,
		"annotations: {kustomize.toolkit.fluxcd.io/reconcile: disabled}": 0,
		"annotations: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}":   1,
	} {
		d := reconcile(t, "2.9", "", testrepo.Files{"web/map.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: map, " + metadata + "}\n"})
		assert.Len(t, d.Failures, failures, metadata)
	}
}

func TestSubstitution(t *testing.T) {
	const postBuild = "postBuild: {substitute: {A: inline}, substituteFrom: [{kind: ConfigMap, name: first}, {kind: ConfigMap, name: second}]}"
	for _, tc := range []struct {
		flux, spec, written, want string
		fails                     bool
	}{
		{"2.9", postBuild, "${A} ${B} ${C}", "inline second first", false},
		{"2.9", postBuild, "${EMPTY:=x} ${NONE:=y}", "x y", false},
		{"2.9", postBuild, "$A $${A}", "$A ${A}", false},
		{"2.9", "", "${A}", "${A}", false},
		{"2.9", "postBuild: {}", "${A:=x}", "${A:=x}", false},
		{"2.9", "postBuild: {substituteStrategy: Always}", "${A:=x}", "x", false},
		{"2.8", postBuild, "a${NONE}", "a", false},
		{"2.9", postBuild, "a${NONE}", "a", true},
	} {
		d := reconcile(t, tc.flux, tc.spec, testrepo.Files{
			"web/map.yaml": fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: map, namespace: default}\ndata: {key: %q}\n", tc.written),
		})
		require.Len(t, d.Objects, 1, "%+v", tc)
		assert.Equal(t, tc.want, d.Objects[0].Data()["key"], "%+v", tc)
		assert.Equal(t, tc.fails, len(d.Failures) > 0, "%+v", tc)
	}
}

func TestWhatIsDerivedFromASecretIsConcealed(t *testing.T) {
	for expression, derived := range map[string]string{
		"${PASSWORD:0:9}":             "Tr0ub4dor",
		"${PASSWORD^^}":               "TR0UB4DOR-AND-MORE",
		"${NONE:=${PASSWORD/and/or}}": "Tr0ub4dor-or-more",
	} {
		result := renderAll(t, "2.9", "postBuild: {substituteFrom: [{kind: Secret, name: third}]}", testrepo.Files{
			"web/map.yaml": fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: map, namespace: default}\ndata: {key: %q}\n", expression),
		})
		assert.NotContains(t, result.Show(derived), derived, expression)
	}
}

func TestEachUndefinedVariableFailsUnlessFluxIsKnownToBeOlder(t *testing.T) {
	text := ""
	for _, name := range []string{"p", "q", "r", "s"} {
		text += fmt.Sprintf("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: %[1]s, namespace: default}\ndata: {key: 'a${%[1]s}'}\n", name)
	}
	for version, failures := range map[string]int{"2.9": 4, "": 4, "2.8": 0} {
		d := reconcile(t, version, "postBuild: {substitute: {A: b}}", testrepo.Files{"web/maps.yaml": text})
		assert.Len(t, d.Failures, failures, version)
	}
}

package render_test

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/testrepo"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render"
)

// renderChart returns an Application's delivery of the chart in the directory shop.
func renderChart(t *testing.T, chart testrepo.Files) *model.Delivery {
	t.Helper()
	files := testrepo.Parse(`
-- apps/shop.yaml --
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop, namespace: argocd}
spec:
  project: default
  destination: {name: in-cluster, namespace: default}
  source: {repoURL: "` + testrepo.Origin + `", path: shop}
-- shop/Chart.yaml --
{apiVersion: v2, name: shop, version: 1.0.0}
`)
	maps.Copy(files, chart)
	renderer := render.New(render.Options{Workers: 1})
	defer renderer.Close()
	result, err := renderer.Render(t.Context(), render.Repository{Tree: tree.FromMap(files), URLs: []string{testrepo.Origin}})
	require.NoError(t, err)
	deliveries := result.Clusters[0].Deliveries
	return deliveries[len(deliveries)-1]
}

func TestARandomValueIsUnknownInEveryTemplateThatItReaches(t *testing.T) {
	for store, want := range map[string]string{
		`{{ $_ := randAlpha 8 }}`:                                              "fixed",
		`{{ $_ := set .Values "id" (randAlpha 8) }}`:                           model.Varying,
		`{{ $_ := merge .Values (dict "id" (randAlpha 8)) }}`:                  model.Varying,
		`{{ $_ := mustMergeOverwrite .Values (dict "id" (randAlpha 8)) }}`:     model.Varying,
		`{{ if eq (randInt 0 2) 1 }}{{ $_ := set .Values "id" "x" }}{{ end }}`: model.Varying,
	} {
		// Helm runs the templates of a directory in reverse order.
		d := renderChart(t, testrepo.Files{
			"shop/templates/z.yaml": store,
			"shop/templates/a.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: map\n  labels:\n    id: {{ .Values.id | default \"fixed\" }}\n",
		})
		require.Len(t, d.Objects, 1, store)
		assert.Equal(t, want, d.Objects[0].Label("id"), store)
	}
}

func TestAValueThatOneTemplateSetsStaysKnownBesideARandomOne(t *testing.T) {
	d := renderChart(t, testrepo.Files{
		"shop/templates/z.yaml": `{{ $_ := set .Values "team" "shop" }}`,
		"shop/templates/a.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: map\n  labels:\n    id: {{ randAlpha 8 }}\n    team: {{ .Values.team }}\n",
	})
	require.Len(t, d.Objects, 1)
	assert.Equal(t, map[string]string{"id": model.Varying, "team": "shop"}, d.Objects[0].Labels.Strings())
}

func definitionOf(plural string) string {
	return "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata:\n  name: " + plural + ".example.com\n"
}

func TestAReleaseInstallsTheCRDsOfItsEnabledCharts(t *testing.T) {
	d := renderChart(t, testrepo.Files{
		"shop/Chart.yaml": `apiVersion: v2
name: shop
version: 1.0.0
dependencies:
  - {name: db, version: 1.0.0, alias: store}
  - {name: queue, version: 1.0.0, condition: queue.enabled}
`,
		"shop/values.yaml":                 "queue: {enabled: false}\n",
		"shop/crds/README.md":              "Helm reads only manifests here.\n",
		"shop/crds/two.yaml":               "\ufeff" + definitionOf("carts") + "---\n# nothing\n---\n" + definitionOf("tills"),
		"shop/charts/db/Chart.yaml":        "{apiVersion: v2, name: db, version: 1.0.0}\n",
		"shop/charts/db/crds/v1/one.yml":   definitionOf("tables"),
		"shop/charts/queue/Chart.yaml":     "{apiVersion: v2, name: queue, version: 1.0.0}\n",
		"shop/charts/queue/crds/one.yaml":  definitionOf("topics"),
		"shop/charts/queue/crds/flaw.yaml": "a: [\n",
	})
	assert.Empty(t, d.Failures)
	files := map[string]string{}
	for _, o := range d.Objects {
		assert.Equal(t, model.ChartCRD, o.Stage)
		files[o.Name] = o.At().Locate().File
	}
	assert.Equal(t, map[string]string{
		"carts.example.com":  "shop/crds/two.yaml",
		"tills.example.com":  "shop/crds/two.yaml",
		"tables.example.com": "shop/charts/db/crds/v1/one.yml",
	}, files)
}

func TestAFaultInAChartsCRDFailsTheRelease(t *testing.T) {
	d := renderChart(t, testrepo.Files{"shop/crds/carts.yaml": definitionOf("carts") + "spec: a: b\n"})
	assert.Empty(t, d.Objects)
	require.Len(t, d.Failures, 1)
	at := d.Failures[0].At.Locate()
	assert.Equal(t, "shop/crds/carts.yaml", at.File)
	assert.Equal(t, 5, at.Line)
}

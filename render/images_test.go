package render_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render"
)

func TestAnImageIsTracedToTheEntryThatSetsIt(t *testing.T) {
	const overlay, base = "prod/kustomization.yaml", "base/pod.yaml"
	renderer := render.New(render.Options{Workers: 1})
	defer renderer.Close()
	for entry, want := range map[string]string{
		"{name: web, newTag: '2'}":                     overlay,
		"{name: web, newName: mirror/web}":             overlay,
		"{name: web, newTag: '2', digest: 'sha256:a'}": overlay,
		"{name: web}":                base,
		"{name: we, newTag: '1'}":    base,
		"{name: other, newName: we}": base,
	} {
		result, err := renderer.Render(t.Context(), render.Repository{Tree: tree.FromMap(map[string]string{
			overlay:                   "resources: [../base]\nimages: [" + entry + "]\n",
			"base/kustomization.yaml": "resources: [pod.yaml]\n",
			base:                      "apiVersion: v1\nkind: Pod\nmetadata: {name: web, namespace: default}\nspec: {containers: [{name: web, image: 'web:1'}]}\n",
		})})
		require.NoError(t, err)
		pod := result.Clusters[0].Deliveries[0].Objects[0]
		assert.Equal(t, want, pod.At("spec", "containers", model.Index(0), "image").Locate().File, entry)
	}
}

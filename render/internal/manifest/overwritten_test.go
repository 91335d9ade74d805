package manifest

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/origin"
)

func TestAnOverwrittenManifestIsPlacedInTheRevisionThatReadsIt(t *testing.T) {
	const text = "kind: ConfigMap\nmetadata: {name: first}\nkind: ConfigMap\nmetadata: {name: second}\n"
	f := tree.FromMap(map[string]string{"maps.yaml": text}).Entry("maps.yaml")
	f.Source = "maps.yaml"
	shared := &sync.Map{}
	for _, isBase := range []bool{true, false} {
		docs, err := Read(&job.Env{Files: &origin.Files{Base: isBase, Shared: shared}, Shared: shared}, f)
		require.NoError(t, err)
		lost := docs[0].Object.Overwrites
		require.NotNil(t, lost)
		assert.Equal(t, "first", lost.Name)
		assert.Equal(t, 3, lost.NextAt.Locate().Line)
		assert.Equal(t, isBase, lost.NextAt.Locate().Base)
	}
}

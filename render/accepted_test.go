package render_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render"
)

func TestAcceptedObjectsAreKeptOnlyWhereNoSecretCanBeGuessed(t *testing.T) {
	// isChecked runs once on a cache, and reports whether a document had to be checked.
	isChecked := func(cache, commit, secret string) (checked bool) {
		renderer := render.New(render.Options{CacheDir: cache})
		defer renderer.Close()
		renderer.UseHistory(slices.Values([]string{commit}))
		result, err := renderer.Render(t.Context(), render.Repository{Tree: tree.FromMap(nil)})
		require.NoError(t, err)
		result.Secrets.Add(secret)
		result.Accepted.Check(model.SecretKind.Kind, []byte("document"), func() bool {
			checked = true
			return true
		})
		return checked
	}
	cache := t.TempDir()
	assert.True(t, isChecked(cache, "ours", "hunter2"))
	assert.True(t, isChecked(cache, "ours", ""), "a run that handled a Secret's value keeps nothing")
	assert.False(t, isChecked(cache, "ours", ""))
	assert.True(t, isChecked(cache, "theirs", ""), "the set needs the repository's key")
}

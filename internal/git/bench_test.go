package git_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/git"
	"github.com/synclint/synclint/internal/testrepo"
	"github.com/synclint/synclint/internal/tree"
)

// BenchmarkCheckoutAndBase lists a working tree of 5,000 files, and its base
// with one file changed.
func BenchmarkCheckoutAndBase(b *testing.B) {
	files := testrepo.Files{}
	for i := range 5000 {
		files[fmt.Sprintf("apps/%d/%d.yaml", i/5, i)] = fmt.Sprint("number: ", i)
	}
	dir := testrepo.New(b, files)
	base := dir.Commit("base")
	dir.Write(testrepo.Files{"apps/0/0.yaml": "changed"})
	for b.Loop() {
		checkout, err := git.Find(dir.Dir).Open(b.Context(), nil)
		require.NoError(b, err)
		before, err := checkout.Commit(b.Context(), base)
		require.NoError(b, err)
		require.Equal(b, []string{"apps/0/0.yaml"}, tree.Differences(before, checkout.Working))
	}
}

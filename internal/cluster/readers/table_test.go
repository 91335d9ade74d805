package readers

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/cluster"
)

func TestRowsAreCompleteAndDocumented(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/metadata.md")
	require.NoError(t, err)
	seen := map[cluster.Key]bool{}
	for _, row := range table() {
		assert.NotEmpty(t, row.Reader)
		if row.Key == (cluster.Key{}) {
			assert.NotNil(t, row.Evidence, "%s has neither a key nor evidence", row.Reader)
			continue
		}
		assert.False(t, seen[row.Key], "%s is listed twice", row.Key)
		seen[row.Key] = true
		assert.NotZero(t, row.On, row.Key)
		assert.NotEmpty(t, row.Gives, row.Key)
		assert.Contains(t, string(manual), row.Key.Section.Noun()+" `"+row.Key.Name)
	}
}

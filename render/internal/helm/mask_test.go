package helm

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/synclint/synclint/internal/model"
)

func TestMaskDifferences(t *testing.T) {
	for _, tc := range []struct{ first, second, want string }{
		{"name: job-abcx\nn: 1", "name: job-adex\nn: 1", "name: job-?\nn: 1"},
		{`  key: "Ab+/=="`, `  key: "Zq+/=="`, `  key: "?"`},
		{"  - b\n  - a", "  - a\n  - b", "  - a\n  - b"},
		{"xa: 1", "yb: 2", "xa: 1"},
		{"a: 1", "a: 1\nb: 2", "a: 1"},
	} {
		assert.Equal(t, tc.want, strings.ReplaceAll(maskDifferences(tc.first, tc.second), model.Varying, "?"))
	}
}

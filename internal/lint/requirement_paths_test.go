package lint

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/synclint/synclint/internal/config"
	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render"
)

func TestAMisspeltPathOfARequirementIsNoticed(t *testing.T) {
	requirement := model.Requirement{Paths: []string{"teams", "taems/**", "!teams/*/namespace.yaml"}}
	r := &revision{
		config:     &config.Config{Policy: model.Policy{Require: []model.Requirement{requirement, requirement}}},
		repository: render.Repository{Tree: tree.FromMap(map[string]string{"teams/shop/namespace.yaml": ""})},
	}
	assert.Equal(t, []string{"a requirement names the path taems/**, which matches no file"}, r.unmatchedPaths())
}

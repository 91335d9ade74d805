package lint

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/synclint/synclint/internal/model"
)

func TestInputsIncludeWhatOnlyTheBaseRead(t *testing.T) {
	now := &model.Delivery{Inputs: []string{"shop/kept.yaml", "shop/new.yaml"}}
	formerly := &model.Delivery{Inputs: []string{"shop/gone.yaml", "shop/kept.yaml"}}
	assert.Equal(t, []string{"shop/kept.yaml", "shop/new.yaml", "shop/gone.yaml"}, inputsOf(now, formerly))
	assert.Equal(t, now.Inputs, inputsOf(now, nil))
}

package model

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyAnAcceptedDocumentIsSparedItsNextCheck(t *testing.T) {
	isChecked := func(a *Accepted, schema, document string) (checked bool) {
		a.Check(schema, []byte(document), func() bool {
			checked = true
			return document != "faulty"
		})
		return checked
	}
	first := DecodeAccepted(nil)
	assert.True(t, isChecked(first, "v1", "sound"))
	assert.True(t, isChecked(first, "v1", "faulty"))

	second := DecodeAccepted(first.Encode())
	assert.False(t, isChecked(second, "v1", "sound"))
	assert.True(t, isChecked(second, "v1", "faulty"))
	assert.Nil(t, second.Encode(), "there is nothing new to write")
	assert.True(t, isChecked(second, "v2", "sound"))

	third := DecodeAccepted(second.Encode())
	assert.False(t, isChecked(third, "v1", "sound"))
	assert.False(t, isChecked(third, "v2", "sound"))
	assert.True(t, isChecked(nil, "v1", "sound"))
}

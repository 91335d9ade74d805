package worker

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyOutputWithoutASecretIsStored(t *testing.T) {
	for doc, want := range map[string]bool{
		`{"kind":"ConfigMap","metadata":{"name":"Secret"}}`:                      true,
		`{"kind":"ExternalSecret","spec":{"ref":{"kind":"SecretStore"}}}`:        true,
		`{"kind":"HelmRelease","spec":{"from":[{"kind":"Secret","name":"a"}]}}`:  true,
		`{"data":{"a":"Yg=="},"kind":"Secret","metadata":{"name":"a"}}`:          false,
		`{"kind":"HelmRelease","spec":{"extra":[{"kind":"Secret","type":"a"}]}}`: false,
		`{"kind":"ConfigMap","data":{"a":"apiVersion: v1\nkind: Secret\n"}}`:     false,
		`{"kind":"ConfigMap","data":{"a":"{\"kind\": \"Secret\"}"}}`:             false,
	} {
		assert.Equal(t, want, storable(&Result{Docs: []Doc{{Data: []byte(doc)}}}), doc)
	}
	assert.False(t, storable(crashed("anything")))
}

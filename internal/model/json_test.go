package model

import (
	"encoding/json"
	"flag"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/kustomize/api/types"
)

// sampleDocuments have a few of wantedSample's fields, so that many of them fit it.
var sampleDocuments = rapid.MapOfN(rapid.SampledFrom([]string{"a", "A", "b", "c", "D", "e", "labels", "other"}), jsonValues(3), 0, 2)

func TestDecodingAgreesWithKubernetes(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(t *rapid.T) {
		for _, doc := range rapid.SliceOfN(sampleDocuments, 20, 20).Draw(t, "documents") {
			data, _ := json.Marshal(doc)
			var want, got wantedSample
			wantErr := kjson.UnmarshalCaseSensitivePreserveInts(data, &want)
			assert.Equal(t, fmt.Sprint(wantErr), fmt.Sprint(DecodeJSON(data, &got)), "%s", data)
			assert.Equal(t, want, got, "%s", data)

			unknownFields, err := kjson.UnmarshalStrict(data, &wantedSample{}, kjson.DisallowUnknownFields)
			fits := err == nil && len(unknownFields) == 0
			assert.Equal(t, fits, DecodeAllJSON(data, &wantedSample{}) == nil, "%s", data)
		}
	})
}

func TestDecodingKeepsWholeNumbersInUntypedFields(t *testing.T) {
	var doc struct {
		Items []map[string]any `json:"items"`
	}
	require.NoError(t, DecodeJSON([]byte(`{"items":[{"port":80,"ratio":0.5}]}`), &doc))
	assert.Equal(t, []map[string]any{{"port": int64(80), "ratio": 0.5}}, doc.Items)
}

func TestEncodingAgreesWithTheStandardLibrary(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	odd := []any{"<\u2028>", 1e21, 1e-7, int64(3), []any(nil), map[string]any(nil), []byte("x"), types.Kustomization{Patches: []types.Patch{{Target: &types.Selector{}}}}}
	rapid.Check(t, func(t *rapid.T) {
		value := []any{jsonValues(4).Draw(t, "value"), odd}
		want, _ := json.Marshal(value)
		got, err := EncodeJSON(value)
		require.NoError(t, err)
		assert.Equal(t, string(want), string(got))
	})
}

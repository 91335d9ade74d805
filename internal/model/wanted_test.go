package model

import (
	"encoding/json"
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
	kjson "sigs.k8s.io/json"
)

type wantedSample struct {
	Meta
	A string          `json:"a"`
	B json.RawMessage `json:"b,omitempty"`
	C []struct {
		A *int `json:"a"`
		D Value
	} `json:"c"`
	D *wantedSample
	E map[string]struct{ D bool } `json:"e"`
}

func jsonValues(depth int) *rapid.Generator[any] {
	scalars := rapid.SampledFrom([]any{nil, true, 1, 1.5, "", "x", `\`, `\"`, `"}],`, "{["})
	if depth == 0 {
		return scalars
	}
	keys := rapid.SampledFrom([]string{"a", "b", "c", "D", "d", "e", "labels", "other", "<"})
	inner := jsonValues(depth - 1)
	return rapid.OneOf(scalars, rapid.SliceOfN(inner, 0, 3).AsAny(), rapid.MapOfN(keys, inner, 0, 5).AsAny())
}

func TestCuttingChangesNothingThatIsDecoded(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	padding := strings.Repeat("x", 300)
	values := jsonValues(4)
	check := func(t *rapid.T) {
		doc := map[string]any{"padding": padding}
		for _, key := range []string{"a", "b", "c", "D", "e", "labels", "other"} {
			doc[key] = values.Draw(t, key)
		}
		data, _ := json.Marshal(doc)
		if rapid.Bool().Draw(t, "indented") {
			data, _ = json.MarshalIndent(doc, "", " ")
		}
		var want, got wantedSample
		wantErr := kjson.UnmarshalCaseSensitivePreserveInts(data, &want)
		gotErr := kjson.UnmarshalCaseSensitivePreserveInts(onlyWanted(data, &got), &got)
		assert.Equal(t, want, got)
		assert.Equal(t, fmt.Sprint(wantErr), fmt.Sprint(gotErr))
	}
	t.Run("values", rapid.MakeCheck(check))

	data := fmt.Sprintf(`{"a":"x","c":[{"a":1,"z":[%q]},{}],"z":{"a":"}"}}`, padding)
	assert.JSONEq(t, `{"a":"x","c":[{"a":1},{}]}`, string(onlyWanted([]byte(data), &wantedSample{})))
}

package yamldoc

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	k8syaml "sigs.k8s.io/yaml"
)

var scalars = []string{
	"text", `"quoted"`, `'a "b" \c'`, "<a> & é \u2028", `"\t\x01"`, "|\n  one\n  two", ">\n  one\n    two\n  three", ">+\n  one\n\n",
	"", "~", "null", "Null", "true", "True", "y", "N", "yes", "On", "off", `"yes"`, "yEs",
	"0", "7", "-7", "+7", "007", "0o17", "0x1F", "0b11", "1_000", "999999", "1000000", "12345678901234567890", "1:30",
	"1.0", "1.50", "1e3", ".5", "1e21", ".inf", ".nan", "2024-01-02", "2024-01-02T03:04:05Z", "2024-1-2 03:04:05",
	"!!str 5", "!!binary aGk=", "!custom x", "<<", "=", "[]", "{}", "[1, [a], {b: c}]", "&x [1]",
}

// spellings returns documents with each scalar as a value and as a key, and
// documents with anchors and repeated keys.
func spellings() []string {
	texts := []string{
		"b: 1\na: 2\nB: 3\n", "a: 1\na: 2\n", "a: &a {b: 1}\nc: *a\n", "a: &a {b: 1}\nc: {<<: *a, d: 2}\n",
		"a: &a k\n*a : 1\n", "---\n---\na: 1\n", "# nothing\n", "a: 1\n---\n[\n",
	}
	for _, scalar := range scalars {
		texts = append(texts, fmt.Sprintf("key: %s\n", scalar), fmt.Sprintf("map:\n  %s: value\n", scalar))
	}
	return texts
}

func caseFiles(t *testing.T) []string {
	names, err := filepath.Glob("../../testdata/cases/*/*.txtar")
	require.NoError(t, err)
	require.NotEmpty(t, names)
	var texts []string
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		require.NoError(t, err)
		for _, f := range archive.Files {
			for _, chunk := range Split(f.Data) {
				texts = append(texts, string(chunk.Text))
			}
		}
	}
	return texts
}

func TestDirectConversionAgreesWithKubernetes(t *testing.T) {
	converted := 0
	for _, text := range append(spellings(), caseFiles(t)...) {
		got, ok := convertDirectly([]byte(text))
		if !ok {
			continue
		}
		converted++
		want, err := k8syaml.YAMLToJSON([]byte(text))
		require.NoError(t, err, text)
		assert.Equal(t, string(want), string(got), text)
	}
	assert.Greater(t, converted, 1000)
}

func TestMarshalAgreesWithKyaml(t *testing.T) {
	for _, text := range spellings() {
		docs, err := Parse([]byte(text))
		if err != nil || len(docs) == 0 {
			continue
		}
		got, err := Marshal(docs[0])
		want, wantErr := kyaml.NewRNode(docs[0]).MarshalJSON()
		if assert.Equal(t, wantErr != nil, err != nil, text) {
			assert.Equal(t, string(want), string(got), text)
		}
	}
}

func TestMarshalFollowsQuotes(t *testing.T) {
	patched := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!int", Value: "5", Style: yaml.DoubleQuotedStyle}
	assert.Equal(t, json.RawMessage(`"5"`), json.RawMessage(NodeJSON(patched)))
}

func TestSeparable(t *testing.T) {
	for text, want := range map[string]bool{
		"---\na: 1\n--- # next\nb: 2\n---": true,
		"a: 1\r\n---\r\nb: 2\r\n":          true,
		"a: &a 1\nb: *a\n---\nc: 1\n":      true,
		"a: &a 1\n---\nb: *a\n":            false,
		"a: 1\n--- {b: 2}\n":               false,
		"a: 1\n...\n---\nb: 2\n":           false,
		"a: 1\r---\rb: 2\r":                false,
	} {
		docs, err := Parse([]byte(text))
		require.NoError(t, err, text)
		assert.Equal(t, want, Separable([]byte(text), docs), "%q", text)
	}
}

func TestErrorsQuoteNothing(t *testing.T) {
	for _, text := range []string{"a: *hunter2", "a: !!int hunter2", "a: &hunter2 [*hunter2]", "{hunter2: 1}: a", "a: !hunter2!x y", "%hunter2\n---\na: 1", "<<: hunter2"} {
		_, err := ToJSON([]byte(text))
		require.Error(t, err, text)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

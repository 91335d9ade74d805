package config

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

const schemaFile = "../../docs/synclint.schema.json"

type schema struct {
	Properties map[string]*schema
	Items      *schema
	Enum       []any
}

// TestSchemaListsWhatParseAccepts puts a strange word wherever the schema has
// a fixed choice, and compares that choice with the one that Parse then offers.
func TestSchemaListsWhatParseAccepts(t *testing.T) {
	text, err := os.ReadFile(schemaFile)
	require.NoError(t, err)
	var root schema
	require.NoError(t, json.Unmarshal(text, &root))

	offers := func(text string, choice []string) {
		_, err := Parse("c.yaml", []byte(text), nil)
		require.Error(t, err, text)
		assert.Contains(t, err.Error()+"\n", "use one of "+strings.Join(choice, ", ")+"\n", text)
	}
	var walk func(s *schema, before, after string)
	walk = func(s *schema, before, after string) {
		var words []string
		for _, value := range s.Enum {
			if word, ok := value.(string); ok {
				words = append(words, word)
			}
		}
		switch {
		case words != nil:
			offers(before+"zzzz"+after, words)
		case s.Items != nil:
			walk(s.Items, before+"[", "]"+after)
		case s.Properties != nil:
			offers(before+"{zzzz: 1}"+after, slices.Sorted(maps.Keys(s.Properties)))
			for key, property := range s.Properties {
				walk(property, before+"{"+key+": ", "}"+after)
			}
		default:
			if _, err := Parse("c.yaml", []byte(before+"{zzzz: 1}"+after), nil); err != nil {
				assert.NotContains(t, err.Error(), "unknown key", "the schema lacks the keys of %s", before)
			}
		}
	}
	walk(&root, "", "")
}

func TestSchemaAcceptsTheManualsExample(t *testing.T) {
	compiled, err := jsonschema.NewCompiler().Compile(schemaFile)
	require.NoError(t, err)
	var example any
	require.NoError(t, yaml.Unmarshal([]byte(documented(t)), &example))
	assert.NoError(t, compiled.Validate(example))
}

package fix

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
	k8syaml "sigs.k8s.io/yaml"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/yamldoc"
)

type generator struct{ *rand.Rand }

func (g generator) text() string {
	texts := []string{"a", "yes", "1.30", "", "é ü", "x: y", "it's", `"q"`, "a,b", "[", "two\nlines\n", "- x", "0o7"}
	return texts[g.IntN(len(texts))]
}

func (g generator) object(depth int) map[string]any {
	m := map[string]any{}
	for range g.IntN(4) {
		key := []string{"a", "b", "é", "on", "x.io/c"}[g.IntN(5)]
		switch g.IntN(min(5, 3+depth)) {
		case 0:
			m[key] = g.text()
		case 1:
			m[key] = []any{g.text(), g.text()}[:g.IntN(3)]
		case 2:
			m[key] = nil
		default:
			m[key] = g.object(depth - 1)
		}
	}
	return m
}

// write lays a document out as JSON, or as YAML of mixed styles with comments.
func (g generator) write(t *testing.T, doc map[string]any) (text string, isJSON bool) {
	t.Helper()
	if g.IntN(4) == 0 {
		data, err := json.MarshalIndent(doc, "", "    ")
		require.NoError(t, err)
		return string(data) + "\n", true
	}
	var root yaml.Node
	require.NoError(t, root.Encode(doc))
	for n := range yamldoc.Walk(&root) {
		if n.Kind != yaml.ScalarNode && g.IntN(4) == 0 {
			n.Style = yaml.FlowStyle
		}
	}
	var b strings.Builder
	encoder := yaml.NewEncoder(&b)
	encoder.SetIndent(2 + g.IntN(3))
	require.NoError(t, encoder.Encode(&root))
	lines := strings.SplitAfter(b.String(), "\n")
	for i, line := range lines {
		if strings.HasSuffix(line, ":\n") {
			lines[i] += fmt.Sprintf("# note %d\n", i)
		}
	}
	return strings.Join(lines, ""), false
}

// edit picks an edit and makes it to doc.
func (g generator) edit(doc map[string]any) Edit {
	var path model.Path
	for m := doc; ; {
		keys := append(slices.Sorted(maps.Keys(m)), "new")
		key := keys[g.IntN(len(keys))]
		path = append(path, key)
		e := Edit{Site: model.Site{Field: path}, Value: model.Value{Text: g.text() + "!"}}
		old, present := m[key]
		list, isList := old.([]any)
		inner, isMap := old.(map[string]any)
		switch {
		case present && g.IntN(4) == 0:
			e.Op = model.Remove
			delete(m, key)
		case isMap:
			m = inner
			continue
		case old == nil && g.IntN(2) == 0:
			inner = map[string]any{}
			m[key] = inner
			m = inner
			continue
		case isList, old == nil && g.IntN(2) == 1:
			e.Op = model.Append
			m[key] = append(list, e.Value.Text)
		default:
			e.Value.Text = g.text()
			if e.Value.Text == old {
				e.Value.Text = "other"
			}
			m[key] = e.Value.Text
		}
		return e
	}
}

// TestEditsOfGeneratedDocuments judges the result with the parser of
// Kubernetes, which is not the one that Compute checks itself with.
func TestEditsOfGeneratedDocuments(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(1, 2))}
	for range 3000 {
		doc := g.object(3)
		before, isJSON := g.write(t, doc)
		e := g.edit(doc)
		after := fixed(t, before, e)
		context := fmt.Sprintf("%+v\n%s\n%s", e, before, after)
		require.NotEmpty(t, after, context)

		want, err := json.Marshal(doc)
		require.NoError(t, err)
		got, err := k8syaml.YAMLToJSON([]byte(after))
		require.NoError(t, err, context)
		require.JSONEq(t, string(want), string(got), context)
		require.True(t, !isJSON || json.Valid([]byte(after)), context)
		if e.Op != model.Remove {
			require.Equal(t, strings.Count(before, "# note"), strings.Count(after, "# note"), context)
		}
	}
}

func FuzzCompute(f *testing.F) {
	for _, seed := range []string{
		"a:\n  b: 1 # c\n", "a: {b: [x, y: z], c: }", "a: |\n  b: 1\n", "a: &x !!map\n  ? b\nc: *x\n",
		"{\"a\": {\n\"b\": \"\\\"\"\n}}", "a:\r  - b\u2028c: 'd''e'\n---\n",
	} {
		for op := range uint8(3) {
			f.Add(seed, op, "a.b", "yes")
		}
	}
	f.Fuzz(func(t *testing.T, text string, op uint8, path, value string) {
		e := edit(model.EditOp(op%3), path, model.Value{Text: value})
		after := fixed(t, text, e)
		if after == "" {
			return
		}
		_, err := yamldoc.Parse([]byte(after))
		require.NoError(t, err)
		if e.Op != model.Remove {
			require.Empty(t, fixed(t, after, e), "a second run must change nothing")
		}
	})
}

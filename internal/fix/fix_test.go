package fix

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/model"
)

func edit(op model.EditOp, path string, value model.Value) Edit {
	return Edit{op, model.Site{Position: model.Position{Line: 1}, Field: strings.Split(path, ".")}, value}
}

func set(path, text string) Edit      { return edit(model.Set, path, model.Value{Text: text}) }
func appendTo(path, text string) Edit { return edit(model.Append, path, model.Value{Text: text}) }
func remove(path string) Edit         { return edit(model.Remove, path, model.Value{}) }
func rename(path, name string) Edit   { return edit(model.Rename, path, model.Value{Text: name}) }

func onLine(line int, e Edit) Edit {
	e.Site.Line = line
	return e
}

// fixed returns the text after the edits, or "" if they are declined.
func fixed(t require.TestingT, text string, edits ...Edit) string {
	r, err := Open([]byte(text)).Compute(edits)
	if err != nil {
		return ""
	}
	out, err := rewrite([]byte(text), []Replacement{r})
	require.NoError(t, err)
	return string(out)
}

func TestCompute(t *testing.T) {
	yes := model.Value{Text: "true", Type: model.Boolean}
	for _, tc := range []struct {
		name, before string
		edit         Edit
		after        string
	}{
		{"new key", "a:\n  b: 1 # one\nc: 2\n", set("a.k", "v"), "a:\n  b: 1 # one\n  k: v\nc: 2\n"},
		{"new parents", "a:\n    b: 1\n", set("a.c.k", "v"), "a:\n    b: 1\n    c:\n        k: v\n"},
		{"no final newline", "a: 1", set("k", "v"), "a: 1\nk: v"},
		{"after a block scalar", "a: |\n  x\n\n  # y\n\nb: >\n  p\n  q\n", set("k", "v"), "a: |\n  x\n\n  # y\n\nb: >\n  p\n  q\nk: v\n"},
		{"block scalar without final newline", "a:\n  b: |\n    x", set("a.k", "v"), "a:\n  k: v\n  b: |\n    x"},
		{"after inner comments", "a:\n  b: 1\n  # c: 2\n# end\n", set("k", "v"), "a:\n  b: 1\n  # c: 2\nk: v\n# end\n"},
		{"in an item", "items:\n- é: 1\n- b: 2\n", set("items.0.k", "v"), "items:\n- é: 1\n  k: v\n- b: 2\n"},
		{"null parent", "a: # none\nb: 1\n", set("a.k", "v"), "a: # none\n  k: v\nb: 1\n"},
		{"spelt null", "a: ~ # none\n", set("a.k", "v"), "a: # none\n  k: v\n"},
		{"empty parent", "a: {}\n", set("a.k", "v"), "a:\n  k: v\n"},
		{"empty file", "# values\n", set("a.k", "v"), "# values\na:\n  k: v\n"},
		{"flow", "a: { é: 1 } # c\n", set("a.m.k", "x,y"), "a: { é: 1, m: {k: \"x,y\"} } # c\n"},
		{"flow null", "a: {b: , c: 1}\n", set("a.b.k", "v"), "a: {b: {k: v} , c: 1}\n"},
		{"flow lines", "a: {\n  b: 1, # c\n}\n", set("a.k", "v"), "a: {\n  b: 1, # c\n  k: v,\n}\n"},
		{"JSON", "{\n\t\"a\": {\n\t\t\"b\": 1\n\t}\n}\n", set("a.m.k", "v"), "{\n\t\"a\": {\n\t\t\"b\": 1,\n\t\t\"m\": {\n\t\t\t\"k\": \"v\"\n\t\t}\n\t}\n}\n"},
		{"JSON line", `{"a":{}}`, set("a.k", "v"), `{"a":{"k": "v"}}`},
		{"beside a merge", "a: &a {x: 1}\nb:\n  <<: *a\n", set("b.x", "v"), "a: &a {x: 1}\nb:\n  <<: *a\n  x: v\n"},
		{"second document", "a: 1\n---\na: 2\n", onLine(3, set("a", "v")), "a: 1\n---\na: v\n"},
		{"inline patch", "p: |-\n    a:\n      b: 1\n\n    c: 2\nq: 1\n", set("p.a.k", "v"), "p: |-\n    a:\n      b: 1\n      k: v\n\n    c: 2\nq: 1\n"},
		{"second inline document", "p: |\n  a: 1\n  ---\n  a: 2\n", onLine(4, set("p.a", "v")), "p: |\n  a: 1\n  ---\n  a: v\n"},

		{"quote a boolean", "a: yes # c\n", set("a", "yes"), "a: \"yes\" # c\n"},
		{"quote as written", "a: 0123 # c\n", edit(model.Quote, "a", model.Value{}), "a: \"0123\" # c\n"},
		{"no quotes for a variable", "a: ${V}\n", edit(model.Quote, "a", model.Value{}), ""},
		{"keep quotes", "a: 'x'\n", set("a", "it's"), "a: 'it''s'\n"},
		{"fill a null", "a:\nb: 1\n", set("a", "v"), "a: v\nb: 1\n"},
		{"boolean", "a: \"no\"\n", edit(model.Set, "a", yes), "a: true\n"},
		{"collection", "a: 1\n", edit(model.Set, "b", model.Value{Text: `[{"c":1,"d":"2"}]`, Type: model.Collection}), "a: 1\nb:\n  - c: 1\n    d: \"2\"\n"},

		{"lines of text", "a: [x]\nb:\n- x\n", edit(model.Append, "b", model.Value{Text: `{"p":"k:\n  l: m"}`, Type: model.Collection}), "a: [x]\nb:\n- x\n- p: |-\n    k:\n      l: m\n"},
		{"first key of an item", "a:\n- b: 1\n  c: 2\n- d: 3\n", set("a.0.b", "v"), "a:\n- b: v\n  c: 2\n- d: 3\n"},
		{"item in flow", "a: [{b: 1}, {c: 2}] # d\n", set("a.0.k", "v"), "a: [{b: 1, k: v}, {c: 2}] # d\n"},
		{"after kept blank lines", "a:\n  b: |+\n    x\n\nc: 1\n", set("a.k", "v"), ""},
		{"beside an alias", "a: &a 1\nb:\n  c: *a\n", set("b.k", "v"), "a: &a 1\nb:\n  c: *a\n  k: v\n"},
		{"beneath an anchor in use", "a: &a\n  b:\n    c: 1\nd: *a\n", set("a.b.k", "v"), ""},

		{"append", "a:\n- x\nb: 1\n", appendTo("a", "K=true"), "a:\n- x\n- K=true\nb: 1\n"},
		{"append in flow", "a: [x]\n", appendTo("a", "z"), "a: [x, z]\n"},
		{"new list like the others", "a:\n- x\n", appendTo("b.c", "z"), "a:\n- x\nb:\n  c:\n  - z\n"},
		{"empty list", "a: []\n", appendTo("a", "z"), "a:\n  - z\n"},

		{"remove", "a: 1\n# note\nb:\n  c: 2 # c\nd: 3\n", remove("b"), "a: 1\n# note\nd: 3\n"},
		{"remove the first line", "a: 1\nb: 2\n", remove("a"), "b: 2\n"},
		{"remove the only key", "a: # c\n  b: 1\nd: 3\n", remove("a.b"), "a: {} # c\nd: 3\n"},
		{"remove beside a dash", "- a: 1\n  b: 2\n", remove("0.a"), "- b: 2\n"},
		{"remove an item", "- a\n- b\n- c\n", remove("1"), "- a\n- c\n"},
		{"remove in flow", "a: {b: 1, c: 2}\n", remove("a.b"), "a: {c: 2}\n"},
		{"remove last in flow", "a: {b: 1, c: 2}\n", remove("a.c"), "a: {b: 1}\n"},
		{"remove last in JSON", "{\n  \"a\": 1,\n  \"b\": 2\n}\n", remove("b"), "{\n  \"a\": 1\n}\n"},

		{"rename", "a:\n  replica: 1 # c\n", rename("a.replica", "replicas"), "a:\n  replicas: 1 # c\n"},
		{"rename a parent beside a dash", "- port:\n    b: 1\n  c: 2\n", rename("0.port", "ports"), "- ports:\n    b: 1\n  c: 2\n"},
		{"rename in flow", "a: {b: 1, c: 2}\n", rename("a.b", "on"), "a: {\"on\": 1, c: 2}\n"},
		{"rename in JSON", `{"a":1}`, rename("a", "b"), `{"b":1}`},
		{"rename in an inline patch", "p: |\n  a: 1\n", rename("p.a", "b"), "p: |\n  b: 1\n"},
		{"rename to a key in use", "a: 1\nb: 2\n", rename("a", "b"), ""},
		{"rename to a merged key", "a: &a {x: 1}\nb: {<<: *a, z: 2}\n", rename("b.z", "x"), ""},
		{"rename a missing key", "a: 1\n", rename("b", "c"), ""},
		{"rename an item", "- a\n", rename("0", "c"), ""},

		{"already set", "a: v\n", set("a", "v"), ""},
		{"already listed", "a: [v]\n", appendTo("a", "v"), ""},
		{"through an alias", "a: &a {x: 1}\nb: *a\n", set("b.k", "v"), ""},
		{"anchor in use", "a: &a {x: 1}\nb: *a\n", set("a.k", "v"), ""},
		{"beneath a merged key", "a: &a {x: {z: 1}}\nb: {<<: *a}\n", set("b.x.k", "v"), ""},
		{"removal uncovers a merged key", "a: &a {x: 1}\nb: {<<: *a, x: 2}\n", remove("b.x"), ""},
		{"beneath a scalar", "a: text\n", set("a.k", "v"), ""},
		{"over a collection", "a: {b: 1}\n", set("a", "v"), ""},
		{"missing item", "a: 1\n", set("b.0.k", "v"), ""},
		{"missing key", "a: 1\n", remove("b"), ""},
		{"encrypted", "a: 1\nsops: {mac: x}\n", set("a", "v"), ""},
		{"template", "a: 1\n{{- if .x }}\nb: 2\n", set("a", "v"), ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			assert.Equal(t, tc.after, fixed(t, tc.before, tc.edit))
			crlf := strings.NewReplacer("\n", "\r\n").Replace
			if strings.Contains(tc.before, "\n") {
				assert.Equal(t, crlf(tc.after), fixed(t, crlf(tc.before), tc.edit))
			}
		})
	}
}

func TestValuesThatYAMLWouldRetypeAreQuoted(t *testing.T) {
	for _, text := range strings.Fields("y N yes On off TRUE null ~ 1 1.30 1e3 0x1F 0o7 010 1_000 12:30 2024-01-02 .inf -1 = << *a") {
		assert.Equal(t, "a: \""+text+"\"\n", fixed(t, "a: x\n", set("a", text)))
	}
	for _, text := range strings.Fields("enabled v1.30 Prune=false,Delete=false 30s") {
		assert.Equal(t, "a: "+text+"\n", fixed(t, "a: x\n", set("a", text)))
	}
}

func TestReplacementIsTheSmallest(t *testing.T) {
	text := []byte("a:\n  b: 1\nc: 2\nd: 3\n")
	for want, e := range map[Replacement]Edit{
		{2, 2, "  b: 1\n  k: v", "  b: 1"}: set("a.k", "v"),
		{3, 3, "c: v", "c: 2"}:             set("c", "v"),
		{3, 4, "c: 2", "c: 2\nd: 3"}:       remove("d"),
	} {
		got, _ := Open(text).Compute([]Edit{e})
		assert.Equal(t, want, got)
	}
}

func TestLaterEditsKeepTheirDocument(t *testing.T) {
	assert.Equal(t, "a: 1\nb:\n  c:\n    d: v\n---\nk: v\n",
		fixed(t, "a: 1\n---\na: 2\n", set("b.c.d", "v"), onLine(3, set("k", "v")), onLine(3, remove("a"))))
}

func TestCombineJoinsFixesOfTheSameLines(t *testing.T) {
	const text = "a:\n  b: 1\nc:\n  d: 1\n"
	source := Open([]byte(text))
	var fixes []Fix
	for _, e := range []Edit{set("a.m.x", "p"), set("c.d", "q"), set("a.m.z", "r"), set("a.m.z", "r")} {
		r, err := source.Compute([]Edit{e})
		require.NoError(t, err)
		fixes = append(fixes, Fix{[]Edit{e}, r})
	}
	out, err := rewrite([]byte(text), disjoint(source.Combine(fixes)))
	require.NoError(t, err)
	assert.Equal(t, "a:\n  b: 1\n  m:\n    x: p\n    z: r\nc:\n  d: q\n", string(out))
}

func TestADeclinedEditSaysWhy(t *testing.T) {
	for text, want := range map[string]error{
		"a: {k: v}\n":             ErrNoChange,
		"b: &b {}\na: *b\n":       ErrEntangled,
		"a: {}\nsops: {mac: x}\n": ErrEncrypted,
		"a: {}\n{{- end }}\n":     ErrNotYAML,
	} {
		_, err := Open([]byte(text)).Compute([]Edit{set("a.k", "v")})
		assert.ErrorIs(t, err, want, text)
	}
}

// BenchmarkFixesOfOneList fixes each item of one long document.
func BenchmarkFixesOfOneList(b *testing.B) {
	const items = 1000
	text := []byte("kind: List\nitems:\n" + strings.Repeat("- kind: Namespace\n  metadata:\n    name: shop\n", items))
	for b.Loop() {
		source := Open(text)
		for i := range items {
			_, err := source.Compute([]Edit{set("items."+model.Index(i)+".metadata.labels.team", "shop")})
			require.NoError(b, err)
		}
	}
}

package python

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEvalLiterals(t *testing.T) {
	for source, want := range map[string]string{
		`'{"a": 1}'`: `"{\"a\": 1}"`,
		`{'a': [1, -2.5, 0x10, None, True], "b": {},}`: `{"a": [1, -2.5, 16, null, true], "b": {}}`,
		`"a:\n  b: c"`:                 `"a:\n  b: c"`,
		"'''\na: 'b'\n'''\n":           `"\na: 'b'\n"`,
		"('a'  # first\n  \"b\")":      `"ab"`,
		"'a' \\\n 'b'":                 `"ab"`,
		`('a',)`:                       `["a"]`,
		`r'\n\''`:                      `"\\n\\'"`,
		`u'\x41\101\u00e9\d\\\'\0 \t'`: `"AAé\\d\\'\u0000 \t"`,
		"{\r\n'a': 1}\r\n":             `{"a": 1}`,
		`''`:                           `""`,
	} {
		got, err := Eval(source)
		require.NoError(t, err, source)
		data, err := json.Marshal(got.Value)
		require.NoError(t, err)
		assert.JSONEq(t, want, string(data), source)
		assert.Empty(t, got.JSONWord, source)
	}
}

func TestEvalNamesJSONWords(t *testing.T) {
	got, err := Eval(`{"a": "true", "b": false, "c": null}`)
	require.NoError(t, err)
	assert.Equal(t, Literal{map[string]any{"a": "true", "b": false, "c": nil}, "false"}, got)
}

func TestEvalLeavesExpressionsOpen(t *testing.T) {
	for _, source := range []string{
		`json.dumps({"a": 1})`, `open('/etc/pod.yaml').read()`, `f"{a}"`, `b'a'`, `'a' + 'b'`, `'%s' % name`,
		`{a: b}`, `{1: 2}`, `{'a'}`, `a if b else c`, `lambda: 1`, `x[1:2]`, `[a for a in b if not a]`,
		`'\N{DASH}'`, `'a'; b = 1`, "'a'\nB = 2", `1, 2`, `...`, `{**a}`, `a is not None`, `2j`,
	} {
		_, err := Eval(source)
		assert.ErrorIs(t, err, ErrComputed, source)
	}
}

func TestEvalRefuses(t *testing.T) {
	for source, want := range map[string]string{
		"apiVersion: v1\nkind: Pod": "colon",
		"metadata:\n  labels: {}":   "colon",
		"---\nkind: Pod":            "ends in an operator",
		"":                          "nothing follows",
		"# a pod\n{}":               "nothing follows",
		"'a:\n  b: c'":              "not closed on its line",
		`"""a`:                      "never closed",
		`'a\`:                       "never closed",
		`{'a': 1`:                   "never closed",
		`{'a': 1]`:                  "matches no",
		`{'a': 1 'b': 2}`:           "no comma",
		`"{"metadata": {}}"`:        "no comma",
		"'a'\n  'b'":                "indented",
		"$POD":                      "no meaning",
		strings.Repeat("[", 1000):   "too deeply",
	} {
		_, err := Eval(source)
		var syntax SyntaxError
		require.ErrorAs(t, err, &syntax, source)
		assert.Contains(t, syntax.Error(), want, source)
	}
}

func TestLookup(t *testing.T) {
	for _, test := range []struct {
		module string
		want   any
		err    error
	}{
		{"import os\nA = os.getenv('A')\nPOD = 'x'\n", "x", nil},
		{"\ufeffPOD = 'x'\nPOD = 'y'", "y", nil},
		{"def f(a: int) -> int:\n    return a\n\nPOD = 1\n", int64(1), nil},
		{"POD = {}\nPOD['a'] = 1\n", nil, ErrComputed},
		{"if prod:\n    POD = 'x'\n", nil, ErrComputed},
		{"globals()['POD'] = 'x'\n", nil, ErrComputed},
		{"# POD = 'x'\nMY_POD = 1\n", nil, ErrUnset},
		{"A = 'unclosed\n", nil, ErrUnset},
		{"POD = 'unclosed\n", nil, SyntaxError("a string is not closed on its line")},
	} {
		got, err := Lookup(test.module, "POD")
		assert.Equal(t, test.err, err, test.module)
		assert.Equal(t, test.want, got.Value, test.module)
	}
}

func FuzzEval(f *testing.F) {
	for _, seed := range []string{`{"a": [1, -2e3, true, "\n"]}`, `'''a''' r'\''`, "a: b\n  c", `'\u12\777'`, "(\\\n", "=1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		_, _ = Lookup(source, "a")
		literal, err := Eval(source)
		if err == nil {
			_, err := json.Marshal(literal.Value)
			require.NoError(t, err)
		}
		// A line of JSON is Python too, as far as syntax goes.
		if json.Valid([]byte(source)) && len(source) < maxDepth && !strings.ContainsAny(source, "\r\n") {
			require.False(t, errors.As(err, new(SyntaxError)), "%q: %v", source, err)
		}
	})
}

package yamldoc

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func TestFaultsAreFoundOnTheirOwnLine(t *testing.T) {
	for name, tc := range map[string]struct {
		text  string
		line  int
		cause string
	}{
		"tab after a scalar":    {"a: 1\n---\nb:\n  c: d\n\te: f\n", 5, "tab"},
		"stray indentation":     {"a:\n  b: 1\n  c:\n    d: 2\n   e: 3\nf: 4\n", 5, "did not find expected key"},
		"unclosed list":         {"a: [1,\n  2]\nb: 1\nc: [1, 2\nd: 3\ne: 4\n", 4, "did not find expected ','"},
		"unclosed quote":        {"a: 1\nb: \"x\nc: 2\n", 2, "unexpected end of stream"},
		"unknown anchor":        {"a: 1\nb: 2\nc: *nope\nd: 3\n", 3, "unknown anchor"},
		"first line":            {"a: b: c\nd: 1\n", 1, "mapping values are not allowed"},
		"non-breaking space":    {"a: 1\nb:\u00a02\nc: 3\n", 2, "non-breaking space"},
		"unquoted template tag": {"a: 1\nb: {{ name }}\n", 2, "used as a key"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Parse([]byte(tc.text))
			if err == nil {
				_, err = ToJSON([]byte(tc.text))
			}
			var fault *Error
			require.ErrorAs(t, err, &fault)
			assert.Equal(t, tc.line, fault.Line)
			assert.Contains(t, fault.Cause, tc.cause)
			assert.False(t, fault.Limit)
		})
	}
}

func TestLimits(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := 1; i < 30; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [*a%d, *a%d]\n", i, i, i-1, i-1)
	}
	for name, text := range map[string]string{
		"nested aliases":      bomb,
		"alias to itself":     "a: &a [*a]\n",
		"large scalar copied": "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 900) + "]\n",
		"deep flow":           strings.Repeat("[", 5000) + strings.Repeat("]", 5000),
		"deep block":          strings.Repeat("- ", 300) + "x\n",
		"many documents":      strings.Repeat("a: 1\n---\n", maxDocuments+1),
	} {
		t.Run(name, func(t *testing.T) {
			var fault *Error
			require.ErrorAs(t, Check([]byte(text)), &fault)
			assert.True(t, fault.Limit)
		})
	}
	assert.NoError(t, Check([]byte("a: &a {b: 1}\nc: *a\n")))
}

func TestEncodingsGiveTheSameLines(t *testing.T) {
	const text = "# c\r\na:\r\n  é: 1\r\n"
	utf16, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	for _, data := range []string{text, "\ufeff" + text, utf16} {
		docs, err := Parse([]byte(data))
		require.NoError(t, err)
		assert.Equal(t, 3, Get(docs[0], "a", "é").Line)
		assert.Equal(t, "  é: 1", Lines([]byte(data))[2])
	}
}

func TestChildFollowsMergesAndPrefersTheLastKey(t *testing.T) {
	docs, err := Parse([]byte("a: &a {x: 1, y: 2}\nb:\n  y: 3\n  <<: *a\n  y: 4\n"))
	require.NoError(t, err)
	assert.Equal(t, 1, Get(docs[0], "b", "x").Line)
	assert.Equal(t, "4", Scalar(docs[0], "b", "y"))
	assert.Equal(t, 5, RepeatedKey(docs[0]).Line)
}

func TestSplit(t *testing.T) {
	chunks := Split([]byte("a: |\n  ---\n--- # note\n---\r\nb: 1"))
	assert.Equal(t, []Chunk{{1, []byte("a: |\n  ---\n")}, {5, []byte("b: 1")}}, chunks)
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"a: &a [*a]", "a:\n\tb", "\xff\xfea\x00", "- {a: [1\n---\n", "{{a}}: b"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, parseErr := Parse(data)
		_, jsonErr := ToJSON(data)
		for _, err := range []error{parseErr, jsonErr} {
			if err != nil {
				var fault *Error
				require.ErrorAs(t, err, &fault)
				require.Positive(t, fault.Line)
			}
		}
	})
}

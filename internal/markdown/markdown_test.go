package markdown

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestProse(t *testing.T) {
	for text, want := range map[string]string{
		"Namespace shop will lack team=web: the shop is bare": "Namespace `shop` will lack `team=web`: the shop is bare",
		`set createNamespace (in "a/b"), or mode="x".`:        "set `createNamespace` (in `a/b`), or `mode=\"x\"`.",
		"set a.io/b: off, as a.io/c: it fails":                "set `a.io/b: off`, as `a.io/c`: it fails",
		"ask @acme/admins about #12, GH-3 and x-deadbeef1":    "ask `@acme/admins` about `#12`, `GH-3` and `x-deadbeef1`",
		"see www.example.com [a](b) <img src=x> :tada:":       "see `www.example.com` `[a](b)` `<img` `src=x>` `:tada`:",
		"a\n\n# b `c @d`, e` --> ...":                         "a `#` b `c @d`, `` e` `` `-->` `...`",
	} {
		assert.Equal(t, want, Prose(text, "shop"))
	}
}

func TestFencesOutgrowTheirText(t *testing.T) {
	assert.Equal(t, "``` a``b ```", Code("a``b"))
	assert.Equal(t, "````yaml\n```\n@x\n````", Block("yaml", "```\n@x"))
	assert.Equal(t, "```suggestion\n```", Block("suggestion", ""), "an empty suggestion deletes its lines")

	long := strings.Repeat("`", 100) + "@x"
	assert.Equal(t, "`"+strings.Repeat(`\x60`, 100)+"@x`", Code(long))
	assert.False(t, IsVerbatim(long))
}

func TestTable(t *testing.T) {
	table := Table([]string{"A", "Empty", "B"}, [][]string{{Code("a|b"), "", `c\|d`}})
	assert.Equal(t, "| A | B |\n| --- | --- |\n| `a\\|b` | c\\ \\|d |", table)
}

func TestLink(t *testing.T) {
	assert.Equal(t, "[a](https://example.com/%28x%29)", Link("a", "https://example.com/(x)"))
	assert.Equal(t, "a", Link("a", ""))
}

package markdown

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestProse(t *testing.T) {
	for text, want := range map[string]string{
		"Namespace shop will lack team=web: the shop is bare": "Namespace `shop` will lack `team=web`: the shop is bare",
		`set createNamespace (in "a/b"), or mode="x".`:        "set `createNamespace` (in `a/b`), or `mode=\"x\"`.",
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
}

func TestRow(t *testing.T) {
	assert.Equal(t, "| `a\\|b` | c\\ \\|d |", Row(Code("a|b"), `c\|d`))
}

func TestLink(t *testing.T) {
	assert.Equal(t, "[a](https://example.com/%28x%29)", Link("a", "https://example.com/(x)"))
	assert.Equal(t, "a", Link("a", ""))
}

package display

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLine(t *testing.T) {
	assert.Equal(t, `a b c\r\x1b[2J\u202e\u009b é`, Line("a\nb\tc\r\x1b[2J\u202e\u009b é"))
	assert.Equal(t, "\ufffd", Line("\x9b"), "a stray byte is a control character to some terminals")
	assert.Equal(t, []string{"a:", "  b"}, Lines("a:\r\n  b\r\n"))
}

func TestWidth(t *testing.T) {
	assert.Equal(t, 3, Width("abc"))
	assert.Equal(t, 4, Width("商店"))
	assert.Equal(t, 1, Width("e\u0301"))
}

func TestClip(t *testing.T) {
	assert.Equal(t, "商店", Clip("商店", 6))
	assert.Equal(t, "商…", Clip("商店街", 8))
}

func TestWrap(t *testing.T) {
	assert.Equal(t, []string{"one two", "a/very/long/path", "x"}, Wrap("one two a/very/long/path x", 7))
}

package github

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestParsePatch(t *testing.T) {
	file := File{Hunks: ParsePatch("--- a/f\n+++ b/f\n@@ -2,3 +2,3 @@ spec:\n a\n----\n+++x\r\n b\n@@ -20 +20,2 @@\n c\n+@@ -1 +1 @@\n\\ No newline at end of file")}
	assert.Equal(t, []Change{{Left, 3, "---"}, {Right, 3, "++x"}, {Right, 21, "@@ -1 +1 @@"}}, file.Changes())
	assert.True(t, file.Shows(2, 4))
	assert.False(t, file.Shows(5, 5))
	assert.False(t, file.Shows(4, 20), "two hunks")
}

func TestOldLine(t *testing.T) {
	// Three lines are added at the top, line 10 is deleted and line 20 changed.
	hunks := ParsePatch("@@ -0,0 +1,3 @@\n@@ -10 +12,0 @@\n@@ -20 +22 @@\n")
	for line, want := range map[int]int{1: 0, 3: 0, 4: 1, 12: 9, 13: 11, 21: 19, 22: 0, 23: 21} {
		got, ok := OldLine(hunks, line)
		assert.Equal(t, want, got, "line %d", line)
		assert.Equal(t, want > 0, ok, "line %d", line)
	}
}

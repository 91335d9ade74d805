package fix

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/tree"
)

func TestApplyKeepsTheFilesForm(t *testing.T) {
	for before, after := range map[string]string{
		"a\r\nb\n":                    "x\r\nz\r\nb\n",
		"\ufeffa":                     "\ufeffx\nz",
		"\xff\xfea\x00\r\x00\n\x00":   "\xff\xfex\x00\r\x00\n\x00z\x00\r\x00\n\x00",
		"\xfe\xff\x00a\x00\n\x00\xe9": "\xfe\xff\x00x\x00\n\x00z\x00\n\x00\xe9",
	} {
		dir := t.TempDir()
		name := filepath.Join(dir, "f")
		require.NoError(t, os.WriteFile(name, []byte(before), 0o700))
		revision, err := Apply(dir, "f", []Replacement{{1, 1, "x\nz", "a"}, {1, 1, "overlaps", "a"}})
		require.NoError(t, err)
		assert.True(t, revision.Made(Replacement{1, 1, "x\nz", "a"}))
		assert.False(t, revision.Made(Replacement{1, 1, "overlaps", "a"}))

		got, err := os.ReadFile(name)
		require.NoError(t, err)
		assert.Equal(t, after, string(got))
		info, err := os.Stat(name)
		require.NoError(t, err)
		assert.Equal(t, os.FileMode(0o700), info.Mode())

		require.NoError(t, revision.Undo())
		got, err = os.ReadFile(name)
		require.NoError(t, err)
		assert.Equal(t, before, string(got))
	}
}

func TestApplyFollowsLinksOnlyWithinTheCheckout(t *testing.T) {
	dir := t.TempDir()
	other := t.TempDir()
	for _, folder := range []string{dir, other} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, "f"), []byte("a\n"), 0o600))
	}
	require.NoError(t, os.Symlink("f", filepath.Join(dir, "in")))
	require.NoError(t, os.Symlink(other, filepath.Join(dir, "out")))
	change := []Replacement{{1, 1, "b", "a"}}

	_, err := Apply(dir, "out/f", change)
	require.ErrorIs(t, err, tree.ErrOutside)
	_, err = Apply(dir, "in", change)
	require.NoError(t, err)
	got, err := os.ReadFile(filepath.Join(dir, "f"))
	require.NoError(t, err)
	assert.Equal(t, "b\n", string(got))
}

func TestOtherWritersAreNotOverwritten(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "f"), []byte("a\n"), 0o600))
	for _, stale := range []Replacement{{1, 1, "b", "other"}, {7, 7, "b", "a"}} {
		_, err := Apply(dir, "f", []Replacement{stale})
		require.ErrorIs(t, err, errStale)
	}
	revision, err := Apply(dir, "f", []Replacement{{1, 1, "b", "a"}})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "f"), []byte("c\n"), 0o600))
	assert.ErrorIs(t, revision.Undo(), errStale)
}

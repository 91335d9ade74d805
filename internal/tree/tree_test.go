package tree

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func linkTo(target string) *File {
	return NewLink("", func() ([]byte, error) { return []byte(target), nil })
}

func TestResolve(t *testing.T) {
	tr := New(map[string]*File{
		"a/b/file": Bytes("", nil), "a-sibling": Bytes("", nil), "vendor": Submodule(""),
		"a/up": linkTo(".."), "a/deep": linkTo("b"), "a/out": linkTo("../../etc"), "absolute": linkTo("/etc"), "loop": linkTo("loop"),
	})
	for name, want := range map[string]string{".": ".", "./a//b/": "a/b", "a/deep/file": "a/b/file", "a/up/a/up/a/deep": "a/b"} {
		got, err := tr.Resolve(name)
		require.NoError(t, err, name)
		assert.Equal(t, want, got)
	}
	for name, want := range map[string]error{
		"a/none": fs.ErrNotExist, "a/b/file/x": fs.ErrNotExist, "loop": fs.ErrNotExist, "vendor/chart": ErrSubmodule,
		"..": ErrOutside, "/a": ErrOutside, "a/out/passwd": ErrOutside, "absolute/passwd": ErrOutside,
	} {
		_, err := tr.Resolve(name)
		assert.ErrorIs(t, err, want, name)
	}
	assert.Equal(t, []string{"a/b/file", "a/deep", "a/out", "a/up"}, tr.Under("a"))
	assert.Equal(t, []string{"b", "deep", "out", "up"}, tr.ReadDir("a/up/a"))

	_, err := tr.Sub("a").Resolve("up/a-sibling")
	assert.ErrorIs(t, err, ErrOutside)
}

func TestCheckoutFollowsNoLinkOnDisk(t *testing.T) {
	outside, dir := t.TempDir(), t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(outside, "file"), []byte("outside"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "file"), []byte("inside"), 0o600))
	require.NoError(t, os.Symlink(outside, filepath.Join(dir, "was-a-directory")))

	tr := Checkout(dir, []string{"file", "deleted", "was-a-directory/file"}, nil)
	assert.Equal(t, []string{"file"}, tr.Paths())
	data, err := tr.ReadFile("file")
	require.NoError(t, err)
	assert.Equal(t, "inside", string(data))
}

func TestMatches(t *testing.T) {
	for name, want := range map[string]bool{"docs/a/b.yaml": true, "docs": true, "docs-site/a.yaml": false, "x/y/old.bak": true} {
		assert.Equal(t, want, Matches([]string{"./docs/", "**/*.bak"}, name), name)
	}
}

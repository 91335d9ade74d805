package source

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/tree"
)

var podinfo = Ref{Kind: Chart, URL: "https://charts.example.com", Name: "podinfo", Version: "6.x"}

func chartOf(t *testing.T, text string) *Content {
	t.Helper()
	content := NewContent(Chart)
	require.NoError(t, content.AddFile("Chart.yaml", int64(len(text)), strings.NewReader(text)))
	return content
}

func chartText(t *testing.T, cache *Cache, ref Ref) string {
	t.Helper()
	files, err := cache.Open(ref)
	require.NoError(t, err)
	data, err := files.ReadFile("Chart.yaml")
	require.NoError(t, err)
	return string(data)
}

func TestString(t *testing.T) {
	for want, ref := range map[string]Ref{
		"chart podinfo 6.x from https://charts.example.com": podinfo,
		"chart a from https://example.com/x":                {Kind: Chart, Name: "a", URL: "https://me:p@ss@example.com/x"},
		"chart b from https://example.com/x":                {Kind: Chart, Name: "b", URL: "https://me:pa/ss@example.com/x"},
		"OCI artifact oci://example.com:5000/a at >=1":      {Kind: OCI, URL: "oci://example.com:5000/a", Version: "1", Range: ">=1"},
		"Git repository https://example.com/a.git at main":  {Kind: Git, URL: "https://token@example.com/a.git", Version: "main"},
		"Git repository git@example.com:a/b":                {Kind: Git, URL: "git@example.com:a/b"},
		"file https://example.com/a@1/b.yaml":               {Kind: File, URL: "https://example.com/a@1/b.yaml?token=x"},
	} {
		assert.Equal(t, want, ref.String())
	}
}

func TestCacheSeesLaterFetches(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "cache")
	cache := NewCache(dir)
	_, err := cache.Open(podinfo)
	require.ErrorIs(t, err, ErrNotCached)
	assert.NoDirExists(t, dir)

	require.NoError(t, NewCache(dir).Put(podinfo, "6.1.0", chartOf(t, "one")))
	assert.Equal(t, "one", chartText(t, cache, podinfo))
	require.NoError(t, cache.Put(podinfo, "6.2.0", chartOf(t, "two")))
	assert.Equal(t, "two", chartText(t, cache, podinfo))
	revision, _ := NewCache(dir).Revision(podinfo)
	assert.Equal(t, "6.2.0", revision)
}

func TestEqualContentSharesATree(t *testing.T) {
	cache, pinned := NewCache(t.TempDir()), podinfo
	pinned.Version = "6.1.0"
	require.NoError(t, cache.Put(podinfo, "", chartOf(t, "one")))
	require.NoError(t, cache.Put(pinned, "", chartOf(t, "one")))
	a, err := cache.Open(podinfo)
	require.NoError(t, err)
	b, err := cache.Open(pinned)
	require.NoError(t, err)
	assert.Same(t, a, b)
}

func TestDamageCountsAsNotCached(t *testing.T) {
	for _, folder := range []string{"refs", "trees"} {
		dir := t.TempDir()
		require.NoError(t, NewCache(dir).Put(podinfo, "", chartOf(t, "one")))
		names, err := filepath.Glob(filepath.Join(dir, "sources", layout, folder, "*"))
		require.NoError(t, err)
		require.Len(t, names, 1)
		require.NoError(t, os.Truncate(names[0], 40))

		cache := NewCache(dir)
		_, err = cache.Open(podinfo)
		require.ErrorIs(t, err, ErrNotCached, folder)
		require.NoError(t, cache.Put(podinfo, "", chartOf(t, "one")))
		assert.Equal(t, "one", chartText(t, cache, podinfo))
	}
}

func TestRunsShareACache(t *testing.T) {
	dir := t.TempDir()
	var wg sync.WaitGroup
	for i := range 8 {
		content := chartOf(t, fmt.Sprint("version ", i%2))
		wg.Go(func() {
			assert.NoError(t, NewCache(dir).Put(podinfo, "", content))
			_, err := NewCache(dir).Open(podinfo)
			assert.NoError(t, err)
		})
	}
	wg.Wait()
}

func archiveOf(t *testing.T, headers ...tar.Header) *bytes.Buffer {
	t.Helper()
	var b bytes.Buffer
	zipped, err := gzip.NewWriterLevel(&b, gzip.BestSpeed)
	require.NoError(t, err)
	archive := tar.NewWriter(zipped)
	for _, header := range headers {
		require.NoError(t, archive.WriteHeader(&header))
		_, err := archive.Write(make([]byte, header.Size))
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	require.NoError(t, zipped.Close())
	return &b
}

func TestUntarConfinesLinks(t *testing.T) {
	content, err := Untar(Chart, archiveOf(t,
		tar.Header{Name: "podinfo/", Typeflag: tar.TypeDir},
		tar.Header{Name: "podinfo/Chart.yaml", Size: 3},
		tar.Header{Name: "podinfo/huge", Size: tree.MaxFileSize + 1},
		tar.Header{Name: "podinfo/inside", Typeflag: tar.TypeSymlink, Linkname: "Chart.yaml"},
		tar.Header{Name: "podinfo/outside", Typeflag: tar.TypeSymlink, Linkname: "../other"},
	))
	require.NoError(t, err)
	cache := NewCache(t.TempDir())
	require.NoError(t, cache.Put(podinfo, "", content))
	files, err := cache.Open(podinfo)
	require.NoError(t, err)

	data, err := files.ReadFile("inside")
	require.NoError(t, err)
	assert.Len(t, data, 3)
	_, err = files.ReadFile("outside")
	require.ErrorIs(t, err, tree.ErrOutside)
	_, err = files.ReadFile("huge")
	require.ErrorIs(t, err, tree.ErrTooLarge)
}

func TestUntarRefuses(t *testing.T) {
	many := make([]tar.Header, maxFiles+1)
	for i := range many {
		many[i].Name = fmt.Sprint("a/", i)
	}
	for want, archive := range map[string]*bytes.Buffer{
		"not a gzipped tar": bytes.NewBufferString("<html>Sign in</html>"),
		"not inside it":     archiveOf(t, tar.Header{Name: "a/../../b"}),
		"no Chart.yaml":     archiveOf(t, tar.Header{Name: "a/values.yaml"}),
		"20000 files":       archiveOf(t, many...),
		"100 MiB":           archiveOf(t, tar.Header{Name: "a/b", Size: MaxBytes + 1}),
	} {
		_, err := Untar(Chart, archive)
		assert.ErrorContains(t, err, want)
	}
}

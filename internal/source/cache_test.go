package source

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheCacheOfTheFirstReleaseOpens(t *testing.T) {
	// testdata/v1 was written by the first release, for the range 6.x of podinfo.
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/v1")))
	ref := Ref{Kind: OCI, URL: "oci://127.0.0.1:5000/podinfo", Range: "6.x", PlainHTTP: true}
	filtered := ref
	filtered.TagFilter = "^6"
	cache := NewCache(dir)
	assert.Equal(t, "name: podinfo\n", chartText(t, cache, ref))
	assert.Equal(t, "name: podinfo\n", chartText(t, cache, filtered))

	// What is stored now was chosen without the filter, and is known to be.
	require.NoError(t, cache.Put(ref, "", chartOf(t, "unfiltered")))
	_, err := NewCache(dir).Open(filtered)
	assert.ErrorIs(t, err, ErrNotCached)
}

func TestTrimDropsWhatWasUsedLongestAgo(t *testing.T) {
	dir := t.TempDir()
	version := func(text string) Ref { return Ref{Kind: Chart, Name: "podinfo", Version: text} }
	var size int64
	for i, text := range []string{"1", "2", "3", "4"} {
		cache := NewCache(dir)
		require.NoError(t, cache.Put(version(text), "", chartOf(t, text)))
		file := cache.treePath(cache.entries[version(text)].Tree)
		require.NoError(t, os.Chtimes(file, time.Time{}, time.Now().AddDate(0, 0, i-10)))
		info, err := os.Stat(file)
		require.NoError(t, err)
		size = info.Size()
	}
	chartText(t, NewCache(dir), version("1"))

	require.NoError(t, NewCache(dir).Trim(2*size))
	for text, kept := range map[string]bool{"1": true, "2": false, "3": false, "4": true} {
		_, cached := NewCache(dir).Revision(version(text))
		assert.Equal(t, kept, cached, text)
	}

	inUse := NewCache(dir)
	chartText(t, inUse, version("4"))
	require.NoError(t, inUse.Trim(0))
	assert.Equal(t, "4", chartText(t, NewCache(dir), version("4")))
	entries, err := filepath.Glob(filepath.Join(dir, "sources", layout, "refs", "*"))
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}

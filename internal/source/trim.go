package source

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// MaxCacheBytes is the size to which a fetch trims the cache.
const MaxCacheBytes = 1 << 30

// markUsed records the use of a tree as its file's time of modification. A
// cache that cannot be written to is still good to read, so errors are dropped.
func (c *Cache) markUsed(digest string) {
	_ = os.Chtimes(c.treePath(digest), time.Time{}, time.Now())
}

// Trim deletes the sources that were used longest ago, until the rest take no
// more than limit bytes. It keeps those that c has opened or stored, whatever
// their size.
func (c *Cache) Trim(limit int64) error {
	trees, err := c.treeFiles()
	if err != nil {
		return fmt.Errorf("trim the cache: %w", err)
	}
	var total int64
	for _, info := range trees {
		total += info.Size()
	}
	if total <= limit {
		return nil
	}

	inUse := c.treesInUse()
	deleted := map[string]bool{}
	slices.SortFunc(trees, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	for _, info := range trees {
		digest := strings.TrimSuffix(info.Name(), ".zip")
		if total <= limit || inUse[digest] {
			continue
		}
		err := os.Remove(filepath.Join(c.dir, "trees", info.Name()))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("trim the cache: %w", err)
		}
		total -= info.Size()
		deleted[digest] = true
	}
	c.deleteEntries(deleted)
	return nil
}

func (c *Cache) treeFiles() ([]fs.FileInfo, error) {
	entries, err := os.ReadDir(filepath.Join(c.dir, "trees"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var infos []fs.FileInfo
	for _, e := range entries {
		// Another run may have deleted the file meanwhile.
		if info, err := e.Info(); err == nil {
			infos = append(infos, info)
		}
	}
	return infos, nil
}

func (c *Cache) treesInUse() map[string]bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	inUse := map[string]bool{}
	for _, e := range c.entries {
		inUse[e.Tree] = true
	}
	return inUse
}

// deleteEntries deletes the entries that lead to the given trees. One that
// stays behind does no harm: it counts as not cached.
func (c *Cache) deleteEntries(trees map[string]bool) {
	dir := filepath.Join(c.dir, "refs")
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		name := filepath.Join(dir, file.Name())
		if e, ok := readEntry(name); ok && trees[e.Tree] {
			_ = os.Remove(name)
		}
	}
}

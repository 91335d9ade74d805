package source

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/synclint/synclint/internal/atomicfile"
	"github.com/synclint/synclint/internal/tree"
)

// ErrNotCached means that a source has not been fetched, or that its entry is
// damaged. Fetching cures both.
var ErrNotCached = errors.New("is not in the cache")

// layout changes whenever an older release could misread what is written.
const layout = "v1"

// A Cache holds fetched sources:
//
//	sources/v1/refs/HASH.json  what a Ref led to when it was last fetched
//	sources/v1/trees/HASH.zip  a tree of files, named by its own SHA-256
//
// A tree is one file so that it appears all at once, is verified as a whole,
// and puts no name or link of a stranger's choosing on the disk. Any number of
// goroutines and processes may share a Cache.
type Cache struct {
	dir string

	mu      sync.Mutex
	entries map[Ref]entry
	trees   map[string]func() (*tree.Tree, error) // by digest
}

// An entry is the content of a file under refs.
type entry struct {
	Source   string `json:"source"` // for whoever looks into the directory
	Revision string `json:"revision"`
	Tree     string `json:"tree"`
	// TagRules is true if the Ref's TagFilter and PartialTags chose the revision
	// and are part of the entry's name. An entry without it was stored by a
	// release that knew neither, and serves a Ref with any.
	TagRules bool `json:"tagRules,omitempty"`
}

// NewCache returns the cache beneath dir. It creates nothing until written to.
func NewCache(dir string) *Cache {
	return &Cache{
		dir:     filepath.Join(dir, "sources", layout),
		entries: map[Ref]entry{},
		trees:   map[string]func() (*tree.Tree, error){},
	}
}

// Open returns a source's files, or ErrNotCached. Sources with equal content
// share one Tree.
func (c *Cache) Open(ref Ref) (*tree.Tree, error) {
	if _, t, ok := c.load(ref); ok {
		return t, nil
	}
	if plain := ref.withoutTagRules(); plain != ref {
		if e, t, ok := c.load(plain); ok && !e.TagRules {
			return t, nil
		}
	}
	return nil, fmt.Errorf("%s %w", ref, ErrNotCached)
}

func (r Ref) withoutTagRules() Ref {
	r.TagFilter = ""
	r.PartialTags = false
	return r
}

// Revision returns what was given to Put with the source. The result is false
// if the source has yet to be stored under this very Ref, or is damaged.
func (c *Cache) Revision(ref Ref) (string, bool) {
	e, _, ok := c.load(ref)
	return e.Revision, ok
}

// Put stores a source. The revision is whatever tells its fetcher that the
// source is unchanged, such as a commit or a digest.
func (c *Cache) Put(ref Ref, revision string, content *Content) error {
	packed, err := content.pack()
	if err != nil {
		return fmt.Errorf("pack the files: %w", err)
	}
	e := entry{Source: ref.String(), Revision: revision, Tree: hash(packed), TagRules: true}
	text, err := json.Marshal(e)
	if err != nil {
		return fmt.Errorf("encode the cache entry: %w", err)
	}
	// The tree goes first, so that no reader finds an entry without it.
	if err := write(c.treePath(e.Tree), packed); err != nil {
		return err
	}
	if err := write(c.entryPath(ref), text); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries[ref] = e
	return nil
}

// load remembers only successes, so that a later fetch becomes visible.
func (c *Cache) load(ref Ref) (entry, *tree.Tree, bool) {
	c.mu.Lock()
	e, ok := c.entries[ref]
	if !ok {
		e, ok = readEntry(c.entryPath(ref))
	}
	if !ok {
		c.mu.Unlock()
		return entry{}, nil, false
	}
	c.entries[ref] = e
	open := c.trees[e.Tree]
	if open == nil {
		open = sync.OnceValues(func() (*tree.Tree, error) { return c.readTree(e.Tree) })
		c.trees[e.Tree] = open
	}
	c.mu.Unlock()

	t, err := open()
	if err != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.entries, ref)
		delete(c.trees, e.Tree)
		return entry{}, nil, false
	}
	return e, t, true
}

func readEntry(name string) (entry, bool) {
	var e entry
	text, err := os.ReadFile(name)
	if err != nil || json.Unmarshal(text, &e) != nil {
		return entry{}, false
	}
	digest, err := hex.DecodeString(e.Tree)
	return e, err == nil && len(digest) == sha256.Size
}

func (c *Cache) readTree(digest string) (*tree.Tree, error) {
	packed, err := os.ReadFile(c.treePath(digest))
	if err != nil {
		return nil, err
	}
	if hash(packed) != digest {
		return nil, ErrNotCached
	}
	c.markUsed(digest)
	return unpack(packed)
}

func (c *Cache) treePath(digest string) string {
	return filepath.Join(c.dir, "trees", digest+".zip")
}

func (c *Cache) entryPath(ref Ref) string {
	if ref.Kind != File {
		ref.URL = strings.TrimRight(ref.URL, "/")
	}
	key := fmt.Appendf(nil, "%q %q %q %q %q %q %t", ref.Kind, ref.URL, ref.Name, ref.Version, ref.Range, ref.MediaType, ref.PlainHTTP)
	if ref != ref.withoutTagRules() {
		key = fmt.Appendf(key, " %q %t", ref.TagFilter, ref.PartialTags)
	}
	return filepath.Join(c.dir, "refs", hash(key)+".json")
}

func hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// write keeps the file from other users: the source may be a private one.
func write(name string, data []byte) error {
	err := os.MkdirAll(filepath.Dir(name), 0o700)
	if err == nil {
		err = atomicfile.Write(name, data, 0o600)
	}
	if err != nil {
		return fmt.Errorf("write to the cache: %w", err)
	}
	return nil
}

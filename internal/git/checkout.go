package git

import (
	"context"
	"errors"
	"strings"

	"github.com/synclint/synclint/internal/tree"
)

// A Checkout gives a repository's working tree, its index and its commits as
// trees. They share the files that are the same, and so all that is worked out
// from those.
type Checkout struct {
	// Working holds the files that are tracked, or would be if they were added.
	// What a sparse checkout leaves out is read from Git.
	Working *tree.Tree
	// Notices say where a tree may not be exact.
	Notices []string

	repo  *Repo
	store *store
	index index
	// status is nil until a tree is compared with the working tree.
	status     *status
	submodules map[string]*Checkout
}

// An index is what git ls-files says.
type index struct {
	entries map[string]Entry
	// unwatched are the files whose edits Git has been told to overlook, as in
	// a sparse checkout, and those with a conflict.
	unwatched map[string]bool
	// sparse are the files that a sparse checkout may leave out.
	sparse    []string
	untracked []string
	conflicts bool
}

func (r *Repo) readIndex(ctx context.Context) (index, error) {
	out, err := r.online(ctx).Output(ctx, "ls-files", "-z", "--stage", "-v", "--cached", "--others", "--exclude-standard")
	lines := records(out)
	idx := index{entries: make(map[string]Entry, len(lines)), unwatched: map[string]bool{}}
	for _, line := range lines {
		// "? NAME", or "TAG MODE ID STAGE\tNAME"
		if name, ok := strings.CutPrefix(line, "? "); ok {
			// A name that ends in a slash is another repository that happens to lie here.
			if !strings.HasSuffix(name, "/") {
				idx.untracked = append(idx.untracked, name)
			}
			continue
		}
		head, name, _ := strings.Cut(line, "\t")
		fields := strings.Fields(head)
		if len(fields) != 4 {
			continue
		}
		idx.entries[name] = Entry{Name: name, Mode: fields[1], ID: fields[2]}
		if fields[0] != "H" {
			idx.unwatched[name] = true
		}
		if strings.EqualFold(fields[0], "S") {
			idx.sparse = append(idx.sparse, name)
		}
		if fields[3] != "0" {
			idx.conflicts = true
		}
	}
	return idx, err
}

// Open lists the repository's files. The names in always count even if Git
// ignores them. The trees' files can be read as long as ctx lasts.
func (r *Repo) Open(ctx context.Context, always []string) (*Checkout, error) {
	c, err := r.open(ctx, "")
	if err != nil {
		return nil, err
	}
	names := make([]string, 0, len(c.index.entries))
	for name := range c.index.entries {
		names = append(names, name)
	}
	names = append(names, c.index.untracked...)
	names = append(names, always...)

	fromGit := map[string]*tree.File{}
	for _, name := range c.index.sparse {
		fromGit[name] = c.store.file(c.index.entries[name], tree.ErrSparse)
	}
	c.Working = tree.Checkout(r.Top, names, fromGit)
	return c, nil
}

// open returns a Checkout that still lacks its working tree.
func (r *Repo) open(ctx context.Context, submodule string) (*Checkout, error) {
	idx, err := r.readIndex(ctx)
	if err != nil {
		return nil, err
	}
	return &Checkout{repo: r, store: newStore(ctx, r, submodule), index: idx, submodules: map[string]*Checkout{}}, nil
}

// Staged returns the tree that git commit would record.
func (c *Checkout) Staged(ctx context.Context) (*tree.Tree, error) {
	if c.index.conflicts {
		return nil, errors.New("the index has conflicts: resolve them, and git add the files")
	}
	if err := c.readStatus(ctx); err != nil {
		return nil, err
	}
	var entries []Entry
	for name, e := range c.index.entries {
		if !c.status.onlyIntended[name] {
			entries = append(entries, e)
		}
	}
	return c.tree(ctx, entries)
}

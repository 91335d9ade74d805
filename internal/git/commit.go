package git

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/tree"
)

// Commit returns the tree of a commit.
func (c *Checkout) Commit(ctx context.Context, commit string) (*tree.Tree, error) {
	// A treeless clone fetches the commit's directories here, if it may.
	entries, err := c.repo.online(ctx).ListTree(ctx, commit)
	isPartial := c.repo.configuration(ctx).promisor != ""
	if err != nil && isPartial && c.repo.Access == nil {
		return nil, fmt.Errorf("this partial clone lacks the directories of commit %s; lint with --fetch to get them", commit)
	}
	if err != nil {
		return nil, err
	}
	c.store.addCommit(commit)
	if err := c.readStatus(ctx); err != nil {
		return nil, err
	}
	files, err := c.tree(ctx, entries)
	if err == nil && isPartial {
		c.noteAbsent(files)
	}
	return files, err
}

// tree returns the tree of some entries.
func (c *Checkout) tree(ctx context.Context, entries []Entry) (*tree.Tree, error) {
	c.identify(ctx, entries)
	files := make(map[string]*tree.File, len(entries))
	c.addIgnored(files)
	for _, e := range entries {
		switch {
		case e.Mode == SubmoduleMode:
			c.addSubmodule(ctx, files, e)
		case c.holds(e):
			files[e.Name] = c.Working.Entry(e.Name)
		default:
			files[e.Name] = c.store.file(e, tree.ErrNotCloned)
		}
	}
	return tree.New(files), ctx.Err()
}

// addIgnored adds the files of the working tree that Git ignores. No revision
// changes them, so they belong to each.
func (c *Checkout) addIgnored(files map[string]*tree.File) {
	listed := map[string]bool{}
	for _, name := range c.index.untracked {
		listed[name] = true
	}
	for _, e := range c.index.entries {
		if e.Mode == SubmoduleMode {
			for _, name := range c.Working.Under(e.Name) {
				listed[name] = true
			}
		}
	}
	for _, name := range c.Working.Paths() {
		if _, tracked := c.index.entries[name]; !tracked && !listed[name] {
			files[name] = c.Working.Entry(name)
		}
	}
}

var errNotCheckedOut = errors.New("the submodule is not checked out")

// addSubmodule adds the files that a submodule has at the commit which e names.
func (c *Checkout) addSubmodule(ctx context.Context, files map[string]*tree.File, e Entry) {
	inner, err := c.submoduleTree(ctx, e)
	if err == nil {
		for _, name := range inner.Paths() {
			files[path.Join(e.Name, name)] = inner.Entry(name)
		}
		return
	}

	onDisk := c.Working.Under(e.Name)
	unmoved := c.index.entries[e.Name] == e
	switch {
	case unmoved && len(onDisk) > 0:
		// The files were copied without their history, as into a container image.
		for _, name := range onDisk {
			files[name] = c.Working.Entry(name)
		}
	case unmoved && c.Working.Entry(e.Name) != nil:
		files[e.Name] = c.Working.Entry(e.Name)
	default:
		files[e.Name] = c.store.file(e, tree.ErrSubmodule)
		if len(onDisk) > 0 {
			c.notify("cannot read the submodule %s at %s, so its changes are not compared; fetch that commit, or lint with --fetch",
				path.Join(c.store.submodule, e.Name), e.ID)
		}
	}
}

func (c *Checkout) submoduleTree(ctx context.Context, e Entry) (*tree.Tree, error) {
	sub, err := c.submodule(ctx, e.Name)
	if err != nil {
		return nil, err
	}
	if err := sub.repo.Obtain(ctx, e.ID); err != nil {
		return nil, err
	}
	files, err := sub.Commit(ctx, e.ID)
	c.Notices = append(c.Notices, sub.Notices...)
	sub.Notices = nil
	return files, err
}

// submodule returns the checkout of a submodule, which shares its files with c.
func (c *Checkout) submodule(ctx context.Context, name string) (*Checkout, error) {
	if sub := c.submodules[name]; sub != nil {
		return sub, nil
	}
	top := filepath.Join(c.repo.Top, name)
	if len(c.Working.Under(name)) == 0 || !isTop(top) {
		return nil, errNotCheckedOut
	}
	repo := &Repo{Top: top, Access: c.repo.Access, separate: true}
	sub, err := repo.open(ctx, path.Join(c.store.submodule, name))
	if err != nil {
		return nil, err
	}
	sub.Working = c.Working.Sub(name)
	c.submodules[name] = sub
	return sub, nil
}

// noteAbsent says which changed manifests a partial clone lacks the old text of.
func (c *Checkout) noteAbsent(files *tree.Tree) {
	var absent []string
	for _, name := range tree.Differences(files, c.Working) {
		if f := files.Entry(name); f != nil && isManifest(name) {
			if _, err := f.Read(); errors.Is(err, tree.ErrNotCloned) {
				absent = append(absent, path.Join(c.store.submodule, name))
			}
		}
	}
	if len(absent) > 0 {
		c.notify("this partial clone lacks the base's version of %s, so what is rendered from that is not compared; lint with --fetch", display.And(absent))
	}
}

func (c *Checkout) notify(format string, args ...any) {
	notice := fmt.Sprintf(format, args...)
	if !slices.Contains(c.Notices, notice) {
		c.Notices = append(c.Notices, notice)
	}
}

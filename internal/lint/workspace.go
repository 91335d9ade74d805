package lint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/synclint/synclint/internal/config"
	"github.com/synclint/synclint/internal/git"
	"github.com/synclint/synclint/internal/tree"
)

// A workspace is the checkout that a run is about.
type workspace struct {
	// top is the directory that file names are relative to.
	top string
	// project is the directory beneath top that controllers see as the top of
	// the repository, and scope the one beneath that which is asked about.
	project, scope string
	git            *git.Repo // nil outside Git
	files          *tree.Tree
	urls, branches []string
}

// Top returns the directory that the file names in a report are relative to.
func Top(opts Options) (string, error) {
	w, err := locate(opts.Path)
	return w.top, err
}

func locate(name string) (workspace, error) {
	start, err := filepath.Abs(cmp.Or(name, "."))
	if err == nil {
		start, err = filepath.EvalSymlinks(start)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return workspace{}, fmt.Errorf("%s does not exist", name)
	} else if err != nil {
		return workspace{}, err
	}
	dir := start
	if info, err := os.Stat(start); err == nil && !info.IsDir() {
		dir = filepath.Dir(start)
	}

	w := workspace{git: git.Find(dir), scope: "."}
	project, configured := configuredAbove(dir, w.git)
	switch {
	case w.git != nil:
		w.top = w.git.Top
	case configured:
		w.top = project
	default:
		w.top = dir
	}
	if !configured {
		project = w.top
	}
	if w.project = relative(w.top, project); name != "" {
		w.scope = relative(project, start)
	}
	return w, nil
}

// configuredAbove returns the nearest directory that has a configuration. One
// within a repository makes that directory a project of its own.
func configuredAbove(dir string, repo *git.Repo) (string, bool) {
	for ; ; dir = filepath.Dir(dir) {
		if slices.ContainsFunc(config.Names, func(name string) bool {
			_, err := os.Lstat(filepath.Join(dir, name))
			return err == nil
		}) {
			return dir, true
		}
		if dir == filepath.Dir(dir) || repo != nil && dir == repo.Top {
			return "", false
		}
	}
}

func relative(base, target string) string {
	rel, err := filepath.Rel(base, target)
	if err != nil {
		return filepath.ToSlash(target)
	}
	return filepath.ToSlash(rel)
}

func openWorkspace(ctx context.Context, opts Options) (*workspace, error) {
	w, err := locate(opts.Path)
	if err != nil {
		return nil, err
	}
	var names, sparse []string
	var wg sync.WaitGroup
	if w.git == nil {
		w.branches = []string{"main", "master"}
		names, err = tree.List(w.top)
	} else {
		wg.Go(func() {
			w.urls, w.branches = w.git.Remotes(ctx), w.git.Branches(ctx)
			if opts.Base != "" && opts.Branch == "" {
				opts.Branch = w.git.BranchOf(ctx, opts.Base)
			}
		})
		names, sparse, err = w.git.Files(ctx)
	}
	// The configuration counts even if Git ignores it.
	for _, name := range config.Names {
		names = append(names, path.Join(w.project, name))
	}
	w.files = tree.Checkout(w.top, names, sparse)
	if wg.Wait(); opts.Branch != "" {
		w.branches = append(w.branches, opts.Branch)
	}
	return &w, err
}

// base returns the tree to compare with, and the paths that differ from it.
func (w *workspace) base(ctx context.Context, opts Options) (*tree.Tree, []string, error) {
	if w.git == nil {
		return nil, nil, fmt.Errorf("a base needs a Git repository, and %s is in none", w.top)
	}
	resolve := w.git.MergeBase
	if opts.BaseIsExact {
		resolve = w.git.Resolve
	}
	commit, err := resolve(ctx, opts.Base)
	if err != nil {
		return nil, nil, fmt.Errorf("find the base: %w", err)
	}
	return w.git.Commit(ctx, commit, w.files)
}

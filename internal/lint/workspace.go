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
	// git and checkout are nil outside Git.
	git      *git.Repo
	checkout *git.Checkout
	// files is the working tree or, with Options.Staged, the index.
	files          *tree.Tree
	urls, branches []string
	// notices say where files, or the base, may not be exact.
	notices []string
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
	w.project = relative(w.top, project)
	if name != "" {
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
		atRepositoryTop := repo != nil && dir == repo.Top
		if atRepositoryTop || dir == filepath.Dir(dir) {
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
	if w.git == nil {
		err = w.readDirectory(opts)
	} else {
		err = w.readCheckout(ctx, opts)
	}
	return &w, err
}

// readDirectory reads a workspace that is not under Git.
func (w *workspace) readDirectory(opts Options) error {
	if opts.Staged {
		return fmt.Errorf("--staged needs a Git repository, and %s is in none", w.top)
	}
	names, err := tree.List(w.top)
	w.files = tree.Checkout(w.top, names, nil)
	w.branches = slices.Clone(git.UsualDefaults)
	return err
}

func (w *workspace) readCheckout(ctx context.Context, opts Options) error {
	w.git.Access = opts.GitAccess
	if opts.Fetch && opts.GitAccess == nil {
		w.git.Access = &git.Access{}
	}
	var wg sync.WaitGroup
	defer wg.Wait()
	wg.Go(func() {
		w.urls = w.git.Remotes(ctx)
		w.branches = w.git.Branches(ctx, opts.Base, opts.Branch)
		if opts.DefaultBranch != "" {
			w.branches = append(w.branches, opts.DefaultBranch)
		}
	})

	// The configuration counts even if Git ignores it.
	var configs []string
	for _, name := range config.Names {
		configs = append(configs, path.Join(w.project, name))
	}
	var err error
	w.checkout, err = w.git.Open(ctx, configs)
	if err != nil {
		return err
	}
	w.files = w.checkout.Working
	if opts.Staged {
		w.files, err = w.checkout.Staged(ctx)
	}
	w.notices = w.checkout.Notices
	return err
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
	if err != nil && opts.Staged && opts.Base == "HEAD" {
		// A repository's first commit is compared with nothing.
		return tree.New(nil), w.files.Paths(), nil
	}
	if err != nil {
		return nil, nil, fmt.Errorf("find the base: %w", err)
	}
	files, err := w.checkout.Commit(ctx, commit)
	if err != nil {
		return nil, nil, fmt.Errorf("read the base: %w", err)
	}
	w.notices = w.checkout.Notices
	return files, tree.Differences(files, w.files), nil
}

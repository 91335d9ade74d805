// Package git reads a repository's files and history through the git program.
package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Repo is a working tree under Git.
type Repo struct {
	// Top is the working tree's directory.
	Top string
	// Access, if it is set, lets the repository fetch what a shallow or partial
	// clone lacks. Without it, nothing is fetched and nothing is written.
	Access *Access

	// separate is true of a submodule or an added working tree, as opposed to
	// the repository whose hook may be running.
	separate bool

	readConfig sync.Once
	config     config
}

// Access is the permission and the means to reach a repository's own remotes.
// The zero value uses the user's credentials.
type Access struct {
	// Settings can supply a login.
	Settings []Setting
	// RetryPause is the wait before a failed fetch is repeated.
	RetryPause time.Duration
}

// Find returns the repository around an absolute directory, or nil.
func Find(dir string) *Repo {
	for !isTop(dir) {
		parent := filepath.Dir(dir)
		if parent == dir {
			return nil
		}
		dir = parent
	}
	return &Repo{Top: dir}
}

func isTop(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}

// config is what synclint needs of a repository's configuration.
type config struct {
	urls []string
	// promisor is the remote that has the objects which a partial clone lacks.
	// It is "" in a complete clone.
	promisor string
	// filters are the names of the clean and smudge filters.
	filters []string
}

func (r *Repo) configuration(ctx context.Context) config {
	r.readConfig.Do(func() {
		const keys = `^(remote\..*\.(url|promisor)|filter\..*\.(clean|smudge|process)|extensions\.partialclone)$`
		out, _ := r.plainRunner().Output(ctx, "config", "-z", "--get-regexp", keys) // It fails if there is none.
		r.config = parseConfig(out)
	})
	return r.config
}

func parseConfig(out string) config {
	var c config
	for _, record := range records(out) {
		key, value, _ := strings.Cut(record, "\n")
		section, rest, _ := strings.Cut(key, ".")
		name := rest[:max(0, strings.LastIndex(rest, "."))]
		switch {
		case section == "extensions":
			c.promisor = value
		case section == "filter":
			c.filters = append(c.filters, name)
		case strings.HasSuffix(key, ".url"):
			c.urls = append(c.urls, value)
		case value == "true":
			c.promisor = name
		}
	}
	slices.Sort(c.filters)
	c.filters = slices.Compact(c.filters)
	return c
}

// plainRunner trusts the repository whoever owns it: in a container the
// checkout has another owner, which Git would refuse.
func (r *Repo) plainRunner() Runner {
	return Runner{
		Dir:                r.Top,
		Settings:           []Setting{{"safe.directory", filepath.ToSlash(r.Top)}, {"diff.autoRefreshIndex", "false"}},
		Env:                []string{"GIT_LITERAL_PATHSPECS=1"},
		InheritsRepository: !r.separate,
	}
}

// runner turns the filters off, since one may run a script from the working tree.
func (r *Repo) runner(ctx context.Context) Runner {
	runner := r.plainRunner()
	for _, name := range r.configuration(ctx).filters {
		for _, key := range []string{"clean", "smudge", "process", "required"} {
			runner.Settings = append(runner.Settings, Setting{"filter." + name + "." + key, ""})
		}
	}
	return runner
}

// offline returns a runner that fetches nothing, even in a partial clone.
func (r *Repo) offline(ctx context.Context) Runner {
	runner := r.runner(ctx)
	// Older versions of Git ignore the first, and are stopped by the second.
	runner.Env = append(runner.Env, "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=")
	return runner
}

// online returns a runner that may fetch, if the repository has Access.
func (r *Repo) online(ctx context.Context) Runner {
	if r.Access == nil {
		return r.offline(ctx)
	}
	runner := r.runner(ctx)
	runner.Settings = append(runner.Settings, r.Access.Settings...)
	return runner
}

func (r *Repo) run(ctx context.Context, args ...string) (string, error) {
	return r.offline(ctx).Output(ctx, args...)
}

// Remotes lists the URLs of the remotes.
func (r *Repo) Remotes(ctx context.Context) []string { return r.configuration(ctx).urls }

// Head returns the commit that is checked out, or "" before the first commit.
// An error means that Git cannot read the repository.
func (r *Repo) Head(ctx context.Context) (string, error) {
	if commit := r.Commit(ctx, "HEAD"); commit != "" {
		return commit, nil
	}
	_, err := r.run(ctx, "rev-parse", "--git-dir")
	return "", err
}

// Commit returns the commit that a revision names, or "" if the clone has none.
func (r *Repo) Commit(ctx context.Context, revision string) string {
	out, _ := r.run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	return strings.TrimSpace(out)
}

// Resolve is Commit, with an error that says what to do if there is none.
func (r *Repo) Resolve(ctx context.Context, revision string) (string, error) {
	commit := r.Commit(ctx, revision)
	if commit == "" {
		return "", fmt.Errorf("%s is no commit of this repository; fetch it, or deepen a shallow clone", revision)
	}
	return commit, nil
}

// MergeBase returns the commit at which HEAD left a revision.
func (r *Repo) MergeBase(ctx context.Context, revision string) (string, error) {
	out, err := r.run(ctx, "merge-base", "--end-of-options", revision+"^{commit}", "HEAD")
	if err == nil {
		return strings.TrimSpace(out), nil
	}
	if _, err := r.Resolve(ctx, revision); err != nil {
		return "", err
	}
	return "", fmt.Errorf("%s and HEAD have no commit in common here; a shallow clone needs git fetch --unshallow", revision)
}

// Parents reads a commit's parents from the commit itself, since at depth 1
// HEAD^1 does not resolve.
func (r *Repo) Parents(ctx context.Context, commit string) []string {
	text, _ := r.run(ctx, "cat-file", "commit", commit) // A commit that is not there has none.
	header, _, _ := strings.Cut(text, "\n\n")
	var parents []string
	for line := range strings.SplitSeq(header, "\n") {
		if parent, ok := strings.CutPrefix(line, "parent "); ok {
			parents = append(parents, parent)
		}
	}
	return parents
}

// Diff returns what git diff prints for the arguments, with renames found and
// none of the user's programs run.
func (r *Repo) Diff(ctx context.Context, args ...string) (string, error) {
	command := []string{"diff", "--no-ext-diff", "--no-textconv", "--no-color", "--ignore-submodules", "-M"}
	return r.online(ctx).Output(ctx, append(command, args...)...)
}

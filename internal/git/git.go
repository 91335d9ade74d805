// Package git reads a repository's files and history through the git program.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A Repo is a working tree under Git.
type Repo struct {
	// Top is the working tree's directory.
	Top string
}

// Find returns the repository around an absolute directory, or nil.
func Find(dir string) *Repo {
	for {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return &Repo{dir}
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return nil
		}
		dir = parent
	}
}

// Command prepares a run of git in the repository. In a container the checkout
// has another owner, which git would refuse; in return nothing that the
// repository's own configuration names is run, and nothing is written.
func (r *Repo) Command(ctx context.Context, args ...string) *exec.Cmd {
	options := []string{"-c", "safe.directory=" + filepath.ToSlash(r.Top), "-c", "core.fsmonitor=false", "-C", r.Top}
	cmd := exec.CommandContext(ctx, "git", append(options, args...)...)
	cmd.Env = append(os.Environ(), "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "GIT_NO_LAZY_FETCH=1")
	return cmd
}

func (r *Repo) run(ctx context.Context, args ...string) (string, error) {
	out, err := r.Command(ctx, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = errors.New(string(bytes.TrimSpace(exit.Stderr)))
	}
	if err != nil {
		return "", fmt.Errorf("git %s: %w", args[0], err)
	}
	return string(out), nil
}

func records(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

// Files lists the files that are tracked, or that would be if they were added,
// and those of them that a sparse checkout may leave out.
func (r *Repo) Files(ctx context.Context) (names, sparse []string, err error) {
	out, err := r.run(ctx, "ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard")
	for _, record := range records(out) {
		// A name that ends in a slash is another repository that happens to lie here.
		if tag, name, _ := strings.Cut(record, " "); !strings.HasSuffix(name, "/") {
			if names = append(names, name); tag == "S" {
				sparse = append(sparse, name)
			}
		}
	}
	return names, sparse, err
}

// Remotes lists the URLs of the remotes.
func (r *Repo) Remotes(ctx context.Context) []string {
	out, _ := r.run(ctx, "config", "-z", "--get-regexp", `^remote\..*\.url$`) // It fails if there is none.
	var urls []string
	for _, record := range records(out) {
		_, url, _ := strings.Cut(record, "\n")
		urls = append(urls, url)
	}
	return urls
}

// Branches lists the names of the branch that is checked out and of the
// remotes' default ones. If these are not known, it gives the usual names.
func (r *Repo) Branches(ctx context.Context) []string {
	out, _ := r.run(ctx, "for-each-ref", "--format=%(HEAD)%(refname) %(symref)", "refs/heads", "refs/remotes/*/HEAD")
	var current, defaults []string
	for line := range strings.Lines(out) {
		name, target, _ := strings.Cut(strings.TrimSpace(line), " ")
		if branch, ok := strings.CutPrefix(name, "*refs/heads/"); ok {
			current = append(current, branch)
		} else if target != "" {
			defaults = append(defaults, strings.TrimPrefix(target, strings.TrimSuffix(name, "HEAD")))
		}
	}
	if defaults == nil {
		defaults = []string{"main", "master"}
	}
	return append(current, defaults...)
}

// BranchOf returns the name of the branch that a revision names, or "".
func (r *Repo) BranchOf(ctx context.Context, revision string) string {
	out, _ := r.run(ctx, "rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", revision)
	name := strings.TrimSpace(out)
	if rest, ok := strings.CutPrefix(name, "refs/remotes/"); ok {
		_, branch, _ := strings.Cut(rest, "/")
		return branch
	}
	if branch, ok := strings.CutPrefix(name, "refs/heads/"); ok {
		return branch
	}
	return ""
}

// Resolve returns the commit that a revision names.
func (r *Repo) Resolve(ctx context.Context, revision string) (string, error) {
	out, err := r.run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	if err != nil {
		return "", fmt.Errorf("%s is no commit of this repository; fetch it, or deepen a shallow clone", revision)
	}
	return strings.TrimSpace(out), nil
}

// MergeBase returns the commit at which HEAD left a revision.
func (r *Repo) MergeBase(ctx context.Context, revision string) (string, error) {
	commit, err := r.Resolve(ctx, revision)
	if err != nil {
		return "", err
	}
	out, err := r.run(ctx, "merge-base", commit, "HEAD")
	if err != nil {
		return "", fmt.Errorf("%s and HEAD have no commit in common here; a shallow clone needs git fetch --unshallow", revision)
	}
	return strings.TrimSpace(out), nil
}

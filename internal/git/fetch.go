package git

import (
	"context"
	"errors"
	"os"
	"strings"
	"time"
)

const (
	fetchAttempts = 3
	fetchTimeout  = 10 * time.Minute
)

var errOffline = errors.New("fetching is not allowed")

// IsShallow reports whether the clone lacks some of the history.
func (r *Repo) IsShallow(ctx context.Context) bool {
	out, _ := r.run(ctx, "rev-parse", "--is-shallow-repository")
	return strings.TrimSpace(out) == "true"
}

// Obtain fetches a commit, without its history, unless the clone has it.
func (r *Repo) Obtain(ctx context.Context, commit string) error {
	if r.Commit(ctx, commit) != "" {
		return nil
	}
	_, err := r.Fetch(ctx, commit)
	return err
}

// Fetch gets a commit or a reference from origin, and returns the commit. A
// shallow clone gets none of its history.
func (r *Repo) Fetch(ctx context.Context, revision string) (string, error) {
	return r.fetchRevision(ctx, "--depth=1", revision)
}

// FetchHistory is Fetch with the whole history.
func (r *Repo) FetchHistory(ctx context.Context, revision string) (string, error) {
	return r.fetchRevision(ctx, "--unshallow", revision)
}

// fetchRevision uses the depth option only in a shallow clone: it would cut a
// complete one short.
func (r *Repo) fetchRevision(ctx context.Context, depth, revision string) (string, error) {
	var args []string
	if r.IsShallow(ctx) {
		args = append(args, depth)
	}
	args = append(args, "--", "origin", revision)
	if err := r.fetch(ctx, r.online(ctx), "", args...); err != nil {
		return "", err
	}
	return r.Commit(ctx, "FETCH_HEAD"), nil
}

// fetchBlobs gets objects that a partial clone lacks, all in one request. The
// options are those with which Git would get them one by one.
func (r *Repo) fetchBlobs(ctx context.Context, ids []string) error {
	runner := r.online(ctx)
	runner.Settings = append(runner.Settings, Setting{"fetch.negotiationAlgorithm", "noop"})
	input := strings.Join(ids, "\n") + "\n"
	return r.fetch(ctx, runner, input, "--no-write-fetch-head", "--filter=blob:none", "--stdin", "--", r.configuration(ctx).promisor)
}

func (r *Repo) fetch(ctx context.Context, runner Runner, input string, args ...string) error {
	if r.Access == nil {
		return errOffline
	}
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	args = append([]string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules"}, args...)
	for attempt := 1; ; attempt++ {
		_, err := runner.pipe(ctx, input, args...)
		if err == nil || attempt == fetchAttempts {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(r.Access.RetryPause):
		}
	}
}

// AddWorktree checks a commit out, whole, in a new temporary directory. The
// caller passes the result to RemoveWorktree.
func (r *Repo) AddWorktree(ctx context.Context, commit string) (*Repo, error) {
	dir, err := os.MkdirTemp("", "synclint-change-")
	if err != nil {
		return nil, err
	}
	added := &Repo{Top: dir, Access: r.Access, separate: true}
	runner := r.online(ctx)
	runner.Settings = append(runner.Settings, Setting{"core.sparseCheckout", "false"})
	if _, err := runner.Output(ctx, "worktree", "add", "--quiet", "--detach", dir, commit); err != nil {
		r.RemoveWorktree(ctx, added)
		return nil, err
	}
	return added, nil
}

// RemoveWorktree undoes AddWorktree. What remains if that fails is litter in a
// temporary directory, so there is no error.
func (r *Repo) RemoveWorktree(ctx context.Context, added *Repo) {
	_, _ = r.run(context.WithoutCancel(ctx), "worktree", "remove", "--force", added.Top)
	_ = os.RemoveAll(added.Top)
}

package action

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/synclint/synclint/internal/git"
)

// A change is the two sides that a run compares, ready to be linted.
type change struct {
	// repo is the working tree to lint, and linted the commit that it holds.
	repo   *git.Repo
	linted string
	// base is empty if everything is to be reported.
	base string
	// head is the commit that comments, annotations and links refer to. On a
	// pull request it is not the test merge that is linted.
	head string
	// pull is the pull request to comment on, if any.
	pull *pullRequest
	// workspace is the workflow's own checkout. It differs from repo if it
	// lacks the change.
	workspace *git.Repo
}

// prepare finds, and fetches if need be, the revisions of an event. baseRef
// overrides the event's base. The caller closes the change, even on an error.
func prepare(ctx context.Context, workspace *git.Repo, e event, baseRef string) (*change, error) {
	ch := &change{repo: workspace, workspace: workspace}
	var err error
	ch.linted, err = workspace.Head(ctx)
	if err != nil {
		return ch, fmt.Errorf("read the checkout: %w", err)
	}
	if ch.linted == "" {
		return ch, errors.New("the checkout has no commit")
	}
	if baseRef != "" && !e.hidesChange && !ch.holds(ctx, e.PullRequest) {
		// The workflow has chosen both sides, perhaps in another repository.
		e = event{}
	}
	ch.pull = e.PullRequest
	if err := ch.findHead(ctx, e); err != nil {
		return ch, fmt.Errorf("the checkout lacks the change, and a pass would prove nothing (the token needs contents: read): %w", err)
	}
	if err := ch.findBase(ctx, e, baseRef); err != nil {
		return ch, fmt.Errorf("no base to compare with, so new findings cannot be told from old ones "+
			"(the token needs contents: read, or set the input base): %w", err)
	}
	return ch, nil
}

func (ch *change) findHead(ctx context.Context, e event) error {
	ch.head = ch.linted
	pull := e.PullRequest
	group := e.MergeGroup
	switch {
	case pull != nil:
		ch.head = pull.Head.SHA
		if ch.holds(ctx, pull) {
			return nil
		}
		// As under pull_request_target. The test merge is stale or missing if
		// the pull request has moved on or conflicts; the head then stands in.
		merge, _ := ch.repo.Fetch(ctx, fmt.Sprintf("refs/pull/%d/merge", pull.Number))
		if merge != "" && ch.isTestMerge(ctx, merge, pull) {
			return ch.checkOut(ctx, merge)
		}
		return ch.checkOut(ctx, ch.head)
	case group != nil && commitID.MatchString(group.HeadSHA) && group.HeadSHA != ch.linted:
		ch.head = group.HeadSHA
		return ch.checkOut(ctx, ch.head)
	}
	return nil
}

// holds reports whether the checkout is a pull request's head or test merge.
func (ch *change) holds(ctx context.Context, pull *pullRequest) bool {
	if pull == nil {
		return false
	}
	return ch.linted == pull.Head.SHA || ch.isTestMerge(ctx, ch.linted, pull)
}

func (ch *change) isTestMerge(ctx context.Context, commit string, pull *pullRequest) bool {
	parents := ch.repo.Parents(ctx, commit)
	return len(parents) == 2 && parents[1] == pull.Head.SHA
}

// checkOut checks a commit out beside the workspace, where no later step of the
// workflow can take a stranger's files for trusted ones.
func (ch *change) checkOut(ctx context.Context, commit string) error {
	if err := ch.workspace.Obtain(ctx, commit); err != nil {
		return err
	}
	added, err := ch.workspace.AddWorktree(ctx, commit)
	if err != nil {
		return err
	}
	ch.repo = added
	ch.linted = commit
	return nil
}

// close removes what checkOut made.
func (ch *change) close(ctx context.Context) {
	if ch.repo != ch.workspace {
		ch.workspace.RemoveWorktree(ctx, ch.repo)
	}
}

func (ch *change) findBase(ctx context.Context, e event, baseRef string) (err error) {
	switch pull := e.PullRequest; {
	case baseRef != "":
		ch.base, err = ch.mergeBase(ctx, baseRef)
	case pull != nil && ch.linted != ch.head:
		// The payload's base.sha can be older than what was merged.
		ch.base = ch.repo.Parents(ctx, ch.linted)[0]
	case pull != nil:
		ch.base, err = ch.forkPoint(ctx, pull)
	case e.MergeGroup != nil:
		ch.base = e.MergeGroup.BaseSHA
	case strings.Trim(e.Before, "0") != "": // all zeros on a new branch
		ch.base = e.Before
	}
	if err != nil || ch.base == "" {
		return err
	}
	return ch.repo.Obtain(ctx, ch.base)
}

// forkPoint returns where a pull request's head leaves its base branch.
func (ch *change) forkPoint(ctx context.Context, pull *pullRequest) (string, error) {
	if parents := ch.repo.Parents(ctx, ch.head); len(parents) == 1 && parents[0] == pull.Base.SHA {
		return pull.Base.SHA, nil
	}
	// The branch is fresher than base.sha, but useless once the pull request
	// has been merged into it.
	if pull.Base.Ref != "" {
		if base, err := ch.mergeBase(ctx, "origin/"+pull.Base.Ref); err == nil && base != ch.head {
			return base, nil
		}
	}
	if !commitID.MatchString(pull.Base.SHA) {
		return "", errors.New("the event names no base commit")
	}
	return ch.mergeBase(ctx, pull.Base.SHA)
}

// mergeBase returns the merge base of ref and the linted commit. It fetches
// their whole history, because in part of it Git can find a wrong one.
func (ch *change) mergeBase(ctx context.Context, ref string) (string, error) {
	if ch.repo.IsShallow(ctx) {
		if _, err := ch.repo.FetchHistory(ctx, ch.linted); err != nil {
			return "", err
		}
	}
	other := ch.repo.Commit(ctx, ref)
	isRelative := strings.ContainsAny(ref, "~^") // such as HEAD~1, which cannot be fetched
	lacksHistory := !isRelative && ch.repo.IsShallow(ctx)
	if other == "" || lacksHistory {
		var err error
		other, err = ch.repo.FetchHistory(ctx, strings.TrimPrefix(ref, "origin/"))
		if err != nil {
			return "", err
		}
	}
	return ch.repo.MergeBase(ctx, other)
}

// resolve returns where a path of the workflow's checkout lies in the linted
// tree. A link must not lead the run away from the change.
func (ch *change) resolve(checkoutTop, path string) (string, error) {
	relative, err := filepath.Rel(checkoutTop, path)
	if err != nil {
		return "", err
	}
	root, err := os.OpenRoot(ch.repo.Top)
	if err != nil {
		return "", err
	}
	defer root.Close()
	if _, err := root.Stat(relative); err != nil {
		return "", fmt.Errorf("the input path: %w", err)
	}
	return filepath.Join(ch.repo.Top, relative), nil
}

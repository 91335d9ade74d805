package github

import (
	"context"
	"slices"
	"strings"

	gh "github.com/google/go-github/v62/github"
)

// A Side is one of the two columns of a diff.
type Side string

// The sides.
const (
	Left  Side = "LEFT"  // deleted lines
	Right Side = "RIGHT" // added and unchanged lines
)

// An Anchor is where a review comment stands: on the lines from Start to End,
// or if they are zero on the file as a whole.
type Anchor struct {
	Path       string
	Side       Side
	Start, End int
}

// A Comment is a review comment or, with no Anchor, one on the conversation.
type Comment struct {
	ID int64
	Anchor
	// Outdated is true if a push changed the comment's lines.
	Outdated bool
	Body     string
}

// A File is one that the pull request changes.
type File struct {
	Path, PreviousPath string
	Removed            bool
	// Hunks is empty if only the name changed, or if TooLarge. GitHub takes no
	// comment on a file whose patch it withholds.
	Hunks    []Hunk
	TooLarge bool
}

// Head returns the commit that the pull request has at its tip now.
func (c *Client) Head(ctx context.Context) (string, error) {
	pull, _, err := c.api.PullRequests.Get(ctx, c.owner, c.repo, c.number)
	return pull.GetHead().GetSHA(), failed("read the pull request", err)
}

// Files lists the changed files. GitHub stops at 3,000.
func (c *Client) Files(ctx context.Context) ([]File, error) {
	listed, err := allPages(func(page gh.ListOptions) ([]*gh.CommitFile, *gh.Response, error) {
		return c.api.PullRequests.ListFiles(ctx, c.owner, c.repo, c.number, &page)
	})
	files := make([]File, len(listed))
	for i, f := range listed {
		isOnlyRenamed := f.GetStatus() == "renamed" && f.GetChanges() == 0
		files[i] = File{
			Path:         f.GetFilename(),
			PreviousPath: f.GetPreviousFilename(),
			Hunks:        ParsePatch(f.GetPatch()),
			Removed:      f.GetStatus() == "removed",
			TooLarge:     f.GetPatch() == "" && !isOnlyRenamed,
		}
	}
	return files, failed("list the changed files", err)
}

// OwnReviewComments lists the review comments with which this token began a
// thread, oldest first.
func (c *Client) OwnReviewComments(ctx context.Context) ([]Comment, error) {
	if err := c.identify(ctx); err != nil {
		return nil, err
	}
	listed, err := allPages(func(page gh.ListOptions) ([]*gh.PullRequestComment, *gh.Response, error) {
		return c.api.PullRequests.ListComments(ctx, c.owner, c.repo, c.number, &gh.PullRequestListCommentsOptions{ListOptions: page})
	})
	var own []Comment
	for _, l := range listed {
		if !c.isViewer(l.User) || l.GetInReplyTo() != 0 {
			continue
		}
		comment := Comment{ID: l.GetID(), Anchor: Anchor{Path: l.GetPath()}, Body: l.GetBody()}
		if !strings.EqualFold(l.GetSubjectType(), "file") {
			comment.Side = Side(l.GetSide())
			comment.Start = l.GetStartLine()
			comment.End = l.GetLine()
			comment.Outdated = l.Line == nil
			if comment.Start == 0 {
				comment.Start = comment.End
			}
		}
		own = append(own, comment)
	}
	return own, failed("list review comments", err)
}

// OwnComments lists this token's comments on the conversation, oldest first.
func (c *Client) OwnComments(ctx context.Context) ([]Comment, error) {
	if err := c.identify(ctx); err != nil {
		return nil, err
	}
	listed, err := allPages(func(page gh.ListOptions) ([]*gh.IssueComment, *gh.Response, error) {
		return c.api.Issues.ListComments(ctx, c.owner, c.repo, c.number, &gh.IssueListCommentsOptions{ListOptions: page})
	})
	var own []Comment
	for _, l := range listed {
		if c.isViewer(l.User) {
			own = append(own, Comment{ID: l.GetID(), Body: l.GetBody()})
		}
	}
	return own, failed("list comments", err)
}

// PostReview posts comments on lines as one review of commit. One comment
// outside the diff fails them all. The body must tell this review from others.
func (c *Client) PostReview(ctx context.Context, commit, body string, comments []Comment) error {
	// Without an event the review would stay pending, and block the next.
	review := &gh.PullRequestReviewRequest{CommitID: &commit, Body: &body, Event: new("COMMENT")}
	for _, comment := range comments {
		draft := &gh.DraftReviewComment{Path: &comment.Path, Body: &comment.Body, Side: new(string(comment.Side)), Line: &comment.End}
		if comment.Start < comment.End {
			draft.StartLine = &comment.Start
			draft.StartSide = draft.Side
		}
		review.Comments = append(review.Comments, draft)
	}
	post := func() error {
		_, _, err := c.api.PullRequests.CreateReview(ctx, c.owner, c.repo, c.number, review)
		return err
	}
	exists := func() (bool, error) {
		if err := c.identify(ctx); err != nil {
			return false, err
		}
		reviews, err := allPages(func(page gh.ListOptions) ([]*gh.PullRequestReview, *gh.Response, error) {
			return c.api.PullRequests.ListReviews(ctx, c.owner, c.repo, c.number, &page)
		})
		return slices.ContainsFunc(reviews, func(r *gh.PullRequestReview) bool {
			return c.isViewer(r.User) && r.GetCommitID() == commit && sameText(r.GetBody(), body)
		}), err
	}
	return failed("post the review", c.create(ctx, post, exists))
}

// PostFileComment comments on a file as a whole, which a review cannot.
func (c *Client) PostFileComment(ctx context.Context, commit, path, body string) error {
	post := func() error {
		comment := &gh.PullRequestComment{CommitID: &commit, Path: &path, Body: &body, SubjectType: new("file")}
		_, _, err := c.api.PullRequests.CreateComment(ctx, c.owner, c.repo, c.number, comment)
		return err
	}
	return failed("comment on a file", c.create(ctx, post, listed(ctx, c.OwnReviewComments, body)))
}

// PostComment adds a comment to the conversation.
func (c *Client) PostComment(ctx context.Context, body string) error {
	post := func() error {
		_, _, err := c.api.Issues.CreateComment(ctx, c.owner, c.repo, c.number, &gh.IssueComment{Body: &body})
		return err
	}
	return failed("post a comment", c.create(ctx, post, listed(ctx, c.OwnComments, body)))
}

// Edit replaces the text of a comment of either kind.
func (c *Client) Edit(ctx context.Context, comment Comment, body string) error {
	err := c.waiter.beforeWrite(ctx)
	switch {
	case err != nil:
	case comment.Path == "":
		_, _, err = c.api.Issues.EditComment(ctx, c.owner, c.repo, comment.ID, &gh.IssueComment{Body: &body})
	default:
		_, _, err = c.api.PullRequests.EditComment(ctx, c.owner, c.repo, comment.ID, &gh.PullRequestComment{Body: &body})
	}
	return failed("edit a comment", err)
}

// listed returns a test of whether a list has a comment with that body.
func listed(ctx context.Context, list func(context.Context) ([]Comment, error), body string) func() (bool, error) {
	return func() (bool, error) {
		comments, err := list(ctx)
		return slices.ContainsFunc(comments, func(c Comment) bool { return sameText(c.Body, body) }), err
	}
}

func sameText(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }

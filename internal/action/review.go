package action

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/synclint/synclint/internal/github"
	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/report"
)

var errSuperseded = errors.New("the pull request has a newer commit")

// A reviewer brings a pull request's comments into line with a report.
type reviewer struct {
	client *github.Client
	// summary holds the report, with the lines of the commit head.
	summary report.Summary
	head    string
	// failing is the run's verdict.
	failing bool
}

// review posts the review, edits earlier comments and keeps the summary. If a
// comment cannot be posted, the summary explains its finding instead.
func (r reviewer) review(ctx context.Context) error {
	existing, err := r.client.OwnComments(ctx)
	if err != nil {
		return err
	}
	p, err := r.plan(ctx)
	if err != nil {
		return err
	}
	if err := r.checkHead(ctx); err != nil {
		return err
	}
	diffErr := r.writeOnDiff(ctx, p)
	if errors.Is(diffErr, github.ErrDenied) {
		return diffErr
	}
	// Writing can take minutes, and the summary is shared with later runs.
	if len(p.onLines)+len(p.onFiles)+len(p.edits) > 0 {
		if err := r.checkHead(ctx); err != nil {
			return err
		}
	}
	r.summary.Commented = p.commented
	r.summary.Mended = p.mended
	return errors.Join(diffErr, r.writeSummary(ctx, existing))
}

func (r reviewer) scope() string { return hash(r.summary.Scope) }

func (r reviewer) checkHead(ctx context.Context) error {
	head, err := r.client.Head(ctx)
	if err == nil && head != r.head {
		return errSuperseded
	}
	return err
}

func (r reviewer) plan(ctx context.Context) (plan, error) {
	comments, err := r.client.OwnReviewComments(ctx)
	if err != nil {
		return plan{}, err
	}
	p := planner{report: r.summary.Report, threads: threadsOf(comments, r.scope()), scope: r.scope(), head: r.head, link: r.summary.Link}
	if len(p.report.Findings) == 0 {
		return p.plan(), nil
	}
	files, err := r.client.Files(ctx)
	if err != nil {
		return plan{}, err
	}
	p.diff = newDiff(files)
	if slices.ContainsFunc(p.threads, func(t *thread) bool { return t.marker.kind == mendedMarker && t.Outdated }) {
		// Without an answer every thread counts as resolved, and is only edited.
		p.unresolved, _ = r.client.Unresolved(ctx)
	}
	return p.plan(), nil
}

// writeOnDiff carries a plan out, and adds what it posts to p.commented. Each
// kind of write stops at its first failure, which the next would share.
func (r reviewer) writeOnDiff(ctx context.Context, p plan) error {
	reviewErr := r.postReview(ctx, p)
	if errors.Is(reviewErr, github.ErrDenied) {
		return reviewErr
	}
	var fileErr, editErr error
	for _, d := range p.onFiles {
		fileErr = r.client.PostFileComment(ctx, r.head, d.Path, d.Body)
		if fileErr != nil {
			break
		}
		p.commented[d.finding.Fingerprint] = true
	}
	for _, e := range p.edits {
		editErr = r.client.Edit(ctx, e.comment, e.body)
		if editErr != nil {
			break
		}
	}
	return errors.Join(reviewErr, fileErr, editErr)
}

func (r reviewer) postReview(ctx context.Context, p plan) error {
	if len(p.onLines) == 0 {
		return nil
	}
	var (
		comments []github.Comment
		findings []lint.Finding
		bodies   []string
	)
	for _, d := range p.onLines {
		comments = append(comments, d.Comment)
		findings = append(findings, d.finding)
		bodies = append(bodies, d.Body)
	}
	text := report.Title(r.summary.Scope) + ": " + report.Counts(findings) + " in this push."
	if unseen := len(r.summary.Report.Findings) - len(p.commented) - len(p.onLines) - len(p.onFiles); unseen > 0 {
		text += fmt.Sprintf(" The summary comment has %d more.", unseen)
	}
	body := marker{kind: reviewMarker, scope: r.scope(), digest: hash(bodies...)}.on(text)
	if err := r.client.PostReview(ctx, r.head, body, comments); err != nil {
		return err
	}
	for _, f := range findings {
		p.commented[f.Fingerprint] = true
	}
	return nil
}

func (r reviewer) writeSummary(ctx context.Context, existing []github.Comment) error {
	text := r.summary.Markdown(report.CommentLimit - markerRoom)
	m := marker{kind: summaryMarker, scope: r.scope(), digest: hash(text)}
	for _, c := range existing {
		if old, _ := parseMarker(c.Body); old.kind == m.kind && old.scope == m.scope {
			if old.digest == m.digest {
				return nil
			}
			return r.client.Edit(ctx, c, m.on(text))
		}
	}
	found := r.summary.Report
	needsAttention := r.failing || len(found.Findings) > 0 || len(found.Weakened) > 0 || found.DeletesData()
	if !needsAttention {
		return nil
	}
	return r.client.PostComment(ctx, m.on(text))
}

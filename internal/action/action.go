// Package action is the GitHub Action: it finds the revisions of an event,
// lints them, and reports through the runner and on the pull request.
package action

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/git"
	"github.com/synclint/synclint/internal/github"
	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/report"
)

// commentTimeout bounds all the talk with the API.
const commentTimeout = 10 * time.Minute

// Options holds what a run needs besides the Action's inputs.
type Options struct {
	Getenv func(string) string
	// Log is the step's standard output. All goes there, because the runner
	// keeps no order between two streams.
	Log      io.Writer
	CacheDir string
	Report   report.Options
}

type run struct {
	Options
	in     inputs
	runner runner
}

// Run runs the Action, and reports whether the check passed. An error means
// that it could not run; a failure to comment is none.
func Run(ctx context.Context, opts Options) (passed bool, err error) {
	r := &run{Options: opts}
	r.runner, err = newRunner(opts.Getenv, opts.Log)
	if err != nil {
		return false, err
	}
	r.in, err = readInputs(r.runner)
	if err == nil {
		passed, err = r.check(ctx)
	}
	if err != nil {
		r.say(model.Error, "could not run: "+err.Error())
		return false, errors.New(r.disarm(err.Error()))
	}
	return passed, nil
}

func (r *run) check(ctx context.Context) (bool, error) {
	e, err := readEvent(r.runner.job.EventName, r.runner.job.EventPath)
	if err != nil {
		return false, err
	}
	path := r.runner.inWorkspace(r.in.path)
	repo := git.Find(path)
	if repo == nil {
		return false, fmt.Errorf("%s is not in a Git repository: run actions/checkout first, on a runner that has Git", path)
	}
	repo.Access = r.runner.gitAccess(r.in.token)
	ch, err := prepare(ctx, repo, e, r.in.base)
	defer ch.close(ctx)
	if err != nil {
		return false, err
	}
	path, err = ch.resolve(repo.Top, path)
	if err != nil {
		return false, err
	}
	found, err := r.lint(ctx, ch, path, e)
	if err != nil {
		return false, err
	}
	failing := found.Fails(r.in.failOn, r.in.strict)
	r.present(ctx, ch, found, failing)
	return !failing, r.writeFiles(found)
}

// lint lints the change, and prints the report with the lines that were read.
func (r *run) lint(ctx context.Context, ch *change, path string, e event) (found *lint.Report, err error) {
	if ch.base == "" {
		fmt.Fprintf(r.Log, "Linting all of %s.\n", short(ch.linted))
	} else {
		fmt.Fprintf(r.Log, "Linting %s against %s.\n", short(ch.linted), short(ch.base))
	}
	err = inert(r.Log, func() error {
		found, err = lint.Run(ctx, lint.Options{
			Path:          path,
			Rules:         r.Report.Rules,
			Config:        r.runner.inWorkspace(r.in.config),
			Base:          ch.base,
			BaseIsExact:   true,
			Branch:        e.branch(),
			DefaultBranch: e.Repository.DefaultBranch,
			GitAccess:     ch.repo.Access,
			Cluster:       r.in.cluster,
			Fetch:         r.in.fetch,
			CacheDir:      r.CacheDir,
			Log:           r.Log,
		})
		if err != nil {
			return err
		}
		return report.Write(r.Log, report.Text, found, r.Report)
	})
	return found, err
}

// present shows the findings to people. Nothing here can change the verdict.
func (r *run) present(ctx context.Context, ch *change, found *lint.Report, failing bool) {
	onHead, translateErr := translate(ctx, ch, found)
	link := r.runner.permalinks(ch.head, ch.base)
	if translateErr != nil {
		link = r.runner.permalinks(ch.linted, ch.base)
	}
	summary := report.Summary{Report: onHead, Link: link, Scope: r.in.scope(), Commit: short(ch.head), HideDiff: !r.in.diff}
	if err := r.runner.writeStepSummary(summary); err != nil {
		r.say(model.Warning, "could not write the step summary: "+err.Error())
	}
	fmt.Fprint(r.Log, report.Annotations(onHead, annotationsPerSeverity))
	if failing && !found.Fails(r.in.failOn, lint.NotStrict) {
		r.say(model.Error, fmt.Sprintf("%s could not be decided, and the input strict is %s", display.Count(r.forbidden(found), "check"), r.in.strict))
	}
	if ch.pull == nil || !r.in.comment {
		return
	}

	err := translateErr
	if err == nil {
		err = r.comment(ctx, ch.pull, reviewer{summary: summary, head: ch.head, failing: failing})
	}
	switch {
	case errors.Is(err, errSuperseded):
		r.say(model.Note, "left the comments to a later run: "+err.Error())
	case errors.Is(err, github.ErrDenied):
		r.say(model.Note, "could not comment, as is usual for forks; otherwise grant pull-requests: write ("+err.Error()+")")
	case err != nil:
		r.say(model.Warning, "could not comment; the step summary has the findings: "+err.Error())
	}
}

// forbidden counts the unverified entries that the input strict does not allow.
func (r *run) forbidden(found *lint.Report) int {
	count := 0
	for _, u := range found.Unverified {
		if r.in.strict.Forbids(u) {
			count++
		}
	}
	return count
}

func (r *run) comment(ctx context.Context, pull *pullRequest, rev reviewer) (err error) {
	if r.in.token == "" {
		return errors.New("the input github-token is empty")
	}
	rev.client, err = github.NewClient(github.Options{
		APIURL: r.runner.job.APIURL, GraphQLURL: r.runner.job.GraphqlURL, Token: r.in.token,
		Repository: r.runner.job.Repository, Number: pull.Number, Interval: r.runner.writeInterval,
	})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, commentTimeout)
	defer cancel()
	return rev.review(ctx)
}

// writeFiles writes what later steps read. Its lines are the linted tree's.
func (r *run) writeFiles(found *lint.Report) error {
	if err := r.runner.writeOutputs(found, r.Report); err != nil || r.in.sarifFile == "" {
		return err
	}
	return writeReport(r.runner.inWorkspace(r.in.sarifFile), report.SARIF, found, r.Report)
}

// say annotates the run itself.
func (r *run) say(severity model.Severity, message string) {
	fmt.Fprint(r.Log, report.Annotation(severity, "synclint", lint.Location{}, r.disarm("synclint: "+message)))
}

// disarm makes an error's text, which may quote the repository or a server,
// fit for the log.
func (r *run) disarm(text string) string {
	if token := r.in.token; token != "" {
		text = strings.NewReplacer(token, "***", basicAuth(token), "***").Replace(text)
	}
	return report.Disarm(display.Line(text))
}

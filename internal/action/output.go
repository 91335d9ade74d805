package action

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strconv"

	"github.com/sethvargo/go-githubactions"

	"github.com/synclint/synclint/internal/atomicfile"
	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/report"
)

const (
	// GitHub shows this many annotations of each severity from one step.
	annotationsPerSeverity = 10
	// A longer step summary is dropped whole.
	stepSummaryLimit = 1 << 20
)

// inert runs f while the runner obeys no command in the log. The token that
// ends this is random, so repository text cannot supply it.
func inert(log io.Writer, f func() error) error {
	token := rand.Text()
	fmt.Fprintf(log, "::stop-commands::%s\n", token)
	defer fmt.Fprintf(log, "\n::%s::\n", token)
	return f()
}

// writeReport replaces the file at path, and does not follow a link that a
// pull request may have put there.
func writeReport(path string, format report.Format, r *lint.Report, opts report.Options) error {
	var text bytes.Buffer
	err := report.Write(&text, format, r, opts)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o755)
	}
	if err == nil {
		err = atomicfile.Write(path, text.Bytes(), 0o644)
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

// writeOutputs sets the step's outputs. They are numbers and a path of our own,
// so none can hold the library's delimiter, which is a constant.
func (r runner) writeOutputs(found *lint.Report, opts report.Options) error {
	if r.Getenv("GITHUB_OUTPUT") == "" {
		return nil
	}
	path := filepath.Join(cmp.Or(r.temp, os.TempDir()), "synclint-"+rand.Text()[:8]+".json")
	if err := writeReport(path, report.JSON, found, opts); err != nil {
		return err
	}
	return recovered(func() {
		r.SetOutput("errors", strconv.Itoa(found.Summary.Errors))
		r.SetOutput("warnings", strconv.Itoa(found.Summary.Warnings))
		r.SetOutput("unverified", strconv.Itoa(found.Summary.Unverified))
		r.SetOutput("report", path)
	})
}

func (r runner) writeStepSummary(summary report.Summary) error {
	if r.job.StepSummary == "" {
		return nil
	}
	text := summary.Markdown(stepSummaryLimit - len(githubactions.EOF))
	return recovered(func() { r.AddStepSummary(text) })
}

// recovered returns the error with which go-githubactions panics when it cannot
// write to one of the runner's files.
func recovered(write func()) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	write()
	return nil
}

// permalinks returns links that stay true whatever is pushed later.
func (r runner) permalinks(head, base string) report.Linker {
	if r.job.ServerURL == "" || r.job.Repository == "" {
		return nil
	}
	return func(at lint.Location) string {
		commit := head
		if at.Revision == lint.Base {
			commit = base
		}
		link := url.URL{Path: "/" + r.job.Repository + "/blob/" + commit + "/" + at.File}
		if at.Line > 0 {
			link.Fragment = fmt.Sprint("L", at.Line)
		}
		return r.job.ServerURL + link.String()
	}
}

package action

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"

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

// writeOutputs sets the step's outputs. They are numbers and a path of our
// own, so no value can break out of its line.
func (r runner) writeOutputs(found *lint.Report, opts report.Options) error {
	if r.outputFile == "" {
		return nil
	}
	path := filepath.Join(r.temp, "synclint-"+rand.Text()[:8]+".json")
	if r.temp == "" {
		path = filepath.Join(os.TempDir(), path)
	}
	if err := writeReport(path, report.JSON, found, opts); err != nil {
		return err
	}
	s := found.Summary
	return appendTo(r.outputFile, fmt.Sprintf("errors=%d\nwarnings=%d\nunverified=%d\nreport=%s\n", s.Errors, s.Warnings, s.Unverified, path))
}

// appendTo adds to one of the runner's files, if it provides that one.
func appendTo(path, text string) error {
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

// permalinks returns links that stay true whatever is pushed later.
func (r runner) permalinks(head, base string) report.Linker {
	if r.serverURL == "" || r.repository == "" {
		return nil
	}
	return func(at lint.Location) string {
		commit := head
		if at.Revision == lint.Base {
			commit = base
		}
		link := url.URL{Path: "/" + r.repository + "/blob/" + commit + "/" + at.File}
		if at.Line > 0 {
			link.Fragment = fmt.Sprint("L", at.Line)
		}
		return r.serverURL + link.String()
	}
}

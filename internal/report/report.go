// Package report writes a lint.Report in each of the output formats.
package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/lint"
)

// A Format is a way to write a report.
type Format string

// The formats, as --format names them.
const (
	Text     Format = "text"
	JSON     Format = "json"
	SARIF    Format = "sarif"
	GitHub   Format = "github"
	Markdown Format = "markdown"
	JUnit    Format = "junit"
	Line     Format = "line"
)

// Formats lists every format, the default first.
var Formats = []Format{Text, JSON, SARIF, GitHub, Markdown, JUnit, Line}

// Options holds what some formats need besides the report.
type Options struct {
	// Color lets the text format use a terminal's colours.
	Color bool
	// Version is synclint's own, and Rules are those that ran.
	Version string
	Rules   []*analyzer.Rule
}

// Write writes r to w.
func Write(w io.Writer, format Format, r *lint.Report, opts Options) error {
	var (
		out bytes.Buffer
		err error
	)
	switch format {
	case Text:
		writeText(&out, r, opts)
	case JSON:
		err = writeJSON(&out, r)
	case SARIF:
		err = writeJSON(&out, newSARIF(r, opts))
	case GitHub:
		out.WriteString(Annotations(r, len(r.Findings)+len(r.Weakened)+len(r.Notices)+1))
		out.WriteString(disarmLine(Tally(r)) + "\n")
	case Markdown:
		out.WriteString(disarmLines(Summary{Report: r}.Markdown(CommentLimit)))
	case JUnit:
		err = writeJUnit(&out, r, opts)
	case Line:
		writeLines(&out, r)
	default:
		return fmt.Errorf("unknown format %q: use one of %v", format, Formats)
	}
	if err == nil {
		_, err = out.WriteTo(w)
	}
	if err != nil {
		return fmt.Errorf("write %s report: %w", format, err)
	}
	return nil
}

func writeJSON(out *bytes.Buffer, v any) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(v); err != nil {
		return err
	}
	// A workflow command can stand only in a string, where the escape means the same.
	out.Write(bytes.ReplaceAll(text.Bytes(), []byte("##["), []byte(`##\u005b`)))
	return nil
}

package report

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/model"
)

const (
	textWidth = 80
	// More findings of one kind than foldAbove are shown as one and a list.
	foldAbove = 3
	// listedAtMost bounds a list of findings that are not errors.
	listedAtMost = 10
	// unverifiedAtMost keeps a repository's uncached charts from pushing its
	// findings off the screen.
	unverifiedAtMost = 5
)

// A style is a terminal's graphic rendition.
type style string

const (
	bold   style = "1"
	red    style = "1;31"
	yellow style = "1;33"
	blue   style = "1;34"
	cyan   style = "1;36"
)

func styleOf(s model.Severity) style {
	switch s {
	case model.Error:
		return red
	case model.Warning:
		return yellow
	default:
		return cyan
	}
}

type textWriter struct {
	out   *bytes.Buffer
	color bool
	// gutter is blank, and as wide as the current finding's line numbers.
	gutter string
}

func writeText(out *bytes.Buffer, r *lint.Report, opts Options) {
	t := &textWriter{out: out, color: opts.Color}
	for _, group := range groupBy(r.Findings, kindOf) {
		t.group(group)
	}
	for _, group := range byRemedy(r.Unverified) {
		t.unverified(group)
	}
	for _, w := range r.Weakened {
		t.hanging("weakened: ", yellow, placed(headLine(w.File, w.Line), w.Message))
	}
	for _, notice := range r.Notices {
		t.hanging("notice: ", cyan, notice)
	}
	if len(r.Weakened)+len(r.Notices) > 0 {
		t.line("")
	}
	t.line(t.paint(bold, Tally(r)))
}

// A kind is what findings share when one explanation serves for them all.
type kind struct {
	rule      string
	severity  model.Severity
	why, help string
}

func kindOf(f lint.Finding) kind {
	anonymous := func(text string) string {
		words := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(` /"',:;`, r) })
		words = slices.DeleteFunc(words, func(w string) bool { return w == f.Object.Name || w == f.Object.Namespace })
		return strings.Join(words, " ")
	}
	return kind{f.Rule, f.Severity, anonymous(f.Why), anonymous(f.Help)}
}

func (t *textWriter) group(findings []lint.Finding) {
	if len(findings) <= foldAbove {
		for _, f := range findings {
			t.finding(f)
			t.line("")
		}
		return
	}
	first, others := findings[0], findings[1:]
	t.finding(first)
	t.note("also", fmt.Sprintf("%d more of this kind", len(others)))
	rest := 0
	if first.Severity < model.Error {
		others, rest = firstOf(others, listedAtMost)
	}
	for _, f := range others {
		t.hanging(t.gutter+"   - ", blue, placed(f.Location, f.Message))
	}
	t.leftOut(t.gutter+"   ", rest)
	t.line("")
}

func (t *textWriter) finding(f lint.Finding) {
	last := f.Line
	for _, related := range f.Related {
		last = max(last, related.Line)
	}
	t.gutter = strings.Repeat(" ", max(2, len(strconv.Itoa(last))))

	// The headline is not wrapped: it is what grep and problem matchers see.
	accent := styleOf(f.Severity)
	t.line(t.paint(accent, f.Severity.String()+"["+f.Rule+"]") + t.paint(bold, ": "+display.Line(f.Message)))
	t.excerpt(f.Location, "^", accent, f.Label)
	for _, related := range f.Related {
		t.excerpt(related.Location, "-", blue, related.Message)
	}
	for _, n := range notesOf(f) {
		t.note(n.name, n.text)
	}
	if f.Snippet != "" {
		t.line("")
		for _, line := range display.Lines(f.Snippet) {
			t.line(t.gutter + "     " + line)
		}
	}
}

func (t *textWriter) unverified(entries []lint.Unverified) {
	t.gutter = " "
	t.line(t.paint(cyan, "unverified") + t.paint(bold, ": "+display.Count(len(entries), "check")+" could not be decided"))
	shown, rest := firstOf(entries, unverifiedAtMost)
	for _, u := range shown {
		t.hanging("  - ", blue, placed(headLine(u.File, u.Line), u.Reason))
	}
	t.leftOut("  ", rest)
	if remedy := entries[0].Remedy; remedy != "" {
		t.note("help", remedy)
	}
	t.line("")
}

func (t *textWriter) leftOut(indent string, n int) {
	if n > 0 {
		t.hanging(indent+"- ", blue, fmt.Sprintf("and %d more, which --format json lists", n))
	}
}

func (t *textWriter) note(name, text string) {
	t.hanging(t.gutter+" = "+name+": ", blue, text)
}

// hanging writes text wrapped, with its later lines aligned after the prefix.
func (t *textWriter) hanging(prefix string, s style, text string) {
	lead := t.paint(s, prefix)
	for _, line := range display.Wrap(display.Line(text), textWidth-len(prefix)) {
		t.line(lead + line)
		lead = strings.Repeat(" ", len(prefix))
	}
}

func (t *textWriter) line(s string) {
	t.out.WriteString(strings.TrimRight(s, " ") + "\n")
}

func (t *textWriter) paint(s style, text string) string {
	if !t.color {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

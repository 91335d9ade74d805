package report

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/partition"
)

const (
	textWidth = 80
	// listedAtMost bounds a list of findings that are not errors.
	listedAtMost = 10
)

// A style is a terminal's graphic rendition.
type style string

const (
	bold   style = "1"
	red    style = "1;31"
	yellow style = "1;33"
	blue   style = "1;34"
	cyan   style = "1;36"
	green  style = "1;32"

	plainRed   style = "31"
	plainGreen style = "32"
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
	for _, group := range partition.By(r.Findings, kindOf) {
		t.group(group)
	}
	t.undecided(r)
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

func (t *textWriter) group(findings []lint.Finding) {
	if len(findings) <= foldAbove {
		for _, f := range findings {
			t.finding(f)
			t.line("")
		}
		return
	}
	first := findings[0]
	t.finding(first)
	t.note("also", fmt.Sprintf("%d more of this kind", len(findings)-1))
	rest := 0
	if first.Severity < model.Error {
		findings, rest = firstOf(findings, 1+listedAtMost)
	}
	// Each sentence is said once, and then only whom else it is true of.
	for i, same := range partition.By(findings, sentenceOf) {
		bullet := t.gutter + "   - "
		if i > 0 {
			t.hanging(bullet, blue, placed(same[0].Location, same[0].Message))
			bullet = t.gutter + "     likewise "
		}
		for _, f := range same[1:] {
			t.hanging(bullet, blue, placed(f.Location, likewise(f, same[0])))
		}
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
	t.out.WriteString(disarmLine(strings.TrimRight(s, " ")) + "\n")
}

func (t *textWriter) paint(s style, text string) string {
	if !t.color || s == "" || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

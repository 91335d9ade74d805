package report

import (
	"bytes"
	"fmt"

	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/model"
)

// writeLines writes each item on one line, as C compilers do, which is the form
// that the problem matchers of editors read.
func writeLines(out *bytes.Buffer, r *lint.Report) {
	write := func(at lint.Location, severity model.Severity, message, tag string) {
		place := fmt.Sprintf("%s:%d:%d", at.File, max(at.Line, 1), max(at.Column, 1))
		switch {
		case at.File == "":
			place = "synclint"
		case at.Revision == lint.Base:
			// In the editor's copy of the file, that line is something else.
			place = at.File + ":1:1"
			message += fmt.Sprintf(" (line %d in the base revision)", at.Line)
		}
		line := fmt.Sprintf("%s: %s: %s [%s]", place, severity, message, tag)
		out.WriteString(disarmLine(display.Line(line)) + "\n")
	}
	for _, f := range r.Findings {
		write(f.Location, f.Severity, f.Message, f.Rule)
	}
	for _, w := range r.Weakened {
		write(headLine(w.File, w.Line), model.Warning, w.Message, "weakened")
	}
	for _, u := range undecidedOf(r).listed {
		write(headLine(u.File, u.Line), model.Note, u.Reason, "unverified")
	}
	out.WriteString(disarmLine(Tally(r)) + "\n")
}

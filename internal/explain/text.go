package explain

import (
	"fmt"
	"strings"

	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/model"
)

const (
	width         = 80
	relationWidth = len("overrides")
	valueLimit    = 200
)

// Text lays explanations out for a terminal.
func Text(explanations []Explanation) string {
	var b strings.Builder
	for i, e := range explanations {
		if i > 0 {
			b.WriteString("\n")
		}
		where := "cluster"
		if len(e.Clusters) > 1 {
			where = "clusters"
		}
		hang(&b, "", fmt.Sprintf("%s, in %s %s", e.Subject, where, strings.Join(e.Clusters, ", ")))
		writeFacts(&b, "  ", e.Facts)
		if len(e.Keys) == 0 {
			b.WriteString("\n  no labels or annotations\n")
		}
		for _, k := range e.Keys {
			fmt.Fprintf(&b, "\n  %s\n", display.Line(heading(k)))
			writeFacts(&b, "    ", k.Facts)
		}
	}
	return b.String()
}

func heading(k Key) string {
	if k.State == Present {
		return fmt.Sprintf("%s %s=%s", k.Section.Noun(), k.Name, display.Clip(k.Value, valueLimit))
	}
	return fmt.Sprintf("%s %s (%s)", k.Section.Noun(), k.Name, k.State)
}

func writeFacts(b *strings.Builder, indent string, facts []Fact) {
	for _, f := range facts {
		text := f.Text
		if f.File != "" {
			text += fmt.Sprintf(" (%s)", model.Position{File: f.File, Line: f.Line})
		}
		hang(b, fmt.Sprintf("%s%-*s  ", indent, relationWidth, f.Relation), text)
	}
}

// hang writes text after a lead, and its later lines beneath the first.
func hang(b *strings.Builder, lead, text string) {
	for _, line := range display.Wrap(display.Line(text), width-len(lead)) {
		b.WriteString(lead + line + "\n")
		lead = strings.Repeat(" ", len(lead))
	}
}

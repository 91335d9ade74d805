package report

import (
	"strconv"
	"strings"

	"github.com/sethvargo/go-githubactions"

	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/model"
)

// annotationLimit is the length at which the runner cuts a message.
const annotationLimit = 4096

// Annotations returns r as workflow commands, at most perSeverity of each
// severity. GitHub shows the first ten of each, and only logs the others.
func Annotations(r *lint.Report, perSeverity int) string {
	var b strings.Builder
	written := map[model.Severity]int{}
	add := func(severity model.Severity, title string, at lint.Location, lines ...string) {
		written[severity]++
		if written[severity] <= perSeverity {
			b.WriteString(Annotation(severity, title, at, lines...))
		}
	}
	for _, w := range r.Weakened {
		add(model.Warning, "synclint: check weakened", headLine(w.File, w.Line), w.Message)
	}
	for _, notice := range r.Notices {
		add(model.Note, "synclint", lint.Location{}, notice)
	}
	if len(r.Unverified) > 0 {
		add(model.Note, "synclint: unverified", lint.Location{}, unverifiedLines(r)...)
	}
	for _, f := range GravestFirst(r.Findings) {
		add(f.Severity, "synclint: "+f.Rule, f.Location, append([]string{f.Message}, advice(f)...)...)
	}
	return b.String()
}

// Annotation returns one workflow command, with its line break.
func Annotation(severity model.Severity, title string, at lint.Location, lines ...string) string {
	command := githubactions.Command{Name: "notice", Properties: githubactions.CommandProperties{"title": title}}
	if severity > model.Note {
		command.Name = severity.String()
	}
	safe := make([]string, len(lines))
	for i, line := range lines {
		safe[i] = display.Line(line)
	}
	command.Message = strings.Join(safe, "\n")

	switch {
	case at.File == "":
	case at.Revision == lint.Base:
		// Annotations lie on the head commit, where the line is something else.
		command.Message = display.Line(Place(at)) + ": " + command.Message
	default:
		command.Properties["file"] = display.Line(at.File)
		for name, n := range map[string]int{"line": at.Line, "col": at.Column, "endColumn": at.EndColumn} {
			if n > 0 && at.Line > 0 {
				command.Properties[name] = strconv.Itoa(n)
			}
		}
	}
	command.Message = display.Clip(command.Message, annotationLimit)
	return Disarm(command.String()) + "\n"
}

// Disarm breaks up the older form of workflow command, which the runner obeys
// anywhere in a line.
func Disarm(line string) string { return strings.ReplaceAll(line, "##[", "## [") }

// disarmLine also breaks up the present form, which the runner obeys at the start
// of a line, however far that is indented.
func disarmLine(line string) string {
	if strings.HasPrefix(strings.TrimSpace(line), "::") {
		line = strings.Replace(line, "::", ": :", 1)
	}
	return Disarm(line)
}

func disarmLines(text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		b.WriteString(disarmLine(line))
	}
	return b.String()
}

package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/partition"
)

// Tally returns a report's last line. It always counts what is unverified, so
// that silence never passes for proof.
func Tally(r *lint.Report) string {
	s := r.Summary
	line := display.Count(s.Errors, "error") + ", " + display.Count(s.Warnings, "warning")
	if s.Notes > 0 {
		line += ", " + display.Count(s.Notes, "note")
	}
	line += ", " + uncheckedCounts(r)
	if !r.Compared {
		return line + " (" + extent(s) + ")"
	}
	return fmt.Sprintf("%s; %d old, %d fixed (%s); objects: %s", line, s.Old, s.Fixed, extent(s), changeTally(r))
}

// uncheckedCounts returns "3 unverified (1 new), 2 unreached".
func uncheckedCounts(r *lint.Report) string {
	text := fmt.Sprintf("%d unverified", r.Summary.Unverified)
	if n := r.Summary.NewUnverified; n > 0 {
		text += fmt.Sprintf(" (%d new)", n)
	}
	if n := r.Summary.Unreached; n > 0 {
		text += fmt.Sprintf(", %d unreached", n)
	}
	return text
}

func extent(s lint.Summary) string {
	return display.Count(s.Objects, "object") + " in " + display.Count(s.Clusters, "cluster")
}

// Place returns a location as "file:line", marked if it is the base's.
func Place(at lint.Location) string {
	return model.Position{File: at.File, Line: at.Line}.String() + revisionMark(at)
}

func revisionMark(at lint.Location) string {
	if at.Revision == lint.Base {
		return " (in the base revision)"
	}
	return ""
}

func headLine(file string, line int) lint.Location {
	return lint.Location{File: file, Line: line, Revision: lint.Head}
}

// placed prefixes a message with its location, if it has one.
func placed(at lint.Location, message string) string {
	if at.File == "" {
		return message
	}
	return Place(at) + ": " + message
}

func objectName(o lint.Object) string {
	if o.Namespace == "" {
		return strings.TrimSpace(o.Kind + " " + o.Name)
	}
	return o.Kind + " " + o.Namespace + "/" + o.Name
}

// GravestFirst returns a copy of findings in which the errors lead, for
// formats that have room for only so many.
func GravestFirst(findings []lint.Finding) []lint.Finding {
	return slices.SortedStableFunc(slices.Values(findings), func(a, b lint.Finding) int {
		return cmp.Compare(b.Severity, a.Severity)
	})
}

func byRemedy(entries []lint.Unverified) [][]lint.Unverified {
	return partition.By(entries, func(u lint.Unverified) string { return u.Remedy })
}

// firstOf returns at most n items, and how many it left out.
func firstOf[T any](items []T, n int) (shown []T, rest int) {
	n = min(n, len(items))
	return items[:n], len(items) - n
}

// advice returns a finding's explanation as plain lines, for formats that
// have no layout of their own.
func advice(f lint.Finding) []string {
	var lines []string
	for _, related := range f.Related {
		lines = append(lines, display.Line(placed(related.Location, related.Message)))
	}
	for _, note := range notesOf(f) {
		lines = append(lines, note.name+": "+display.Line(note.text))
	}
	if f.Snippet != "" {
		lines = append(lines, display.Lines(f.Snippet)...)
	}
	return lines
}

type note struct{ name, text string }

func notesOf(f lint.Finding) []note {
	notes := []note{{"why", f.Why}, {"via", f.Via}, {"help", f.Help}, {"not fixed", f.NotFixed}}
	return slices.DeleteFunc(notes, func(n note) bool { return n.text == "" })
}

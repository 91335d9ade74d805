package report

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/model"
)

const tabWidth = 4

// excerpt writes a location and, if it may be shown, its line with the span
// underlined and labelled.
func (t *textWriter) excerpt(at lint.Location, mark string, accent style, label string) {
	if at.File != "" {
		place := model.Position{File: at.File, Line: at.Line}.String()
		if at.Line > 0 && at.Column > 0 {
			place += fmt.Sprintf(":%d", at.Column)
		}
		t.line(t.gutter + t.paint(blue, "--> ") + display.Line(place) + revisionMark(at))
	}
	if at.Line == 0 || strings.TrimSpace(at.Excerpt) == "" {
		if label != "" {
			t.hanging(t.gutter+" | ", blue, label)
		}
		return
	}

	bar := t.gutter + t.paint(blue, " |")
	room := textWidth - len(t.gutter+" | ")
	text, offset, length := underline(at, room)
	t.line(bar)
	t.line(t.paint(blue, fmt.Sprintf("%*d |", len(t.gutter), at.Line)) + " " + text)

	marks := strings.Repeat(mark, length)
	label = display.Line(label)
	if offset+length+1+display.Width(label) <= room {
		marks = strings.TrimSpace(marks + " " + label)
		label = ""
	}
	t.line(bar + " " + strings.Repeat(" ", offset) + t.paint(accent, marks))
	if label != "" {
		indent := max(0, min(offset, room-display.Width(label)))
		for _, line := range display.Wrap(label, room-indent) {
			t.line(bar + " " + strings.Repeat(" ", indent) + t.paint(accent, line))
		}
	}
	t.line(bar)
}

// underline fits a location's line into room cells, keeping its span in view.
// It returns the text, and the span's offset and length in cells.
func underline(at lint.Location, room int) (text string, offset, length int) {
	line := []rune(strings.TrimRightFunc(at.Excerpt, unicode.IsSpace))
	start, end := span(line, at)
	before := visible(line[:start])
	inside := visible(line[start:end])
	after := visible(line[end:])

	if display.Width(before+inside+after) > room {
		// The span has first call on the room, then what leads up to it.
		inside = keepStart(inside, max(room*2/3, room-display.Width(before)-1))
		before = keepEnd(before, room-display.Width(inside)-min(display.Width(after), room/8, max(1, room-display.Width(before+inside))))
		after = keepStart(after, room-display.Width(before+inside))
	}
	return before + inside + after, display.Width(before), max(1, display.Width(inside))
}

// span returns the indices in line of a location's span. With no columns it is
// the whole line, less its indentation.
func span(line []rune, at lint.Location) (start, end int) {
	start = min(at.Column-1, len(line))
	end = len(line)
	if at.Column <= 0 {
		start = 0
		for start < len(line) && unicode.IsSpace(line[start]) {
			start++
		}
	} else if at.EndColumn > at.Column {
		end = min(at.EndColumn-1, len(line))
	}
	return start, end
}

func visible(text []rune) string {
	return display.Line(strings.ReplaceAll(string(text), "\t", strings.Repeat(" ", tabWidth)))
}

// keepStart shortens s from its end to at most limit cells.
func keepStart(s string, limit int) string {
	if display.Width(s) <= limit {
		return s
	}
	cells := 0
	for i, r := range s {
		cells += display.Width(string(r))
		if cells >= limit {
			return s[:i] + display.Ellipsis
		}
	}
	return s
}

// keepEnd shortens s from its start to at most limit cells.
func keepEnd(s string, limit int) string {
	cells := display.Width(s)
	if cells <= limit {
		return s
	}
	for i, r := range s {
		if cells < limit {
			return display.Ellipsis + s[i:]
		}
		cells -= display.Width(string(r))
	}
	return display.Ellipsis
}

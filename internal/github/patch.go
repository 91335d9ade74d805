package github

import (
	"regexp"
	"strconv"
	"strings"
)

// A Hunk is a run of a file's unified diff.
type Hunk struct {
	Old, New Range
	Changes  []Change
}

// A Range is the lines from Start up to, but without, End. An empty one lies
// just before Start.
type Range struct{ Start, End int }

// Contains reports whether a line lies in r.
func (r Range) Contains(line int) bool { return r.Start <= line && line < r.End }

// A Change is a deleted line, on the Left, or an added one, on the Right.
type Change struct {
	Side Side
	Line int
	Text string
}

var hunkHeader = regexp.MustCompile(`^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@`)

// ParsePatch reads the hunks of one file's diff, as the API or Git gives it.
func ParsePatch(patch string) []Hunk {
	var (
		hunks       []Hunk
		left, right int // the next line on each side
	)
	for line := range strings.SplitSeq(patch, "\n") {
		if header := hunkHeader.FindStringSubmatch(line); header != nil {
			hunk := Hunk{Old: parseRange(header[1], header[2]), New: parseRange(header[3], header[4])}
			hunks = append(hunks, hunk)
			left = hunk.Old.Start
			right = hunk.New.Start
			continue
		}
		if len(hunks) == 0 || line == "" {
			continue
		}
		hunk := &hunks[len(hunks)-1]
		text := strings.TrimSuffix(line[1:], "\r")
		switch {
		case line[0] == '-' && hunk.Old.Contains(left):
			hunk.Changes = append(hunk.Changes, Change{Left, left, text})
			left++
		case line[0] == '+' && hunk.New.Contains(right):
			hunk.Changes = append(hunk.Changes, Change{Right, right, text})
			right++
		case line[0] == ' ':
			left++
			right++
		}
	}
	return hunks
}

func parseRange(startText, countText string) Range {
	start, _ := strconv.Atoi(startText)
	count, err := strconv.Atoi(countText)
	if err != nil {
		count = 1
	}
	if count == 0 {
		start++ // a diff names the line before an empty range
	}
	return Range{start, start + count}
}

// OldLine returns the number that a line of the new file had in the old one.
// The hunks must have no context. The result is false if the line is new.
func OldLine(hunks []Hunk, line int) (int, bool) {
	shift := 0
	for _, hunk := range hunks {
		if hunk.New.Contains(line) {
			return 0, false
		}
		if hunk.New.End <= line {
			shift = hunk.Old.End - hunk.New.End
		}
	}
	return line + shift, true
}

// Shows reports whether one hunk holds the new file's lines from start to end,
// as it must for a comment on them.
func (f *File) Shows(start, end int) bool {
	for _, hunk := range f.Hunks {
		if hunk.New.Contains(start) && hunk.New.Contains(end) {
			return true
		}
	}
	return false
}

// Changes returns the deleted and added lines, in the diff's order.
func (f *File) Changes() []Change {
	var changes []Change
	for _, hunk := range f.Hunks {
		changes = append(changes, hunk.Changes...)
	}
	return changes
}

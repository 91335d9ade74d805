package report

import (
	"fmt"

	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/markdown"
)

const (
	// unverifiedAtMost keeps a repository's uncached charts from pushing its
	// findings off the screen.
	unverifiedAtMost = 5
	// outsideLength bounds the one line of an entry that is outside Git, in bytes.
	outsideLength = 200
)

// undecided sorts a report's unverified entries by how much room they deserve.
type undecided struct {
	// listed are the new entries or, without a base, all; outside are those
	// among them that ordinarily live outside Git.
	listed, outside []lint.Unverified
	// old counts the entries that the base has too.
	old int
}

func undecidedOf(r *lint.Report) undecided {
	var u undecided
	for _, entry := range r.Unverified {
		switch {
		case r.Compared && !entry.New:
			u.old++
		case entry.Outside:
			u.outside = append(u.outside, entry)
		default:
			u.listed = append(u.listed, entry)
		}
	}
	return u
}

// undecidedTitle says how many checks a list holds.
func undecidedTitle(r *lint.Report, n int) string {
	if r.Compared {
		return "this change leaves " + display.Count(n, "check") + " undecided"
	}
	return display.Count(n, "check") + " could not be decided"
}

func outsideTitle(n int) string {
	return display.Count(n, "check") + " would need what is ordinarily not in Git"
}

func oldTitle(n int) string {
	return display.Count(n, "check") + " could not be decided in the base either"
}

func (t *textWriter) undecided(r *lint.Report) {
	u := undecidedOf(r)
	t.gutter = " "
	title := func(text string) { t.line(t.paint(cyan, "unverified") + t.paint(bold, ": "+text)) }
	for _, entries := range byRemedy(u.listed) {
		title(undecidedTitle(r, len(entries)))
		shown := entries
		if !r.Compared {
			shown, _ = firstOf(entries, unverifiedAtMost)
		}
		for _, entry := range shown {
			t.hanging("  - ", blue, placed(headLine(entry.File, entry.Line), entry.Reason))
		}
		t.leftOut("  ", len(entries)-len(shown))
		if remedy := entries[0].Remedy; remedy != "" {
			t.note("help", remedy)
		}
		t.line("")
	}
	if len(u.outside) > 0 {
		title(outsideTitle(len(u.outside)))
		shown, rest := firstOf(u.outside, listedAtMost)
		for _, entry := range shown {
			t.line(t.paint(blue, "  - ") + display.Clip(display.Line(entry.Reason), outsideLength))
		}
		t.leftOut("  ", rest)
		t.note("help", "none of these fails the check; --format json gives a remedy for each")
		t.line("")
	}
	if u.old > 0 {
		title(oldTitle(u.old))
		t.note("help", "--format json lists them, and so does a run without a base")
		t.line("")
	}
}

// unverified returns the entries as Markdown. Those that a change brings are
// shown at once, and without a base all are folded.
func (s Summary) unverified(items int) []string {
	u := undecidedOf(s.Report)
	var sections []string
	if len(u.listed) > 0 {
		title := undecidedTitle(s.Report, len(u.listed))
		list := s.byRemedy(u.listed, items)
		if s.Report.Compared {
			sections = append(sections, "**Unverified:** "+title+"\n\n"+list)
		} else {
			sections = append(sections, markdown.Details(title, list))
		}
	}
	if len(u.outside) > 0 {
		list := bullets(u.outside, min(items, listedAtMost), func(entry lint.Unverified) string {
			return s.Link.placed(prose(display.Clip(entry.Reason, outsideLength)), headLine(entry.File, entry.Line))
		})
		sections = append(sections, markdown.Details(outsideTitle(len(u.outside)), list))
	}
	return sections
}

func (s Summary) byRemedy(entries []lint.Unverified, items int) string {
	const mostEntries = 100
	groups := byRemedy(entries)
	each := max(1, min(items, mostEntries)/len(groups))
	return bullets(groups, items, func(group []lint.Unverified) string {
		list := bullets(group, each, func(u lint.Unverified) string {
			return s.Link.placed(prose(u.Reason), headLine(u.File, u.Line))
		})
		title := "No remedy is known"
		if group[0].Remedy != "" {
			title = "To verify: " + prose(group[0].Remedy)
		}
		return title + "\n" + indent(list)
	})
}

// unverifiedLines returns the message of the one annotation for all entries.
func unverifiedLines(r *lint.Report) []string {
	u := undecidedOf(r)
	var lines []string
	if len(u.listed) > 0 {
		lines = append(lines, undecidedTitle(r, len(u.listed)))
	}
	shown, rest := firstOf(u.listed, unverifiedAtMost)
	for _, entry := range shown {
		lines = append(lines, placed(headLine(entry.File, entry.Line), entry.Reason))
	}
	if rest > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", rest))
	}
	if len(u.outside) > 0 {
		lines = append(lines, outsideTitle(len(u.outside)))
	}
	if u.old > 0 {
		lines = append(lines, oldTitle(u.old))
	}
	return lines
}

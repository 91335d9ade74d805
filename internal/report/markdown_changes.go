package report

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/diff"
	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/markdown"
)

const (
	// openBlocks of each action are shown without unfolding.
	openBlocks = 8
	// Each shows this many objects, and this many changed fields.
	namesPerBlock      = 3
	namesPerDeletion   = 8
	highlightsPerBlock = 3
)

// diffPage returns the changes alone as a page of at most limit bytes.
func (s Summary) diffPage(limit int) string {
	blocks := blocksOf(s.Report)
	return s.fit(limit, blocks, func(items int, folded string) []string {
		return []string{"### " + Title(s.Scope) + " diff", s.changes(blocks, items), folded, s.footer()}
	})
}

// fit returns a page in at most limit bytes. It lists fewer items in each section
// until those fit, and gives the room that remains to the folded diff.
func (s Summary) fit(limit int, blocks []block, sections func(items int, foldedDiff string) []string) string {
	page := func(items int, foldedDiff string) string {
		parts := slices.DeleteFunc(sections(items, foldedDiff), func(part string) bool { return part == "" })
		return strings.Join(parts, "\n\n") + "\n"
	}
	items := 1024
	for items > 0 && len(page(items, "")) > limit {
		items /= 2
	}
	room := limit - len(page(items, "")) - len("\n\n")
	return page(items, s.foldedDiff(blocks, room))
}

// changes returns the counts, and a line for each of the first changes.
func (s Summary) changes(blocks []block, items int) string {
	r := s.Report
	if !r.Compared {
		return ""
	}
	var lines []string
	for _, action := range lint.Actions {
		own := slices.DeleteFunc(slices.Clone(blocks), func(b block) bool { return b.Action != action })
		if len(own) > 0 {
			lines = append(lines, bullets(own, min(items, openBlocks), s.overview))
		}
	}
	if len(r.UnknownChanges) > 0 {
		lines = append(lines, bullets(r.UnknownChanges, min(items, openBlocks), func(u lint.UnknownChange) string {
			return "❔ **Unknown:** what " + code(objectName(u.Object)) + " delivers" + s.inClusters(u.Clusters) + "<br><sub>" + prose(u.Reason) + "</sub>"
		}))
	}
	return strings.TrimSpace("**Objects:** " + changeCounts(r) + "\n\n" + strings.Join(lines, "\n"))
}

// overview returns a block in one line, and its cause in small print.
func (s Summary) overview(b block) string {
	text := b.label() + " " + b.names()
	switch {
	case b.isNoise():
		text += ": only " + b.noise()
	case b.From != "" && b.Action == lint.Delete:
		text += ", on the way from " + code(b.From) + " to " + code(b.Via)
	case b.From != "":
		text += " from " + code(b.From) + " to " + code(b.Via)
	}
	if b.Diff != nil && len(b.lines) > 0 {
		text += ": " + highlights(b.Diff.Highlights())
	}
	text += s.inClusters(b.Clusters)

	why := b.explanation()
	if why != "" && b.Action == lint.Update {
		why = "may be deleted first: " + why
	}
	if why == "" {
		return text
	}
	return text + "<br><sub>" + prose(why) + "</sub>"
}

func (b block) label() string {
	switch {
	case b.Action == lint.Delete && b.Unless != "":
		return "🔴 **May be deleted:**"
	case b.Action == lint.Delete && b.Recreated:
		return "🔴 **Deleted and created again:**"
	case b.Action == lint.Delete:
		return "🔴 **Deleted:**"
	case b.Action == lint.Orphan:
		return "🟠 **Left behind:**"
	case b.Action == lint.Create:
		return "🟢 **Created:**"
	case b.From != "":
		return "🔵 **Moved:**"
	case b.Counterpart != "":
		return "🔵 **Regenerated:**"
	}
	return "🔵 **Updated:**"
}

func (b block) names() string {
	limit := namesPerBlock
	if b.Action == lint.Delete {
		limit = namesPerDeletion
	}
	if b.isNoise() && len(b.changes) > 1 {
		return display.Count(len(b.changes), "object")
	}
	shown, rest := firstOf(b.changes, limit)
	var names []string
	for _, c := range shown {
		name := code(objectName(c.Object))
		if c.Data {
			c.Recreated = false // The label says so.
			name = "**" + name + remark(c) + "**"
		}
		names = append(names, name)
	}
	if rest > 0 {
		return strings.Join(names, ", ") + fmt.Sprintf(" and %d more", rest)
	}
	return strings.Join(names, ", ")
}

var highlightVerbs = map[diff.Op]string{diff.Added: " added", diff.Removed: " removed", diff.Altered: " changed"}

func highlights(all []diff.Highlight) string {
	// Several containers of a pod often get the same image.
	var distinct []diff.Highlight
	for _, h := range all {
		if h.Before == "" || !slices.Contains(distinct, h) {
			distinct = append(distinct, h)
		}
	}
	shown, rest := firstOf(distinct, highlightsPerBlock)
	var parts []string
	for _, h := range shown {
		if h.Before == "" {
			parts = append(parts, code(h.Field)+highlightVerbs[h.Op])
		} else {
			parts = append(parts, prose(h.Field)+" "+code(h.Before)+" → "+code(h.After))
		}
	}
	if rest > 0 {
		parts = append(parts, "and "+display.Count(rest, "more field"))
	}
	return strings.Join(parts, ", ")
}

func (s Summary) inClusters(names []string) string {
	text := clustersOf(s.Report, names)
	switch {
	case text == "":
		return ""
	case text != strings.Join(names, ", "):
		return " · in " + text
	case len(names) > namesPerBlock:
		return fmt.Sprintf(" · in %d clusters, such as %s", len(names), codes(names[:namesPerBlock]))
	}
	return " · in " + codes(names)
}

// foldedDiff returns the text diff, folded, in at most room bytes. It shortens
// the longest blocks first, and then leaves out the last ones.
func (s Summary) foldedDiff(blocks []block, room int) string {
	if s.HideDiff || len(blocks) == 0 {
		return ""
	}
	fold := func(shown []block, linesPerBlock int) string {
		var text bytes.Buffer
		planWriter{&textWriter{out: &text}, s.Report, linesPerBlock}.all(shown)
		body := markdown.Block("diff", strings.TrimSpace(text.String()))
		if linesPerBlock == noLimit {
			return markdown.Details("The whole diff", body)
		}
		return markdown.Details("The diff, cut to fit", body+"\n\n`synclint diff` prints all of it.")
	}
	const fewestLines = 12
	for _, linesPerBlock := range []int{noLimit, 400, 100, 30} {
		if folded := fold(blocks, linesPerBlock); len(folded) <= room {
			return folded
		}
	}
	for n := len(blocks); n > 0; n = n * 3 / 4 {
		if folded := fold(blocks[:n], fewestLines); len(folded) <= room {
			return folded
		}
	}
	return ""
}

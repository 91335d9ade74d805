package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/markdown"
	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/partition"
)

// CommentLimit is the greatest length of a comment on GitHub.
const CommentLimit = 65536

const (
	// Limits, in bytes, that keep any one item from crowding out the others.
	proseLimit   = 1500
	nameLimit    = 320
	snippetLimit = 6000
	// openFindings are shown at once. The others are folded away.
	openFindings = 10
	namesPerCell = 6
)

// A Linker returns the URL of a location, or "". It may be nil.
type Linker func(lint.Location) string

// Place returns a location as Markdown.
func (link Linker) Place(at lint.Location) string {
	text := code(model.Position{File: at.File, Line: at.Line}.String())
	if link != nil {
		text = markdown.Link(text, link(at))
	}
	return text + revisionMark(at)
}

// placed follows text with its location, if it has one.
func (link Linker) placed(text string, at lint.Location) string {
	if at.File == "" {
		return text
	}
	return text + " · " + link.Place(at)
}

// A Summary is a whole report as one page of Markdown.
type Summary struct {
	Report *lint.Report
	Link   Linker
	// Scope names the part of the repository that was linted, if not all was.
	Scope string
	// Commented holds the fingerprints of the findings that a review comment
	// explains. The page only lists those.
	Commented map[string]bool
	// Mended are the messages, as Markdown, of findings that were reported on
	// the change and have since gone.
	Mended []string
	// Commit is the one that was checked, if that is known.
	Commit string
	// HideDiff leaves out the folded diff. The counts and the first changes stay.
	HideDiff bool
}

// Markdown returns the page in at most limit bytes.
func (s Summary) Markdown(limit int) string {
	blocks := blocksOf(s.Report)
	return s.fit(limit, blocks, func(items int, foldedDiff string) []string {
		return slices.Concat(
			[]string{s.heading(), s.weakened(items), s.findings(items)},
			s.unverified(items),
			[]string{s.changes(blocks, items), s.namespaces(items), foldedDiff, s.fixed(items), s.notices(items), s.footer()},
		)
	})
}

// Title returns, as Markdown, the name under which a scope is reported.
func Title(scope string) string {
	if scope == "" {
		return "synclint"
	}
	return "synclint on " + code(scope)
}

func (s Summary) heading() string {
	verdict := Counts(s.Report.Findings)
	switch {
	case verdict != "" && s.Report.Compared:
		verdict += " in this change"
	case s.Report.Compared:
		verdict = "no new findings"
	case verdict == "":
		verdict = "no findings"
	}
	if s.Report.Summary.Unverified+s.Report.Summary.Unreached > 0 {
		verdict += ", " + uncheckedCounts(s.Report)
	}
	return "### " + Title(s.Scope) + ": " + verdict
}

// Counts returns "1 error, 2 notes", or "" if there are no findings.
func Counts(findings []lint.Finding) string {
	var parts []string
	for _, group := range partition.By(GravestFirst(findings), func(f lint.Finding) model.Severity { return f.Severity }) {
		parts = append(parts, display.Count(len(group), group[0].Severity.String()))
	}
	return strings.Join(parts, ", ")
}

func (s Summary) findings(items int) string {
	entries := entriesOf(GravestFirst(s.Report.Findings))
	open, _ := firstOf(entries, min(items, openFindings))
	var parts []string
	explained := map[kind]bool{}
	for _, entry := range open {
		f := entry[0]
		if s.Commented[f.Fingerprint] || explained[kindOf(f)] {
			parts = append(parts, s.brief(f))
		} else {
			explained[kindOf(f)] = true
			parts = append(parts, headline(f), markdown.Quote(Comment{Finding: f, Link: s.Link, Elsewhere: true}.explanation()))
		}
		if len(entry) > 1 {
			parts = append(parts, s.likewise(entry, items))
		}
	}
	if rest := slices.Concat(entries[len(open):]...); len(rest) > 0 {
		parts = append(parts, markdown.Details(display.Count(len(rest), "more finding"), bullets(rest, items, s.brief)))
	}
	return strings.Join(parts, "\n\n")
}

// entriesOf gathers the findings that say the same of different objects, where
// there are many. Any other finding is an entry of its own.
func entriesOf(findings []lint.Finding) [][]lint.Finding {
	type key struct {
		kind
		sentence string
	}
	var entries [][]lint.Finding
	for _, same := range partition.By(findings, func(f lint.Finding) key { return key{kindOf(f), sentenceOf(f)} }) {
		if len(same) > foldAbove {
			entries = append(entries, same)
		} else {
			entries = slices.AppendSeq(entries, slices.Chunk(same, 1))
		}
	}
	return entries
}

// likewise lists the objects of an entry's findings after the first.
func (s Summary) likewise(entry []lint.Finding, items int) string {
	title := fmt.Sprintf("Likewise %d more", len(entry)-1)
	list := bullets(entry[1:], items, func(f lint.Finding) string {
		return s.Link.placed(code(likewise(f, entry[0])), f.Location)
	})
	if len(entry) > openFindings {
		return markdown.Details(title, list)
	}
	return title + ":\n\n" + list
}

func (s Summary) brief(f lint.Finding) string {
	return headline(f) + "<br><sub>" + s.Link.placed(f.Rule, f.Location) + "</sub>"
}

func (s Summary) weakened(items int) string {
	if len(s.Report.Weakened) == 0 {
		return ""
	}
	list := bullets(s.Report.Weakened, items, func(w lint.Weakening) string {
		return s.Link.placed(prose(w.Message), headLine(w.File, w.Line))
	})
	return markdown.Quote("[!WARNING]\n**This change weakens the check.**\n\n" + list)
}

func (s Summary) namespaces(items int) string {
	if len(s.Report.Namespaces) == 0 {
		return ""
	}
	// Deletions lead, so that they are never the rows left out.
	deleted := slices.DeleteFunc(slices.Clone(s.Report.Namespaces), func(c lint.NamespaceChange) bool { return !c.Deleted })
	others := slices.DeleteFunc(slices.Clone(s.Report.Namespaces), func(c lint.NamespaceChange) bool { return c.Deleted })
	shown, rest := firstOf(slices.Concat(deleted, others), items)

	var rows [][]string
	for _, c := range shown {
		rows = append(rows, []string{code(c.Name), fate(c), codes(c.Gained), codes(c.Lost), codes(c.Clusters)})
	}
	if rest > 0 {
		rows = append(rows, []string{fmt.Sprintf("and %d more", rest), "", "", "", ""})
	}
	table := markdown.Table([]string{"Namespace", "Change", "Labels gained", "Labels lost", "Clusters"}, rows)
	if len(shown) > openFindings {
		table = markdown.Details(fmt.Sprintf("%d namespaces changed, of which %d deleted", len(s.Report.Namespaces), len(deleted)), table)
	}
	return table
}

func fate(c lint.NamespaceChange) string {
	switch {
	case c.Deleted:
		return "**deleted**"
	case c.Removed:
		return "no longer managed"
	case c.Created:
		return "created"
	default:
		return "relabelled"
	}
}

func (s Summary) fixed(items int) string {
	messages := slices.Clone(s.Mended)
	for _, f := range s.Report.Fixed {
		messages = append(messages, proseAbout(f, f.Message))
	}
	if len(messages) == 0 {
		return ""
	}
	return markdown.Details(display.Count(len(messages), "finding")+" fixed", bullets(messages, items, func(m string) string { return m }))
}

func (s Summary) notices(items int) string {
	shown, _ := firstOf(s.Report.Notices, items)
	quotes := make([]string, len(shown))
	for i, notice := range shown {
		quotes[i] = prose(notice)
	}
	return markdown.Quote(strings.Join(quotes, "\n\n"))
}

func (s Summary) footer() string {
	text := "Checked " + extent(s.Report.Summary)
	if s.Commit != "" {
		text += " at " + s.Commit
	}
	text += "."
	var old []string
	if n := s.Report.Summary.Old; n > 0 {
		old = append(old, display.Count(n, "finding"))
	}
	if n := undecidedOf(s.Report).old; n > 0 {
		old = append(old, display.Count(n, "unverified check"))
	}
	if len(old) > 0 {
		text += " Not shown: " + display.And(old) + " that the base has too."
	}
	return "<sub>" + text + "</sub>"
}

// bullets lists the first limit items, and counts the others.
func bullets[T any](items []T, limit int, text func(T) string) string {
	shown, rest := firstOf(items, limit)
	lines := make([]string, 0, len(shown)+1)
	for _, item := range shown {
		lines = append(lines, "- "+text(item))
	}
	if rest > 0 {
		lines = append(lines, fmt.Sprintf("- and %d more", rest))
	}
	return strings.Join(lines, "\n")
}

// indent makes a list part of the item before it.
func indent(list string) string { return "  " + strings.ReplaceAll(list, "\n", "\n  ") }

func prose(text string, names ...string) string {
	// Code spans add to the length by an amount that depends on the text.
	for limit := proseLimit; ; limit /= 2 {
		if result := markdown.Prose(display.Clip(text, limit), names...); len(result) <= proseLimit*3/2 {
			return result
		}
	}
}

func proseAbout(f lint.Finding, text string) string {
	return prose(text, f.Object.Name, f.Object.Namespace)
}

func code(name string) string { return markdown.Code(display.Clip(name, nameLimit)) }

func codes(names []string) string {
	shown, rest := firstOf(names, namesPerCell)
	spans := make([]string, len(shown))
	for i, name := range shown {
		spans[i] = code(name)
	}
	if rest > 0 {
		spans = append(spans, fmt.Sprintf("and %d more", rest))
	}
	return strings.Join(spans, " ")
}

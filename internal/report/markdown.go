package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/markdown"
	"github.com/synclint/synclint/internal/model"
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
}

// Markdown returns the page in at most limit bytes, by listing fewer items in
// each section until it fits.
func (s Summary) Markdown(limit int) string {
	for items := 1024; ; items /= 2 {
		if page := s.page(items); len(page) <= limit || items == 0 {
			return page
		}
	}
}

func (s Summary) page(items int) string {
	sections := []string{
		s.heading(), s.weakened(items), s.findings(items), s.namespaces(items),
		s.fixed(items), s.unverified(items), s.notices(items), s.footer(),
	}
	return strings.Join(slices.DeleteFunc(sections, func(s string) bool { return s == "" }), "\n\n") + "\n"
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
	if n := len(s.Report.Unverified); n > 0 {
		verdict += fmt.Sprintf(", %d unverified", n)
	}
	return "### " + Title(s.Scope) + ": " + verdict
}

// Counts returns "1 error, 2 notes", or "" if there are no findings.
func Counts(findings []lint.Finding) string {
	var parts []string
	for _, group := range groupBy(GravestFirst(findings), func(f lint.Finding) model.Severity { return f.Severity }) {
		parts = append(parts, display.Count(len(group), group[0].Severity.String()))
	}
	return strings.Join(parts, ", ")
}

func (s Summary) findings(items int) string {
	all := GravestFirst(s.Report.Findings)
	open, rest := firstOf(all, min(items, openFindings))
	var parts []string
	explained := map[kind]bool{}
	for _, f := range open {
		if s.Commented[f.Fingerprint] || explained[kindOf(f)] {
			parts = append(parts, s.brief(f))
			continue
		}
		explained[kindOf(f)] = true
		parts = append(parts, headline(f), markdown.Quote(Comment{Finding: f, Link: s.Link, Elsewhere: true}.explanation()))
	}
	if rest > 0 {
		parts = append(parts, markdown.Details(display.Count(rest, "more finding"), bullets(all[len(open):], items, s.brief)))
	}
	return strings.Join(parts, "\n\n")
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
		table = markdown.Details(fmt.Sprintf("%d changed, of which %d deleted", len(s.Report.Namespaces), len(deleted)), table)
	}
	return "#### Namespaces\n\n" + table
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

func (s Summary) unverified(items int) string {
	if len(s.Report.Unverified) == 0 {
		return ""
	}
	groups := byRemedy(s.Report.Unverified)
	each := max(1, min(items, 100)/len(groups))
	list := bullets(groups, items, func(group []lint.Unverified) string {
		entries := bullets(group, each, func(u lint.Unverified) string {
			return s.Link.placed(prose(u.Reason), headLine(u.File, u.Line))
		})
		title := "No remedy is known"
		if group[0].Remedy != "" {
			title = "To verify: " + prose(group[0].Remedy)
		}
		return title + "\n  " + strings.ReplaceAll(entries, "\n", "\n  ")
	})
	return markdown.Details(display.Count(len(s.Report.Unverified), "check")+" could not be decided", list)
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
	if old := s.Report.Summary.Old; old > 0 {
		text += " Not shown: " + display.Count(old, "finding") + " that the base has too."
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

package report

import (
	"strings"

	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/markdown"
	"github.com/synclint/synclint/internal/model"
)

const (
	relatedPerComment = 5
	// More YAML than this would push the diff off the screen, and is folded.
	openSnippetLines = 15
)

// A Comment is one finding as a review comment: what will happen, why, and
// what to edit.
type Comment struct {
	Finding lint.Finding
	Link    Linker
	// Elsewhere is true if the comment stands on the change that causes the
	// finding, not on the line to edit.
	Elsewhere bool
	// Suggest is true if the comment covers exactly the lines of the fix.
	Suggest bool
}

// Markdown returns the comment's text. Its first paragraph is the headline.
func (c Comment) Markdown() string { return headline(c.Finding) + "\n\n" + c.explanation() }

func (c Comment) explanation() string {
	f := c.Finding
	var parts []string
	if f.Why != "" {
		parts = append(parts, "**Why:** "+proseAbout(f, f.Why))
	}
	if len(f.Related) > 0 {
		parts = append(parts, bullets(f.Related, relatedPerComment, func(r lint.Related) string {
			if r.File == "" {
				return proseAbout(f, r.Message)
			}
			return c.Link.Place(r.Location) + ": " + proseAbout(f, r.Message)
		}))
	}
	switch {
	case c.Elsewhere && f.File != "":
		parts = append(parts, strings.TrimSpace("**Fix** at "+c.Link.Place(f.Location)+": "+proseAbout(f, f.Help)))
	case f.Help != "":
		parts = append(parts, "**Fix:** "+proseAbout(f, f.Help))
	}
	if edit := c.edit(); edit != "" {
		parts = append(parts, edit)
	}
	trail := f.Rule
	if f.Via != "" {
		trail += " · via " + code(f.Via)
	}
	return strings.Join(append(parts, "<sub>"+trail+"</sub>"), "\n\n")
}

// edit returns the suggestion, or else YAML to paste.
func (c Comment) edit() string {
	f := c.Finding
	text := f.Snippet
	if f.Fix != nil {
		if c.Suggest && len(f.Fix.Text) <= snippetLimit && markdown.IsVerbatim(f.Fix.Text) {
			return markdown.Block("suggestion", f.Fix.Text)
		}
		if text == "" {
			text = f.Fix.Text
		}
	}
	if text == "" {
		return ""
	}
	lines := display.Lines(text)
	block := markdown.Block("yaml", display.Clip(strings.Join(lines, "\n"), snippetLimit))
	if len(lines) > openSnippetLines {
		return markdown.Details("YAML to paste", block)
	}
	return block
}

func headline(f lint.Finding) string { return badge(f.Severity) + " " + proseAbout(f, f.Message) }

func badge(s model.Severity) string {
	switch s {
	case model.Error:
		return "❌ **Error:**"
	case model.Warning:
		return "⚠️ **Warning:**"
	default:
		return "ℹ️ **Note:**"
	}
}

// MendedComment returns what a comment says once its finding is gone from a
// commit. The message stays, for the sake of any replies.
func MendedComment(comment, commit string) string {
	return "✅ **Fixed:** ~~" + MessageOf(comment) + "~~\n\n<sub>No longer found as of " + commit + ".</sub>"
}

// MessageOf returns the finding's message, as Markdown, from the text of a
// comment, mended or not.
func MessageOf(comment string) string {
	first, _, _ := strings.Cut(strings.TrimSpace(comment), "\n")
	_, message, _ := strings.Cut(first, ":** ")
	return strings.Trim(message, "~\r")
}

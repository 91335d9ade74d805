package lint

import (
	"bytes"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/internal/yamldoc"
)

// UnusedSuppression stands in place of a rule's name in the note about a
// comment that silences nothing.
const UnusedSuppression = "unused-suppression"

// A suppression is one rule named in a "# synclint:ignore" comment.
type suppression struct {
	rule string
	at   model.Position
	// line is the one that it silences, and text what stands there.
	line int
	text string
	// reason is what the comment says after the rules' names.
	reason string
	used   bool
	// acknowledged names the deletions that it acknowledges.
	acknowledged []string
}

// identity is the same for a comment in both revisions, wherever it moves. One
// that acknowledges a deletion has nothing to do with the line beneath it.
func (s *suppression) identity() string {
	if s.mayAcknowledge() {
		return s.rule + "\x00" + s.reason
	}
	return s.rule + "\x00" + s.text
}

var suppressionComment = regexp.MustCompile(`(?:^|\s)#\s*synclint:ignore\s+([\w-]+(?:\s*,\s*[\w-]+)*)(.*)`)

func (r *revision) suppressions() []*suppression {
	var all []*suppression
	for _, name := range r.files.Under(r.project) {
		ext := path.Ext(name)
		isYAML := ext == ".yaml" || ext == ".yml" || path.Base(name) == "Kustomization"
		if !isYAML || r.files.Entry(name).IsLink() || r.ignores(name) {
			continue
		}
		data, _ := r.files.Entry(name).Read() // An unreadable file has no findings to silence.
		text, _ := yamldoc.Text(data)
		if bytes.Contains(text, []byte("synclint:ignore")) {
			all = append(all, parseSuppressions(model.Position{File: name, Base: r.repository.Base}, yamldoc.Lines(data))...)
		}
	}
	return all
}

func parseSuppressions(at model.Position, lines []string) []*suppression {
	var found []*suppression
	for i, line := range lines {
		m := suppressionComment.FindStringSubmatch(line)
		if m == nil {
			continue
		}
		target := i
		for target+1 < len(lines) && strings.HasPrefix(strings.TrimSpace(lines[target]), "#") {
			target++
		}
		text, _, _ := strings.Cut(lines[target], "#")
		at.Line = i + 1
		for rule := range strings.SplitSeq(m[1], ",") {
			found = append(found, &suppression{
				rule: strings.TrimSpace(rule), at: at,
				line: target + 1, text: strings.TrimSpace(text), reason: strings.TrimSpace(m[2]),
			})
		}
	}
	return found
}

// ignores reports whether the configuration hides a file, given by its name in reports.
func (r *revision) ignores(name string) bool {
	return name != "" && tree.Matches(r.config.Ignore, strings.TrimPrefix(name, r.project+"/"))
}

// suppress drops the findings that a comment or the configuration silences. One
// that points at a removed line can be silenced at a line that it relates to.
func (r *revision) suppress(instances []instance, suppressions []*suppression) []instance {
	type key struct {
		rule string
		at   model.Position
	}
	byLine := map[key][]*suppression{}
	for _, s := range suppressions {
		k := key{s.rule, model.Position{File: s.at.File, Line: s.line, Base: s.at.Base}}
		byLine[k] = append(byLine[k], s)
	}
	silenced := func(rule string, at model.Position) bool {
		matching := byLine[key{rule, model.Position{File: at.File, Line: at.Line, Base: at.Base}}]
		for _, s := range matching {
			s.used = true
		}
		return matching != nil
	}
	return slices.DeleteFunc(instances, func(f instance) bool {
		if r.ignores(f.site.File) || silenced(f.Rule, f.site.Position) {
			return true
		}
		removed := f.site.Base && !r.repository.Base
		return removed && slices.ContainsFunc(f.Related, func(related analyzer.Related) bool {
			return silenced(f.Rule, siteOf(related.At).Position)
		})
	})
}

// unused returns a note for each suppression that silences nothing, unless that
// may be for want of a look: the rule is off, or the file is not wholly checked.
// The acknowledgement of a deletion stays as a record, and gets no note.
func (r *revision) unused(suppressions []*suppression, unverified []analyzer.Unverified) []instance {
	if len(suppressions) == 0 {
		return nil
	}
	unchecked := map[string]bool{}
	for _, u := range unverified {
		unchecked[siteOf(u.At).File] = true
	}
	var notes []instance
	for _, s := range suppressions {
		severity, set := r.config.Rules[s.rule]
		ruleIsOff := set && severity == model.Off
		inScope := tree.Within(s.at.File, path.Join(r.project, r.scope))
		if s.used || s.mayAcknowledge() || ruleIsOff || unchecked[s.at.File] || !inScope {
			continue
		}
		f := analyzer.Finding{
			Rule: UnusedSuppression, Severity: model.Note, Key: s.identity(), At: model.Site{Position: s.at},
			Message: fmt.Sprintf("this comment silences nothing: %s has no finding on line %d", s.rule, s.line),
			Help:    "remove the comment, or put it on or directly above the line that the finding points at",
		}
		if !slices.Contains(r.ruleNames, s.rule) {
			f.Message = "this comment silences nothing: there is no rule " + s.rule
			f.Help = "synclint rules lists the names"
		}
		notes = append(notes, r.place(f))
	}
	return notes
}

package action

import (
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/github"
	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/report"
)

const (
	// The gravest findings get comments, up to these numbers. The summary has
	// the rest.
	mostLineComments = 30
	mostFileComments = 10
	// mostPerAnchor stops one changed line, such as a new requirement, from
	// drawing a comment for every namespace.
	mostPerAnchor = 3
	mostIDs       = 50
)

const renderErrorRule = "render-error"

// A thread is a review comment that an earlier run posted about a finding.
type thread struct {
	github.Comment
	marker marker
	text   string
}

// threadsOf returns one scope's threads, the newest first.
func threadsOf(comments []github.Comment, scope string) []*thread {
	var threads []*thread
	for _, c := range slices.Backward(comments) {
		m, text := parseMarker(c.Body)
		aboutFinding := m.kind == openMarker || m.kind == mendedMarker
		if aboutFinding && m.scope == scope && len(m.ids) > 0 {
			threads = append(threads, &thread{Comment: c, marker: m, text: text})
		}
	}
	return threads
}

// A planner decides what a run writes on the diff. Given the comments that its
// own plan leaves behind, it plans nothing.
type planner struct {
	report      *lint.Report
	diff        diff
	threads     []*thread
	scope, head string
	link        report.Linker
	// unresolved holds the IDs of the threads that nobody has resolved. It is
	// needed only if some thread is mended and outdated.
	unresolved map[int64]bool
}

// A draft is a comment to be posted.
type draft struct {
	github.Comment
	finding lint.Finding
}

type edit struct {
	comment github.Comment
	body    string
}

type plan struct {
	onLines, onFiles []draft
	edits            []edit
	// commented holds the fingerprints of the findings that have a comment.
	commented map[string]bool
	// mended are the messages of the comments whose findings are gone.
	mended []string
}

func (p planner) plan() plan {
	result := plan{commented: map[string]bool{}}
	findings := report.GravestFirst(p.report.Findings)
	threads := p.match(findings)

	// Findings that have their comment count against the limits too, or each
	// rerun would post the next thirty.
	room := quota{perAnchor: map[github.Anchor]int{}}
	for i, f := range findings {
		anchor, inDiff := p.diff.place(f)
		canPost := inDiff && room.take(anchor)
		t := threads[i]
		postsAgain := t != nil && canPost && p.needsNewComment(t)
		switch {
		case t != nil && !postsAgain:
			result.commented[f.Fingerprint] = true
			m, text := p.comment(f, t.Comment)
			if m.kind != t.marker.kind || m.digest != t.marker.digest {
				result.edits = append(result.edits, edit{t.Comment, m.on(text)})
			}
		case canPost:
			d := draft{Comment: github.Comment{Anchor: anchor}, finding: f}
			m, text := p.comment(f, d.Comment)
			d.Body = m.on(text)
			if anchor.End == 0 {
				result.onFiles = append(result.onFiles, d)
			} else {
				result.onLines = append(result.onLines, d)
			}
		}
	}
	p.mend(&result, threads)
	return result
}

// needsNewComment reports whether a finding that has come back needs a new comment,
// since its old one has left the diff. A person's "resolved" stands.
func (p planner) needsNewComment(t *thread) bool {
	return t.marker.kind == mendedMarker && t.Outdated && p.unresolved[t.ID]
}

// match returns each finding's thread, or nil. A finding that several objects
// share keeps its thread while any of them remains.
func (p planner) match(findings []lint.Finding) []*thread {
	byID := map[string][]*thread{}
	for _, t := range p.threads {
		for _, id := range t.marker.ids {
			byID[id] = append(byID[id], t)
		}
	}
	matched := make([]*thread, len(findings))
	taken := map[*thread]bool{}
	// Threads that began with the finding's own object are matched first.
	for _, exact := range []bool{true, false} {
		for i, f := range findings {
			ids := idsOf(f)
			for _, id := range ids {
				for _, t := range byID[id] {
					fits := !exact || t.marker.ids[0] == ids[0]
					if fits && matched[i] == nil && !taken[t] {
						matched[i] = t
						taken[t] = true
					}
				}
			}
		}
	}
	return matched
}

// idsOf returns the hashes of a finding's fingerprints, its own first.
func idsOf(f lint.Finding) []string {
	ids := []string{hash(f.Fingerprint)}
	for _, fingerprint := range f.Fingerprints {
		if fingerprint != f.Fingerprint {
			ids = append(ids, hash(fingerprint))
		}
	}
	return ids
}

// comment words a finding for a comment that stands, or will stand, as c does.
func (p planner) comment(f lint.Finding, c github.Comment) (marker, string) {
	sameSide := (c.Side == github.Left) == (f.Revision == lint.Base)
	coversLine := c.Path == f.File && c.Start <= f.Line && f.Line <= c.End
	onLine := sameSide && coversLine && !c.Outdated
	suggest := !c.Outdated && f.Fix != nil && c.Anchor == fixAnchor(f.Fix)
	text := report.Comment{Finding: f, Link: p.link, Suggest: suggest, Elsewhere: !suggest && !onLine}.Markdown()

	// The digest leaves lines and links out, so that a push which only moves
	// them edits nothing. It covers the suggestion, which could go stale.
	ids := idsOf(f)
	ids = ids[:min(len(ids), mostIDs)]
	suggestion := ""
	if suggest {
		suggestion = "suggest " + f.Fix.Text
	}
	digest := hash(f.Severity.String(), f.Message, f.Why, f.Help, f.Snippet, suggestion, strings.Join(ids, ","))
	return marker{kind: openMarker, scope: p.scope, digest: digest, ids: ids}, text
}

// mend marks the threads whose findings are gone. None is deleted: people may
// have replied.
func (p planner) mend(result *plan, matched []*thread) {
	present := map[string]bool{}
	// A finding that the base now has too is no longer new, but is not fixed.
	for _, f := range slices.Concat(p.report.Findings, p.report.Old) {
		for _, id := range idsOf(f) {
			present[id] = true
		}
	}
	for _, fingerprint := range p.report.Silenced {
		present[hash(fingerprint)] = true
	}
	unchecked := p.uncheckedFiles()
	for _, t := range p.threads {
		if slices.Contains(matched, t) || slices.ContainsFunc(t.marker.ids, func(id string) bool { return present[id] }) {
			continue
		}
		if t.marker.kind == openMarker && unchecked[t.Path] {
			continue
		}
		if message := report.MessageOf(t.text); !slices.Contains(result.mended, message) {
			result.mended = append(result.mended, message)
		}
		if m := t.marker; m.kind == openMarker {
			m.kind = mendedMarker
			result.edits = append(result.edits, edit{t.Comment, m.on(report.MendedComment(t.text, short(p.head)))})
		}
	}
	slices.Reverse(result.mended)
}

// uncheckedFiles returns the files that the change leaves unverified or unable
// to render. A finding there may be hidden, and not fixed.
func (p planner) uncheckedFiles() map[string]bool {
	files := map[string]bool{}
	for _, u := range p.report.Unverified {
		if u.New && !u.Outside {
			files[u.File] = true
		}
	}
	for _, f := range p.report.Findings {
		if f.Rule == renderErrorRule {
			files[f.File] = true
			for _, input := range f.Inputs {
				files[input] = true
			}
		}
	}
	return files
}

func short(commit string) string { return commit[:min(len(commit), 7)] }

type quota struct {
	lines, files int
	perAnchor    map[github.Anchor]int
}

func (q *quota) take(anchor github.Anchor) bool {
	used := &q.lines
	most := mostLineComments
	if anchor.End == 0 {
		used = &q.files
		most = mostFileComments
	}
	if *used == most || q.perAnchor[anchor] == mostPerAnchor {
		return false
	}
	*used++
	q.perAnchor[anchor]++
	return true
}

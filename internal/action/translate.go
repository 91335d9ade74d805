package action

import (
	"context"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/git"
	"github.com/synclint/synclint/internal/github"
	"github.com/synclint/synclint/internal/lint"
)

// A lineMap carries lines of the working tree over to a commit.
type lineMap struct {
	repo   *git.Repo
	commit string
	// names maps each file that differs to its name in the commit, or to "" if
	// it is not there. It is nil until first needed.
	names map[string]string
	hunks map[string][]github.Hunk
	err   error
}

func (m *lineMap) diff(ctx context.Context, args ...string) string {
	out, err := m.repo.Diff(ctx, args...)
	if m.err == nil {
		m.err = err
	}
	return out
}

func (m *lineMap) loadNames(ctx context.Context) {
	m.names = map[string]string{}
	m.hunks = map[string][]github.Hunk{}
	fields := strings.Split(m.diff(ctx, "--name-status", "-z", m.commit, "--"), "\x00")
	for len(fields) > 2 {
		// STATUS and NAME, and for a rename the name in the working tree.
		status := fields[0]
		name := fields[1]
		fields = fields[2:]
		switch status[0] {
		case 'R':
			m.names[fields[0]] = name
			fields = fields[1:]
		case 'A':
			m.names[name] = ""
		default:
			m.names[name] = name
		}
	}
}

// find returns a line's file and number in the commit. The result is false if
// the line is not there. Line 0 stands for the file.
func (m *lineMap) find(ctx context.Context, file string, line int) (string, int, bool) {
	if m.names == nil {
		m.loadNames(ctx)
	}
	name, differs := m.names[file]
	if !differs {
		return file, line, true
	}
	if name == "" || line == 0 {
		return name, 0, name != ""
	}
	hunks, ok := m.hunks[file]
	if !ok {
		hunks = github.ParsePatch(m.diff(ctx, "--unified=0", "--inter-hunk-context=0", m.commit, "--", name, file))
		m.hunks[file] = hunks
	}
	line, ok = github.OldLine(hunks, line)
	return name, line, ok
}

// A translator moves a report from the tree that was linted to the head commit.
// Three lines added on the base branch make line 25 of a pull request line 28
// of its test merge, and GitHub counts as the pull request does.
type translator struct {
	head, base *lineMap
}

// translate returns a copy of r with the head commit's lines or, with an
// error, r itself.
func translate(ctx context.Context, ch *change, r *lint.Report) (*lint.Report, error) {
	if ch.linted == ch.head {
		return r, nil
	}
	if err := ch.repo.Obtain(ctx, ch.head); err != nil {
		return r, err
	}
	t := translator{head: &lineMap{repo: ch.repo, commit: ch.head}, base: &lineMap{repo: ch.repo, commit: ch.base}}
	moved := *r
	moved.Findings = slices.Clone(r.Findings)
	moved.Unverified = slices.Clone(r.Unverified)
	moved.Weakened = slices.Clone(r.Weakened)
	for i, f := range moved.Findings {
		moved.Findings[i] = t.finding(ctx, f)
	}
	for i, u := range moved.Unverified {
		moved.Unverified[i].File, moved.Unverified[i].Line = t.line(ctx, u.File, u.Line)
	}
	for i, w := range moved.Weakened {
		moved.Weakened[i].File, moved.Weakened[i].Line = t.line(ctx, w.File, w.Line)
	}
	if t.head.err != nil {
		return r, t.head.err
	}
	return &moved, nil
}

func (t translator) finding(ctx context.Context, f lint.Finding) lint.Finding {
	f.Location = t.location(ctx, f.Location)
	f.Related = slices.Clone(f.Related)
	f.Inputs = slices.Clone(f.Inputs)
	for i, related := range f.Related {
		f.Related[i].Location = t.location(ctx, related.Location)
	}
	for i, file := range f.Inputs {
		f.Inputs[i], _ = t.line(ctx, file, 0)
	}
	if f.Fix != nil {
		f.Fix = t.fix(ctx, *f.Fix)
	}
	return f
}

// location leaves a line that only the base branch has in the base.
func (t translator) location(ctx context.Context, at lint.Location) lint.Location {
	if at.Revision == lint.Base || at.File == "" {
		return at
	}
	file, line, ok := t.head.find(ctx, at.File, at.Line)
	if !ok {
		file, line, ok = t.base.find(ctx, at.File, at.Line)
		if !ok {
			at.Line = 0
			return at
		}
		at.Revision = lint.Base
	}
	at.File = file
	at.Line = line
	return at
}

// line falls back on the file as a whole.
func (t translator) line(ctx context.Context, file string, line int) (string, int) {
	name, line, _ := t.head.find(ctx, file, line)
	if name == "" {
		return file, 0
	}
	return name, line
}

// fix returns nil unless the head has just the lines that the fix replaces.
func (t translator) fix(ctx context.Context, fix lint.Fix) *lint.Fix {
	moved := fix
	moved.File, moved.StartLine, _ = t.head.find(ctx, fix.File, fix.StartLine)
	moved.EndLine = moved.StartLine + fix.EndLine - fix.StartLine
	for i := range fix.EndLine - fix.StartLine + 1 {
		if _, line, ok := t.head.find(ctx, fix.File, fix.StartLine+i); !ok || line != moved.StartLine+i {
			return nil
		}
	}
	return &moved
}

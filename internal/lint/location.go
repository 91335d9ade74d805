package lint

import (
	"strings"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/yamldoc"
)

// text returns the content of the file that a position lies in.
func (s *session) text(pos model.Position) []byte {
	r := s.head
	if pos.Base && s.base != nil {
		r = s.base
	}
	data, _ := r.files.ReadFile(pos.File) // A configuration may lie elsewhere.
	return data
}

func (s *session) location(pos model.Position) Location {
	l := Location{File: pos.File, Line: pos.Line, Column: max(pos.Column, 1), EndColumn: pos.EndColumn, Revision: Head}
	if pos.Base {
		l.Revision = Base
	}
	key := model.Position{File: pos.File, Base: pos.Base}
	if s.lines[key] == nil {
		s.lines[key] = yamldoc.Lines(s.text(pos))
	}
	lines := s.lines[key]
	if pos.Line >= 1 && pos.Line <= len(lines) && !s.maySpillSecret(key, pos.Line-1) {
		l.Excerpt = lines[pos.Line-1]
		if pos.Column == 0 {
			l.Column += len(l.Excerpt) - len(strings.TrimLeft(l.Excerpt, " \t"))
			l.EndColumn = len([]rune(strings.TrimRight(l.Excerpt, " \t"))) + 1
		}
	}
	return l
}

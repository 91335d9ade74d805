package model

import (
	"slices"
	"strconv"
	"strings"
)

// A Path names a field. List indices are decimal strings. A path may continue
// into a string that itself holds YAML, such as an inline patch.
type Path []string

// Join returns p extended by more, leaving p untouched.
func (p Path) Join(more ...string) Path {
	return slices.Concat(p, more)
}

// HasPrefix reports whether p is prefix or lies beneath it.
func (p Path) HasPrefix(prefix ...string) bool {
	return len(p) >= len(prefix) && slices.Equal(p[:len(prefix)], prefix)
}

func (p Path) String() string { return strings.Join(p, ".") }

// Index returns the path element for a list's i-th item.
func Index(i int) string { return strconv.Itoa(i) }

// A Position is a span on one line of a file of the repository. Lines and
// columns count from 1, columns in characters. Zero means not known.
type Position struct {
	File      string // slash-separated, relative to the repository's top
	Line      int
	Column    int
	EndColumn int  // exclusive
	Base      bool // the file is the base revision's
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// A Site is the place to edit in order to change a rendered field.
type Site struct {
	// Position is the value if it is written there, and otherwise the key
	// beneath which it would be added.
	Position
	// Key is the key that belongs to Position, if there is one.
	Key Position
	// Field is where the value stands, or would stand, in the YAML document
	// around Position. It is nil unless writing there is known to set the
	// rendered field, as it is not in a template.
	Field Path
	// InValues is true if a chart prints the field and Position lies among the
	// values that it is given. Value is then the one that would supply a missing
	// field, if that is known.
	InValues bool
	Value    Path
	// Block is set for a label or annotation that a chart's output lacks.
	Block *ChartBlock
}

// A Place can be traced to a line. Tracing parses files, so it is put off
// until a finding is about to be shown.
type Place interface {
	Locate() Site
}

// Locate makes a Site its own Place.
func (s Site) Locate() Site { return s }

// An Origin traces the fields of one rendered object back to the repository.
type Origin interface {
	// Locate finds where the field was written or, if the object lacks it,
	// where it would be added.
	Locate(field Path) Site
}

// A Ref is a field of a rendered object, present or not.
type Ref struct {
	Object *Object
	Path   Path
	onKey  bool
}

// At descends further into the object.
func (r Ref) At(path ...string) Ref {
	return Ref{Object: r.Object, Path: r.Path.Join(path...)}
}

// Key returns a Ref that points at the field's key rather than its value.
func (r Ref) Key() Ref {
	r.onKey = true
	return r
}

// Locate implements Place.
func (r Ref) Locate() Site {
	if r.Object == nil || r.Object.Origin == nil {
		return Site{}
	}
	site := r.Object.Origin.Locate(r.Path)
	if r.onKey && site.Key.Line > 0 {
		site.Position = site.Key
	}
	return site
}

package action

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/synclint/synclint/internal/github"
	"github.com/synclint/synclint/internal/lint"
)

// A diff is a pull request's changed files, by their names on each side.
type diff struct {
	head, base map[string]*github.File
	// removed holds the deleted files of each directory.
	removed map[string][]*github.File
}

func newDiff(files []github.File) diff {
	d := diff{head: map[string]*github.File{}, base: map[string]*github.File{}, removed: map[string][]*github.File{}}
	for i, f := range files {
		if f.TooLarge {
			continue
		}
		d.head[f.Path] = &files[i]
		if dir := path.Dir(f.Path); f.Removed {
			d.removed[dir] = append(d.removed[dir], &files[i])
		}
		if f.PreviousPath != "" {
			d.base[f.PreviousPath] = &files[i]
		}
	}
	return d
}

// file finds a changed file by its name in either revision.
func (d diff) file(name string) *github.File {
	if f := d.head[name]; f != nil {
		return f
	}
	return d.base[name]
}

// place chooses where a finding's comment stands: on the line to edit, else on
// the change that causes the finding. The result is false if neither is in
// the diff.
func (d diff) place(f lint.Finding) (github.Anchor, bool) {
	if fix := f.Fix; fix != nil {
		if file := d.head[fix.File]; file != nil && file.Shows(fix.StartLine, fix.EndLine) {
			return fixAnchor(fix), true
		}
	}
	if file := d.head[f.File]; file != nil && f.Revision != lint.Base && file.Shows(f.Line, f.Line) {
		return github.Anchor{Path: f.File, Side: github.Right, Start: f.Line, End: f.Line}, true
	}
	if anchor, ok := d.changed(f.Location); ok {
		return anchor, true
	}
	for _, related := range f.Related {
		if anchor, ok := d.changed(related.Location); ok {
			return anchor, true
		}
	}
	return d.cause(f)
}

func fixAnchor(fix *lint.Fix) github.Anchor {
	return github.Anchor{Path: fix.File, Side: github.Right, Start: fix.StartLine, End: fix.EndLine}
}

func anchorAt(file *github.File, c github.Change) github.Anchor {
	return github.Anchor{Path: file.Path, Side: c.Side, Start: c.Line, End: c.Line}
}

// changed finds a location among the added or deleted lines.
func (d diff) changed(at lint.Location) (github.Anchor, bool) {
	file := d.file(at.File)
	if file == nil {
		return github.Anchor{}, false
	}
	// The diff's left side is the merge base, which may be older than our base,
	// so a deleted line is known by its text and only then by its number.
	text := strings.TrimSpace(at.Excerpt)
	matches := slices.DeleteFunc(file.Changes(), func(c github.Change) bool {
		switch {
		case (at.Revision == lint.Base) != (c.Side == github.Left):
			return true
		case c.Side == github.Left && text != "":
			return strings.TrimSpace(c.Text) != text
		default:
			return c.Line != at.Line
		}
	})
	if len(matches) == 0 {
		return github.Anchor{}, false
	}
	distance := func(c github.Change) int { return max(c.Line-at.Line, at.Line-c.Line) }
	return anchorAt(file, slices.MinFunc(matches, func(a, b github.Change) int { return distance(a) - distance(b) })), true
}

// cause looks through the changed files that the finding depends on, for the
// changed line that has most of the finding's terms. Failing that it takes the
// nearest such file: its only change, or the file as a whole.
func (d diff) cause(f lint.Finding) (github.Anchor, bool) {
	files := d.dependencies(f)
	if len(files) == 0 {
		return github.Anchor{}, false
	}
	terms := map[string]bool{}
	for _, term := range append([]string{f.Object.Kind}, f.Terms...) {
		for _, word := range words(term) {
			terms[word] = true
		}
	}
	best := onlyChange(files[0])
	bestScore := 0
	for _, file := range files {
		for _, c := range file.Changes() {
			if score := likeness(c, terms); score > bestScore {
				best = anchorAt(file, c)
				bestScore = score
			}
		}
	}
	return best, true
}

// onlyChange returns the one line that a file adds, deletes or replaces, or
// else the file as a whole.
func onlyChange(file *github.File) github.Anchor {
	changes := file.Changes()
	replacesOne := len(changes) == 2 && changes[0].Side != changes[1].Side && len(file.Hunks) == 1
	if len(changes) == 1 || replacesOne {
		return anchorAt(file, changes[len(changes)-1])
	}
	return github.Anchor{Path: file.Path}
}

// dependencies returns the changed files that a finding depends on, nearest first.
func (d diff) dependencies(f lint.Finding) []*github.File {
	names := slices.Concat([]string{f.File}, f.Inputs)
	for _, related := range f.Related {
		names = append(names, related.File)
	}
	var files []*github.File
	seen := map[*github.File]bool{nil: true}
	for _, name := range names {
		if file := d.file(name); !seen[file] {
			files = append(files, file)
			seen[file] = true
		}
	}
	// A deleted file is no longer anyone's input, but its neighbours are.
	for _, name := range names {
		if len(files) == 0 {
			files = d.removed[path.Dir(name)]
		}
	}
	return files
}

// likeness weighs the words that a line shares with the terms by their length.
// Of two alike, the added line wins over the one that it replaces.
func likeness(c github.Change, terms map[string]bool) int {
	code, _, _ := strings.Cut(c.Text, "#")
	score := 0
	for _, word := range words(code) {
		if terms[word] {
			score += 2 * len(word)
		}
	}
	if score > 0 && c.Side == github.Right {
		score++
	}
	return score
}

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

package fix

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"github.com/synclint/synclint/internal/atomicfile"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/internal/yamldoc"
)

// errStale means that somebody else has written to a file in the meantime.
var errStale = errors.New("the file has changed since it was read; run again")

// A Revision is a file that has been changed.
type Revision struct {
	// made is in the order of the lines.
	made          []Replacement
	name, full    string
	mode          fs.FileMode
	before, after []byte
}

// Apply makes replacements in the named file of the checkout at dir. The file
// changes all at once, and keeps its mode, encoding and line ends.
func Apply(dir, name string, replacements []Replacement) (*Revision, error) {
	r := &Revision{made: disjoint(replacements), name: name}
	if err := r.write(dir); err != nil {
		return nil, fmt.Errorf("fix %s: %w", name, err)
	}
	return r, nil
}

// Made reports whether a replacement was made. One that overlaps an earlier one
// is left out: it was computed for lines that are no longer there.
func (r *Revision) Made(replacement Replacement) bool {
	i, found := slices.BinarySearchFunc(r.made, replacement, byStartLine)
	return found && r.made[i] == replacement
}

func byStartLine(a, b Replacement) int { return cmp.Compare(a.StartLine, b.StartLine) }

func (r *Revision) write(dir string) (err error) {
	r.full, r.mode, err = locate(dir, r.name)
	if err != nil {
		return err
	}
	r.before, err = os.ReadFile(r.full)
	if err != nil {
		return err
	}
	r.after, err = rewrite(r.before, r.made)
	if err != nil {
		return err
	}
	return atomicfile.Write(r.full, r.after, r.mode)
}

// Undo restores the file, unless it has been changed again.
func (r *Revision) Undo() error {
	now, err := os.ReadFile(r.full)
	if err == nil && !bytes.Equal(now, r.after) {
		err = errStale
	}
	if err == nil {
		err = atomicfile.Write(r.full, r.before, r.mode)
	}
	if err != nil {
		return fmt.Errorf("restore %s: %w", r.name, err)
	}
	return nil
}

// locate follows links, so that they stay links, but not out of the checkout.
func locate(dir, name string) (string, fs.FileMode, error) {
	top, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return "", 0, err
	}
	full, err := filepath.EvalSymlinks(filepath.Join(top, filepath.FromSlash(name)))
	if err != nil {
		return "", 0, err
	}
	if inside, err := filepath.Rel(top, full); err != nil || !filepath.IsLocal(inside) {
		return "", 0, tree.ErrOutside
	}
	info, err := os.Stat(full)
	if err != nil {
		return "", 0, err
	}
	return full, info.Mode().Perm(), nil
}

// disjoint returns, in the order of their lines, the replacements that overlap
// no earlier one.
func disjoint(replacements []Replacement) []Replacement {
	sorted := slices.Clone(replacements)
	slices.SortStableFunc(sorted, byStartLine)
	var kept []Replacement
	for _, r := range sorted {
		if len(kept) == 0 || r.StartLine > kept[len(kept)-1].EndLine {
			kept = append(kept, r)
		}
	}
	return kept
}

// rewrite makes replacements that are in order and disjoint.
func rewrite(data []byte, replacements []Replacement) ([]byte, error) {
	text, err := yamldoc.Text(data)
	if err != nil {
		return nil, err
	}
	lines := strings.SplitAfter(string(text), "\n")
	var out bytes.Buffer
	done := 0
	for _, r := range replacements {
		if r.StartLine <= done || r.EndLine < r.StartLine || r.EndLine > len(lines) {
			return nil, errStale
		}
		old := strings.ReplaceAll(strings.Join(lines[r.StartLine-1:r.EndLine], ""), "\r\n", "\n")
		if strings.TrimSuffix(old, "\n") != r.Old {
			return nil, errStale
		}
		// A last line may have no end to go by.
		between := cmp.Or(ending(lines[r.StartLine-1]), ending(lines[0]), "\n")
		out.WriteString(strings.Join(lines[done:r.StartLine-1], ""))
		out.WriteString(strings.ReplaceAll(r.Text, "\n", between) + ending(lines[r.EndLine-1]))
		done = r.EndLine
	}
	out.WriteString(strings.Join(lines[done:], ""))
	return encodeLike(data, out.Bytes())
}

func ending(line string) string {
	for _, end := range []string{"\r\n", "\n"} {
		if strings.HasSuffix(line, end) {
			return end
		}
	}
	return ""
}

// encodeLike gives text the encoding and the byte-order mark of the original.
func encodeLike(original, text []byte) ([]byte, error) {
	switch {
	case bytes.HasPrefix(original, []byte("\xff\xfe")):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(text)
	case bytes.HasPrefix(original, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().Bytes(text)
	case bytes.HasPrefix(original, []byte("\ufeff")):
		return unicode.UTF8BOM.NewEncoder().Bytes(text)
	}
	return text, nil
}

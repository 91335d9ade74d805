package source

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/synclint/synclint/internal/tree"
)

// The limits on one source, unpacked. A Git repository gets more room, because
// it comes whole however little of it is used.
const (
	MaxBytes    = 100 << 20
	maxFiles    = 20_000
	maxGitBytes = 512 << 20
	maxGitFiles = 200_000
)

// ErrTooLarge means that a source exceeds one of those limits.
var ErrTooLarge = errors.New("exceeds the limit")

// A memberType tells what a path holds. It is stored as the comment of the
// path's entry in the zip file.
type memberType string

const (
	regular   memberType = ""
	link      memberType = "link"
	submodule memberType = "submodule"
	oversize  memberType = "oversize" // a file whose content was left out
)

type member struct {
	typ  memberType
	data []byte
}

// Content collects the files of a source on their way into the cache.
type Content struct {
	members            map[string]member
	bytes, files       int64
	maxBytes, maxFiles int64
}

// NewContent returns an empty Content with the limits for a kind of source.
func NewContent(kind Kind) *Content {
	c := &Content{members: map[string]member{}, maxBytes: MaxBytes, maxFiles: maxFiles}
	if kind == Git {
		c.maxBytes = maxGitBytes
		c.maxFiles = maxGitFiles
	}
	return c
}

// AddFile adds the next size bytes of r as a file. One that is too large to
// render is skipped, and fails only the delivery that reads it.
func (c *Content) AddFile(name string, size int64, r io.Reader) error {
	if err := c.spend(size); err != nil {
		return err
	}
	if size > tree.MaxFileSize {
		if _, err := io.CopyN(io.Discard, r, size); err != nil {
			return fmt.Errorf("is damaged at %q: %w", name, err)
		}
		return c.add(name, member{typ: oversize})
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(r, data); err != nil {
		return fmt.Errorf("is damaged at %q: %w", name, err)
	}
	return c.add(name, member{data: data})
}

// AddLink adds a symbolic link. Any target will do: a Tree follows none out of itself.
func (c *Content) AddLink(name, target string) error {
	if err := c.spend(int64(len(target))); err != nil {
		return err
	}
	return c.add(name, member{link, []byte(target)})
}

// AddSubmodule marks the place of a Git submodule, whose files are absent.
func (c *Content) AddSubmodule(name string) error {
	if err := c.spend(0); err != nil {
		return err
	}
	return c.add(name, member{typ: submodule})
}

// AsFile gives a Git repository the shape of a File source, in which FileName
// leads to the directory dir. The rest stays within reach of relative paths.
func (c *Content) AsFile(dir string) {
	const top = "repository"
	moved := make(map[string]member, len(c.members)+1)
	for name, m := range c.members {
		moved[path.Join(top, name)] = m
	}
	moved[FileName] = member{link, []byte(path.Join(top, dir))}
	c.members = moved
}

// Has reports whether something was added under the name.
func (c *Content) Has(name string) bool {
	_, ok := c.members[name]
	return ok
}

// spend counts one more file against the limits.
func (c *Content) spend(size int64) error {
	if size < 0 || size > c.maxBytes-c.bytes {
		return fmt.Errorf("%w of %d MiB for an unpacked source", ErrTooLarge, c.maxBytes>>20)
	}
	if c.files == c.maxFiles {
		return fmt.Errorf("%w of %d files for a source", ErrTooLarge, c.maxFiles)
	}
	c.bytes += size
	c.files++
	return nil
}

func (c *Content) add(name string, m member) error {
	const maxPath = 4096 // as in Linux
	clean := path.Clean(name)
	switch {
	case len(clean) > maxPath:
		return fmt.Errorf("holds a path of more than %d bytes", maxPath)
	case clean == "." || path.IsAbs(clean) || tree.Within(clean, ".."):
		return fmt.Errorf("holds the path %q, which is not inside it", name)
	}
	c.members[clean] = m
	return nil
}

// pack writes the files in order and without times, so that equal content
// gives equal bytes.
func (c *Content) pack() ([]byte, error) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(c.members)) {
		m := c.members[name]
		w, err := archive.CreateHeader(&zip.FileHeader{Name: name, Comment: string(m.typ), Method: zip.Deflate})
		if err != nil {
			return nil, err
		}
		if _, err := w.Write(m.data); err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return packed.Bytes(), err
}

// unpack returns the tree that pack wrote. A file is inflated when first read.
func unpack(packed []byte) (*tree.Tree, error) {
	archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	if err != nil {
		return nil, err
	}
	files := make(map[string]*tree.File, len(archive.File))
	for _, f := range archive.File {
		if path.Clean(f.Name) != f.Name || path.IsAbs(f.Name) || f.UncompressedSize64 > tree.MaxFileSize {
			return nil, fs.ErrInvalid
		}
		files[f.Name] = memberType(f.Comment).file(f.Name, func() ([]byte, error) { return inflate(f) })
	}
	return tree.New(files), nil
}

// Tree returns the files without a trip through the cache.
func (c *Content) Tree() *tree.Tree {
	files := make(map[string]*tree.File, len(c.members))
	for name, m := range c.members {
		files[name] = m.typ.file(name, func() ([]byte, error) { return m.data, nil })
	}
	return tree.New(files)
}

func (t memberType) file(name string, read func() ([]byte, error)) *tree.File {
	switch t {
	case link:
		return tree.NewLink("", read)
	case submodule:
		return tree.Submodule("")
	case oversize:
		return tree.NewFile("", func() ([]byte, error) { return nil, fmt.Errorf("%s %w", name, tree.ErrTooLarge) })
	default:
		return tree.NewFile("", func() ([]byte, error) {
			data, err := read()
			if err != nil {
				return nil, err
			}
			return tree.Plain(name, data)
		})
	}
}

func inflate(f *zip.File) ([]byte, error) {
	r, err := f.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	data := make([]byte, f.UncompressedSize64)
	_, err = io.ReadFull(r, data)
	return data, err
}

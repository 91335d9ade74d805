package origin

import (
	"cmp"
	"sort"
	"strings"
	"sync"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/internal/yamldoc"
)

// Files opens the files of one revision as Docs, parsing each once.
type Files struct {
	// Base is true if the revision is the base.
	Base bool
	// Shared, if set, keeps the parsed files, so that revisions share them.
	Shared *sync.Map
	own    sync.Map
}

// A ParsedFile is a file's YAML. It is shared, and must not be changed.
type ParsedFile struct {
	// Docs are the documents up to the first fault, which is Err.
	Docs []*yaml.Node
	Err  error
	// Separable is true if Docs are also what a tool finds that cuts the file
	// at its "---" lines before it parses them.
	Separable bool
}

type (
	parsedKey struct{ file *tree.File }
	linesKey  struct{ file *tree.File }
)

// once returns what compute returned for the first call with an equal key.
func once[K comparable, V any](fs *Files, key K, compute func() V) V {
	kept := cmp.Or(fs.Shared, &fs.own)
	load, ok := kept.Load(key)
	if !ok {
		load, _ = kept.LoadOrStore(key, sync.OnceValue(compute))
	}
	return load.(func() V)()
}

// Parse returns a file's YAML.
func (fs *Files) Parse(f *tree.File) *ParsedFile {
	return once(fs, parsedKey{f}, func() *ParsedFile {
		data, err := f.Read()
		if err != nil {
			return &ParsedFile{Err: err}
		}
		docs, err := yamldoc.Parse(data)
		separable := err == nil && !yamldoc.IsUTF16(data) && yamldoc.Separable(data, docs)
		return &ParsedFile{Docs: docs, Err: err, Separable: separable}
	})
}

// Docs returns a file's documents, up to its first fault.
func (fs *Files) Docs(f *tree.File) ([]Doc, error) {
	parsed := fs.Parse(f)
	docs := make([]Doc, len(parsed.Docs))
	for i, root := range parsed.Docs {
		docs[i] = fs.Doc(f, root.Line)
	}
	return docs, parsed.Err
}

// Doc returns the first document that begins at or after a line.
func (fs *Files) Doc(f *tree.File, line int) Doc {
	root := func() *yaml.Node {
		docs := fs.Parse(f).Docs
		if i := sort.Search(len(docs), func(i int) bool { return docs[i].Line >= line }); i < len(docs) {
			return docs[i]
		}
		return nil
	}
	return Doc{root: root, locate: func(path model.Path) model.Site {
		if n := root(); n != nil && f.Source != "" {
			return cursor{fs: fs, file: f}.find(n, path)
		}
		return fs.Line(f, line).Locate()
	}}
}

// Line returns the place of a line's text.
func (fs *Files) Line(f *tree.File, line int) model.Place {
	return Lazy(func() model.Site {
		if f == nil || f.Source == "" {
			return model.Site{}
		}
		lines := fs.Lines(f)
		pos := model.Position{File: f.Source, Line: max(1, min(line, len(lines))), Column: 1, EndColumn: 1, Base: fs.Base}
		if pos.Line <= len(lines) {
			text := strings.TrimRight(lines[pos.Line-1], " \t")
			pos.Column += len(text) - len(strings.TrimLeft(text, " \t"))
			pos.EndColumn += utf8.RuneCountInString(text)
		}
		return model.Site{Position: pos}
	})
}

// Lines returns a file's lines.
func (fs *Files) Lines(f *tree.File) []string {
	return once(fs, linesKey{f}, func() []string {
		data, err := f.Read()
		if err != nil {
			return nil
		}
		return yamldoc.Lines(data)
	})
}

// A cursor descends through a file. Within a block scalar that holds YAML,
// lines and columns are offset.
type cursor struct {
	fs           *Files
	file         *tree.File
	line, column int
}

func (c cursor) find(n *yaml.Node, path model.Path) model.Site {
	site := model.Site{Position: c.span(n), Field: append(model.Path{}, path...)}
	for i, name := range path {
		if n.Kind == yaml.ScalarNode && n.Tag != "!!null" {
			inner := expand(n)
			if inner == n || n.Style&yaml.LiteralStyle == 0 {
				return c.inFolded(n, yamldoc.Scalar(inner, path[i:]...), Inexact(site))
			}
			c = c.enter(n)
			n = inner
		}
		key, value := yamldoc.Child(n, name)
		if value == nil {
			if site.Key.Line > 0 {
				site.Position = site.Key
			}
			return site
		}
		n = value
		site.Key = model.Position{}
		site.Position = c.span(value)
		if key != nil {
			site.Key = c.span(key)
			if n.Kind != yaml.ScalarNode || n.Value == "" || n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
				site.Position = site.Key
			}
		}
	}
	if IsTemplated(n.Value) {
		return Inexact(site)
	}
	return site
}

// inFolded finds a text in a folded block, whose lines the parser has joined.
func (c cursor) inFolded(block *yaml.Node, text string, otherwise model.Site) model.Site {
	if block.Style&yaml.FoldedStyle == 0 || text == "" {
		return otherwise
	}
	lines := c.fs.Lines(c.file)
	for i := c.line + block.Line; i < len(lines) && strings.Contains(block.Value, strings.TrimSpace(lines[i])); i++ {
		if strings.Contains(lines[i], text) {
			return c.fs.Line(c.file, i+1).Locate()
		}
	}
	return otherwise
}

// IsTemplated reports whether a scalar is filled in after it is read.
func IsTemplated(text string) bool {
	return strings.Contains(text, "${") || strings.Contains(text, "{{") || strings.Contains(text, "<<")
}

// enter returns the cursor for the content of a literal block scalar.
func (c cursor) enter(block *yaml.Node) cursor {
	c.line += block.Line
	lines := c.fs.Lines(c.file)
	for i, inner := range strings.Split(block.Value, "\n") {
		if c.line+i < len(lines) && strings.TrimSpace(inner) != "" {
			c.column = max(0, len(lines[c.line+i])-len(inner))
			break
		}
	}
	return c
}

// span returns the extent of a scalar, or of a collection's first one.
func (c cursor) span(n *yaml.Node) model.Position {
	for len(n.Content) > 0 {
		n = n.Content[0]
	}
	pos := model.Position{File: c.file.Source, Line: n.Line + c.line, Column: n.Column + c.column, Base: c.fs.Base}
	width := max(1, utf8.RuneCountInString(n.Value))
	if n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 {
		width = utf8.RuneCountInString(n.Value) + 2
	}
	if n.Anchor != "" {
		width += len("& ") + len(n.Anchor)
	}
	pos.EndColumn = pos.Column + width
	if lines := c.fs.Lines(c.file); pos.Line <= len(lines) {
		pos.EndColumn = min(pos.EndColumn, utf8.RuneCountInString(lines[pos.Line-1])+1)
	}
	return pos
}

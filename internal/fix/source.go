package fix

import (
	"errors"
	"slices"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/yamldoc"
)

// The reasons why edits are declined. Each can be shown to a user as it is.
var (
	ErrNotYAML   = errors.New("the file is not plain YAML or JSON")
	ErrEncrypted = errors.New("SOPS has encrypted the file, and an edit would break its checksum")
	ErrUnknown   = errors.New("the key or the value is not known")
	ErrNoChange  = errors.New("the file says so already, and something else overrides it")
	ErrEntangled = errors.New("the field cannot be edited alone: it lies under an alias, a shared anchor or a value of another type")
)

// A Source is a YAML or JSON file that has been parsed once, so that each fix
// costs only as much as the part of the file that it changes.
type Source struct {
	whole *file
	docs  []*yaml.Node
	err   error
}

// Open parses a file. If that fails, every edit of it is declined.
func Open(data []byte) *Source {
	decoded, err := yamldoc.Text(data)
	if err != nil {
		return &Source{err: ErrNotYAML}
	}
	text := strings.ReplaceAll(string(decoded), "\r\n", "\n")
	docs, err := yamldoc.Parse([]byte(text))
	if err != nil {
		return &Source{err: ErrNotYAML}
	}
	if slices.ContainsFunc(docs, isEncrypted) {
		return &Source{err: ErrEncrypted}
	}
	return &Source{whole: newFile(text, docs, nil), docs: docs}
}

// Compute returns the smallest replacement that makes all the edits, in order.
// It declines edits that change nothing, or that cannot be made without changing
// something else, such as another use of an anchor.
func (s *Source) Compute(edits []Edit) (Replacement, error) {
	if s.err != nil {
		return Replacement{}, s.err
	}
	changes := make([]change, len(edits))
	for i, edit := range edits {
		value, ok := datumOf(edit.Value)
		if !ok || len(edit.Site.Field) == 0 || slices.ContainsFunc(edit.Site.Field, model.IsUnknown) {
			return Replacement{}, ErrUnknown
		}
		changes[i] = change{op: edit.Op, path: edit.Site.Field, value: value, line: edit.Site.Line, style: &s.whole.style}
	}
	part := s.partFor(changes)
	for i := range changes {
		changes[i].path = changes[i].path[part.depth:]
		changes[i].line -= part.linesBefore
	}

	original := part.margin + s.whole.text[part.from:part.to]
	edited, ok := makeAll(original, changes)
	if !ok || !strings.HasPrefix(edited, part.margin) {
		return Replacement{}, ErrEntangled
	}
	// The part may begin and end within a line.
	lead := s.whole.text[s.whole.lineStart(part.from):part.from]
	tail := ""
	if part.to != s.whole.lineStart(part.to) {
		tail = s.whole.text[part.to:s.whole.lineEnd(part.to)]
	}
	r, changed := difference(lead+original[len(part.margin):]+tail, lead+edited[len(part.margin):]+tail)
	if !changed {
		return Replacement{}, ErrNoChange
	}
	r.StartLine += part.linesBefore
	r.EndLine += part.linesBefore
	return r, nil
}

// makeAll makes changes one after the other.
func makeAll(text string, changes []change) (string, bool) {
	for i, c := range changes {
		edited, ok := c.make(text)
		if !ok {
			return "", false
		}
		if step, changed := difference(text, edited); changed {
			for later := i + 1; later < len(changes); later++ {
				changes[later].line = step.follow(changes[later].line)
			}
		}
		text = edited
	}
	return text, true
}

// A part is a span of the file that is a YAML text by itself, once it is given
// a margin as wide as what precedes it on its first line.
type part struct {
	from, to    int
	margin      string
	linesBefore int
	// depth is how many elements of a path lead from the document to the part.
	depth int
}

// partFor returns the innermost mapping that holds all that some changes touch,
// or else the whole file.
func (s *Source) partFor(changes []change) part {
	f := s.whole
	found := part{to: len(f.text)}
	if len(s.docs) == 0 || len(changes) == 0 {
		return found
	}
	doc := s.docs[documentAt(s.docs, changes[0].line)]
	shared := changes[0].path
	for _, c := range changes {
		if s.docs[documentAt(s.docs, c.line)] != doc {
			return found
		}
		shared = commonPrefix(shared, c.enclosing())
	}

	// An alias within the document may refer to an anchor anywhere in it, so only
	// the document as a whole can be taken if the mapping involves either.
	mapping, depth := f.innermost(doc, shared)
	if mapping == nil || involvesAnchors(mapping) {
		mapping, depth = f.innermost(doc, nil)
	}
	if mapping == nil {
		return found
	}
	found = part{from: f.start(mapping), to: f.end(mapping), depth: depth}
	if !isFlow(mapping) {
		// The blank lines and comments after a block may be part of it.
		found.to = f.token(found.to)
		if found.to < len(f.text) {
			found.to = max(f.end(mapping), f.lineStart(found.to))
		}
	}
	found.margin = f.margin(found.from)
	found.linesBefore = f.lineOf(found.from) - 1
	return found
}

// enclosing returns the path of the deepest node beyond which a change has no effect.
func (c change) enclosing() model.Path {
	if c.op == model.Remove {
		// A mapping that loses its last entry is rewritten as "key: {}".
		return c.path[:max(0, len(c.path)-2)]
	}
	return c.path[:len(c.path)-1]
}

// innermost returns the last mapping with entries on the way along a path, and
// how far along it is. It stops at a node with an anchor or a tag.
func (f *file) innermost(node *yaml.Node, path model.Path) (mapping *yaml.Node, depth int) {
	for i := 0; node.Anchor == "" && node.Style&yaml.TaggedStyle == 0; i++ {
		// The mapping in [a: b] has no brackets of its own.
		standsAlone := !isFlow(node) || f.has(f.start(node), "{")
		if node.Kind == yaml.MappingNode && count(node) > 0 && standsAlone {
			mapping = node
			depth = i
		}
		if i == len(path) {
			break
		}
		child, ok := childOf(node, path[i])
		if !ok {
			break
		}
		node = child.node
	}
	return mapping, depth
}

func involvesAnchors(root *yaml.Node) bool {
	for n := range yamldoc.Walk(root) {
		if n.Anchor != "" || n.Kind == yaml.AliasNode {
			return true
		}
	}
	return false
}

// documentAt returns the index of the document that holds a line.
func documentAt(docs []*yaml.Node, line int) int {
	return max(0, sort.Search(len(docs), func(i int) bool { return docs[i].Line > line })-1)
}

func commonPrefix(a, b model.Path) model.Path {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return a[:n]
}

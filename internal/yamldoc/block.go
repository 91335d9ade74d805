package yamldoc

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// A blockParser's methods return nil for what they do not parse.
type blockParser struct {
	lines []blockLine
	// at is the index of the next line.
	at int
	// separators counts the "---" lines that follow a document.
	separators int
	// anchors holds nil for a node that is still being parsed.
	anchors map[string]*yaml.Node

	nodes    arena[yaml.Node]
	contents arena[*yaml.Node]
	// children are those of the collections that are being parsed.
	children []*yaml.Node
	// buffer is where a block scalar is put together.
	buffer []byte
}

// reset prepares the parser for another text, and ends the life of its nodes.
func (p *blockParser) reset() {
	p.lines = p.lines[:0]
	p.at = 0
	p.separators = 0
	p.children = p.children[:0]
	p.nodes.reset()
	p.contents.reset()
}

// An arena allocates many values at once, and can hand them out again.
type arena[T any] struct {
	chunks [][]T
	// spare is what is left of the last chunk in use.
	spare []T
	inUse int
}

// take returns count values, which may hold what they held before a reset.
// expected is about how many more will be wanted.
func (a *arena[T]) take(count, expected int) []T {
	const usualChunk = 256
	for len(a.spare) < count {
		if a.inUse == len(a.chunks) {
			a.chunks = append(a.chunks, make([]T, count+min(expected, usualChunk-1)))
		}
		a.spare = a.chunks[a.inUse]
		a.inUse++
	}
	taken := a.spare[:count:count]
	a.spare = a.spare[count:]
	return taken
}

func (a *arena[T]) reset() {
	a.spare = nil
	a.inUse = 0
}

// expectedNodes estimates the nodes of the lines that are left.
func (p *blockParser) expectedNodes() int { return 2*(len(p.lines)-p.at) + 2 }

func (p *blockParser) newNode(kind yaml.Kind, style yaml.Style, value string) *yaml.Node {
	n := &p.nodes.take(1, p.expectedNodes())[0]
	*n = yaml.Node{Kind: kind, Style: style, Value: value}
	switch {
	case kind == yaml.AliasNode:
	case kind == yaml.ScalarNode && isSurelyText(value):
		n.Tag = "!!str"
	default:
		n.Tag = n.ShortTag()
	}
	return n
}

// isSurelyText tells most strings from numbers, dates, booleans and null, without the library.
func isSurelyText(plain string) bool {
	return len(plain) > len("false") && plain[0] >= 'A'
}

// place gives a node, which may be nil, its position. index is that of its line.
func place(n *yaml.Node, index, column int) *yaml.Node {
	if n != nil {
		n.Line = index + 1
		n.Column = column
	}
	return n
}

// skipToContent passes over blank lines and comments, and reports whether a line is left.
func (p *blockParser) skipToContent() bool {
	for p.at < len(p.lines) && !p.lines[p.at].hasContent() {
		p.at++
	}
	return p.at < len(p.lines)
}

func isItem(text string) bool { return text == "-" || strings.HasPrefix(text, "- ") }

// collection parses the map or list that begins on the next line.
func (p *blockParser) collection(depth int) *yaml.Node {
	if depth > maxDepth/2 {
		return nil
	}
	first := p.at
	indent := p.lines[first].indent
	isList := isItem(p.lines[first].text)
	start := len(p.children)
	for p.skipToContent() && p.lines[p.at].indent >= indent {
		line := p.lines[p.at]
		if line.indent > indent {
			return nil
		}
		if isList && !isItem(line.text) {
			break // The list stood level with its key.
		}
		var value *yaml.Node
		if isList {
			value = p.item(line, depth)
		} else if key, ok := cutKey(line.text); ok {
			p.children = append(p.children, place(p.newNode(yaml.ScalarNode, key.style, key.name), p.at, indent+1))
			value = p.value(line, key.rest, depth)
		}
		if value == nil {
			return nil
		}
		p.children = append(p.children, value)
	}
	kind := yaml.MappingNode
	if isList {
		kind = yaml.SequenceNode
	}
	n := p.newNode(kind, 0, "")
	n.Content = p.contents.take(len(p.children)-start, p.expectedNodes()+start)
	copy(n.Content, p.children[start:])
	p.children = p.children[:start]
	return place(n, first, indent+1)
}

func (p *blockParser) item(line blockLine, depth int) *yaml.Node {
	rest := strings.TrimLeft(line.text[1:], " ")
	if !opensCollection(rest) {
		return p.value(line, line.text[1:], depth)
	}
	// What follows the dash is read as a line of its own.
	p.lines[p.at].indent += len(line.text) - len(rest)
	p.lines[p.at].text = rest
	return p.collection(depth + 1)
}

func opensCollection(text string) bool {
	_, hasKey := cutKey(text)
	return hasKey || isItem(text)
}

// A blockKey is the key of a line, and what follows its colon.
type blockKey struct {
	name  string
	style yaml.Style
	rest  string
}

// cutKey returns the key that a text begins with, if it begins with one.
func cutKey(text string) (blockKey, bool) {
	const maxKeyLength = 1000 // The library refuses a key of over 1,024 characters.
	name, style, rest := cutQuoted(text)
	if style == 0 {
		end := indexOfColon(text)
		if end <= 0 || !startsPlain(text) || strings.Contains(text[:end], " #") {
			return blockKey{}, false
		}
		name = strings.TrimRight(text[:end], " ")
		rest = text[end:]
	}
	if indexOfColon(rest) != 0 || len(text)-len(rest) > maxKeyLength || name == "<<" {
		return blockKey{}, false
	}
	return blockKey{name, style, rest[1:]}, true
}

// indexOfColon returns the index of the first colon that can end a key, or -1.
func indexOfColon(text string) int {
	i := strings.Index(text, ": ")
	if i < 0 && strings.HasSuffix(text, ":") {
		return len(text) - 1
	}
	return i
}

// value parses what follows the colon or the dash of a line. rest is the part of it
// that stands on that line.
func (p *blockParser) value(line blockLine, rest string, depth int) *yaml.Node {
	start := p.at
	p.at++
	text := strings.TrimLeft(rest, " ")
	if anchor, after := cutName('&', text); anchor != "" {
		return place(p.anchored(line, anchor, after, depth), start, line.columnOf(text))
	}
	var n *yaml.Node
	switch {
	case !isBlankOrComment(text):
		n = place(p.inline(line, text), start, line.columnOf(text))
	case !p.continuesBelow(line):
		n = place(p.newNode(yaml.ScalarNode, 0, ""), start, line.columnOf(rest))
	case opensCollection(p.lines[p.at].text):
		return p.collection(depth + 1)
	}
	if n == nil {
		return p.byLibrary(line, start)
	}
	return n
}

func isBlankOrComment(text string) bool { return text == "" || text[0] == '#' }

// continuesBelow moves to the next line with content, and reports whether that
// belongs to the value of a line which has none of its own.
func (p *blockParser) continuesBelow(line blockLine) bool {
	if !p.skipToContent() {
		return false
	}
	next := p.lines[p.at]
	isLevelList := next.indent == line.indent && isItem(next.text) && !isItem(line.text)
	return next.indent > line.indent || isLevelList
}

// anchored parses the value that follows an anchor, and begins with text.
func (p *blockParser) anchored(line blockLine, anchor, text string, depth int) *yaml.Node {
	if p.anchors == nil {
		p.anchors = map[string]*yaml.Node{}
	}
	p.anchors[anchor] = nil
	var n *yaml.Node
	switch {
	case !isBlankOrComment(text):
		n = p.inline(line, text)
	case p.continuesBelow(line) && opensCollection(p.lines[p.at].text):
		n = p.collection(depth + 1)
	}
	isRedefinedWithin := p.anchors[anchor] != nil
	if n == nil || n.Kind == yaml.AliasNode || isRedefinedWithin {
		return nil
	}
	n.Anchor = anchor
	p.anchors[anchor] = n
	return n
}

// byLibrary has the library parse the entry that begins with a line, which has the
// index start, and returns its value.
func (p *blockParser) byLibrary(line blockLine, start int) *yaml.Node {
	var entry strings.Builder
	entry.WriteString(strings.Repeat(" ", line.indent))
	entry.WriteString(line.raw[line.indent:])
	for p.at = start + 1; p.at < len(p.lines) && (p.lines[p.at].text == "" || p.lines[p.at].indent > line.indent); p.at++ {
		entry.WriteString(p.lines[p.at].raw)
	}
	text := []byte(entry.String())
	docs, err := parse(text)
	if err != nil || len(docs) != 1 || mayNestDeeply(text) {
		return nil
	}
	for n := range Walk(docs[0]) {
		n.Line += start
		// The library places the absent value of an explicit key at whatever follows.
		isBeyond := n.Line > p.at
		if n.Anchor != "" || n.Tag == "!!merge" || isBeyond {
			return nil
		}
	}
	children := docs[0].Content
	wanted := 2 // a key and its value
	if docs[0].Kind == yaml.SequenceNode {
		wanted = 1
	}
	if len(children) != wanted {
		return nil
	}
	return children[wanted-1]
}

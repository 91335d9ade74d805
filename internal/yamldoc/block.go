package yamldoc

import (
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// ParseBlock parses one document in the plain block style that charts print and
// that CRDs are generated in, several times faster than Parse. Its nodes have no
// positions and no comments. It returns nil for any other text, such as one with a
// fault, an anchor, a tab or a second document; Parse then decides.
func ParseBlock(data []byte) *yaml.Node {
	// Each node takes two bytes at least, so a longer text may exceed the limit on nodes.
	if len(data) > 2*maxNodes || !isPrintable(data) {
		return nil
	}
	p := blockParser{}
	p.lines = make([]blockLine, 0, strings.Count(string(data), "\n")+1)
	for raw := range strings.Lines(string(data)) {
		text := strings.TrimLeft(raw, " ")
		line := blockLine{raw: raw, indent: len(raw) - len(text), text: strings.TrimRight(text, " \n")}
		isMarker := strings.HasPrefix(raw, "---") || strings.HasPrefix(raw, "...")
		if isMarker && (line.text != "---" || len(p.lines) > 0) {
			return nil
		}
		if isMarker {
			line.text = ""
		}
		p.lines = append(p.lines, line)
	}
	if !p.skipToContent() {
		return nil
	}
	top := p.collection(0)
	if p.skipToContent() {
		return nil // Something is left over.
	}
	return top
}

// isPrintable reports whether text is UTF-8 with no tab, no control character and
// no line break other than a line feed.
func isPrintable(text []byte) bool {
	for i := 0; i < len(text); i++ {
		if c := text[i]; (c >= ' ' && c <= '~') || c == '\n' {
			continue
		}
		r, size := utf8.DecodeRune(text[i:])
		isBreak := r == '\u2028' || r == '\u2029'
		isSpecial := r == '\ufeff' || (r >= utf8.RuneError && r <= '\uffff')
		if r < '\u00a0' || isBreak || isSpecial {
			return false
		}
		i += size - 1
	}
	return true
}

type blockLine struct {
	// raw is the whole line. text is what is left to parse of it, without spaces
	// around it, and begins in column indent.
	raw, text string
	indent    int
}

// A blockParser's methods return nil for what they do not parse.
type blockParser struct {
	lines []blockLine
	// at is the index of the next line.
	at int
	// spare holds nodes that are allocated together, and children those of the
	// collections that are being parsed.
	spare    []yaml.Node
	children []*yaml.Node
}

func (p *blockParser) newNode(kind yaml.Kind, style yaml.Style, value string) *yaml.Node {
	if len(p.spare) == 0 {
		p.spare = make([]yaml.Node, min(256, 2*(len(p.lines)-p.at)+4))
	}
	n := &p.spare[0]
	p.spare = p.spare[1:]
	n.Kind = kind
	n.Style = style
	n.Value = value
	n.Tag = n.ShortTag()
	return n
}

// skipToContent passes over blank lines and comments, and reports whether a line is left.
func (p *blockParser) skipToContent() bool {
	for p.at < len(p.lines) && (p.lines[p.at].text == "" || p.lines[p.at].text[0] == '#') {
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
	indent := p.lines[p.at].indent
	isList := isItem(p.lines[p.at].text)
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
		} else if key, rest := p.key(line.text); key != nil {
			p.children = append(p.children, key)
			value = p.value(line, rest, depth)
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
	n.Content = append(n.Content, p.children[start:]...)
	p.children = p.children[:start]
	return n
}

func (p *blockParser) item(line blockLine, depth int) *yaml.Node {
	rest := strings.TrimLeft(line.text[1:], " ")
	if !p.opensCollection(rest) {
		return p.value(line, rest, depth)
	}
	// What follows the dash is read as a line of its own.
	p.lines[p.at].indent += len(line.text) - len(rest)
	p.lines[p.at].text = rest
	return p.collection(depth + 1)
}

func (p *blockParser) opensCollection(text string) bool {
	key, _ := p.key(text)
	return key != nil || isItem(text)
}

// key returns the key that a text begins with, or nil, and what follows its colon.
func (p *blockParser) key(text string) (*yaml.Node, string) {
	const maxKeyLength = 1000 // The library refuses a key of over 1,024 characters.
	name, style, rest := cutQuoted(text)
	if style == 0 {
		end := indexOfColon(text)
		if end <= 0 || !startsPlain(text) || strings.Contains(text[:end], " #") {
			return nil, ""
		}
		name = strings.TrimRight(text[:end], " ")
		rest = text[end:]
	}
	if indexOfColon(rest) != 0 || len(text)-len(rest) > maxKeyLength || name == "<<" {
		return nil, ""
	}
	return p.newNode(yaml.ScalarNode, style, name), strings.TrimLeft(rest[1:], " ")
}

// indexOfColon returns the index of the first colon that can end a key, or -1.
func indexOfColon(text string) int {
	i := strings.Index(text, ": ")
	if i < 0 && strings.HasSuffix(text, ":") {
		return len(text) - 1
	}
	return i
}

// value parses what follows the key or the dash of a line. rest is the part of it
// that stands on that line.
func (p *blockParser) value(line blockLine, rest string, depth int) *yaml.Node {
	start := p.at
	p.at++
	if rest == "" || rest[0] == '#' {
		hasMore := p.skipToContent()
		isBeneath := hasMore && p.lines[p.at].indent > line.indent
		isLevelList := hasMore && p.lines[p.at].indent == line.indent && isItem(p.lines[p.at].text) && !isItem(line.text)
		if !isBeneath && !isLevelList {
			return p.newNode(yaml.ScalarNode, 0, "")
		}
		if p.opensCollection(p.lines[p.at].text) {
			return p.collection(depth + 1)
		}
	} else if n := p.scalar(line.indent, rest); n != nil {
		return n
	}
	p.at = start + 1
	return p.byLibrary(line)
}

// byLibrary has the library parse the entry that begins with a line, and returns its value.
func (p *blockParser) byLibrary(line blockLine) *yaml.Node {
	var entry strings.Builder
	entry.WriteString(strings.Repeat(" ", line.indent))
	entry.WriteString(line.raw[line.indent:])
	for ; p.at < len(p.lines) && (p.lines[p.at].text == "" || p.lines[p.at].indent > line.indent); p.at++ {
		entry.WriteString(p.lines[p.at].raw)
	}
	text := []byte(entry.String())
	docs, err := parse(text)
	if err != nil || len(docs) != 1 || mayNestDeeply(text) {
		return nil
	}
	for n := range Walk(docs[0]) {
		if n.Anchor != "" || n.Tag == "!!merge" {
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

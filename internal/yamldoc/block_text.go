package yamldoc

import (
	"bytes"
	"strings"
	"sync"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// Nearly all YAML in a repository is in plain block style. A blockParser reads that
// several times faster than the library, and gives the same nodes without their
// comments. It gives up on any other text, such as one with a fault, a tab or a
// merge key, and the library then decides.

// ParseBlock returns the only document of a text in plain block style. It returns
// nil for any other text, and for one with an anchor.
func ParseBlock(data []byte) *yaml.Node {
	p := &blockParser{}
	docs, ok := p.documents(data)
	if !ok || len(docs) != 1 || p.separators > 0 || len(p.anchors) > 0 {
		return nil
	}
	return docs[0]
}

var blockParsers = sync.Pool{New: func() any { return &blockParser{} }}

// BlockJSON is ToJSON for a text of one document in plain block style, which
// wanted must accept. It returns false for any other. The nodes are used again,
// so wanted must not keep them.
func BlockJSON(data []byte, wanted func(top *yaml.Node) bool) ([]byte, bool) {
	p := blockParsers.Get().(*blockParser)
	defer blockParsers.Put(p)
	p.reset()
	docs, ok := p.documents(data)
	if !ok || len(docs) != 1 || p.separators > 0 || !wanted(docs[0]) {
		return nil, false
	}
	return KubernetesJSON(docs[0])
}

// parseBlocks is parse for a text in plain block style. It returns false for any
// other, and for one with a comment that may be JSON, which kyaml would read.
func parseBlocks(text []byte) ([]*yaml.Node, bool) {
	for line := range bytes.Lines(text) {
		_, comment, _ := bytes.Cut(line, []byte("#"))
		if bytes.IndexByte(comment, '{') >= 0 {
			return nil, false
		}
	}
	return new(blockParser).documents(text)
}

// documents returns the top node of each document that is not empty.
func (p *blockParser) documents(data []byte) ([]*yaml.Node, bool) {
	// Each node takes two bytes at least, so a longer text may exceed the limit on nodes.
	if len(data) > 2*maxNodes || !isPrintable(data) {
		return nil, false
	}
	if count := bytes.Count(data, []byte("\n")) + 1; cap(p.lines) < count {
		p.lines = make([]blockLine, 0, count)
	}
	var docs []*yaml.Node
	// endDocument parses the lines that have been added since it was last called.
	endDocument := func() bool {
		if !p.skipToContent() {
			return true
		}
		clear(p.anchors)
		top := p.collection(0)
		docs = append(docs, top)
		return top != nil && !p.skipToContent()
	}
	hasBegun := false
	for raw := range strings.Lines(string(data)) {
		line := newBlockLine(raw)
		if strings.HasPrefix(raw, "---") || strings.HasPrefix(raw, "...") {
			if line.text != "---" || !endDocument() {
				return nil, false
			}
			if hasBegun {
				p.separators++
			}
			hasBegun = true
			line.text = ""
		}
		hasBegun = hasBegun || line.hasContent()
		p.lines = append(p.lines, line)
	}
	ok := endDocument()
	return docs, ok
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

func newBlockLine(raw string) blockLine {
	text := strings.TrimLeft(raw, " ")
	indent := len(raw) - len(text)
	text = strings.TrimSuffix(text, "\n")
	return blockLine{raw: raw, indent: indent, text: strings.TrimRight(text, " ")}
}

func (l blockLine) hasContent() bool { return l.text != "" && l.text[0] != '#' }

// columnOf returns the column, from 1, in which an end of the line's text begins.
func (l blockLine) columnOf(end string) int {
	return l.indent + utf8.RuneCountInString(l.text[:len(l.text)-len(end)]) + 1
}

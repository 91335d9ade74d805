package fix

import (
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// A file is a text with "\n" for line ends. Its methods find the byte offsets
// of nodes, of which the parser tells only the line and column where they start.
// Every offset that they return lies within the text or at its end.
type file struct {
	text   string
	starts []int // of the lines
	style
}

// newFile indexes a text. If known is nil, the style is taken from the text.
func newFile(text string, docs []*yaml.Node, known *style) *file {
	f := &file{text: text, starts: []int{0}}
	for i := range len(text) {
		if text[i] == '\n' {
			f.starts = append(f.starts, i+1)
		}
	}
	if known != nil {
		f.style = *known
	} else {
		f.style = f.detectStyle(docs)
	}
	return f
}

func (f *file) offset(line, column int) int {
	if line < 1 || line > len(f.starts) {
		return len(f.text)
	}
	at := f.starts[line-1]
	for range column - 1 {
		_, size := utf8.DecodeRuneInString(f.text[at:])
		at += size
	}
	return at
}

func (f *file) lineOf(at int) int {
	line, _ := slices.BinarySearch(f.starts, at+1)
	return line
}

func (f *file) lineStart(at int) int { return f.starts[f.lineOf(at)-1] }

func (f *file) lineEnd(at int) int { return f.until(at, "\n") }

// indentAt returns the white space that begins the line.
func (f *file) indentAt(at int) string {
	start := f.lineStart(at)
	return f.text[start:f.past(start, " \t")]
}

// margin returns as many spaces as there are characters before at on its line.
func (f *file) margin(at int) string {
	return strings.Repeat(" ", utf8.RuneCountInString(f.text[f.lineStart(at):at]))
}

func (f *file) beginsLine(at int) bool { return f.past(f.lineStart(at), " \t") == at }

func (f *file) endsLine(at int) bool {
	at = f.past(at, " \t")
	return at == len(f.text) || f.has(at, "#\n")
}

// has reports whether the byte at an offset is one of chars.
func (f *file) has(at int, chars string) bool {
	return at < len(f.text) && strings.IndexByte(chars, f.text[at]) >= 0
}

func (f *file) next(at int) int { return min(at+1, len(f.text)) }

func (f *file) past(at int, chars string) int {
	for f.has(at, chars) {
		at++
	}
	return at
}

func (f *file) until(at int, chars string) int {
	for at < len(f.text) && !f.has(at, chars) {
		at++
	}
	return at
}

const blank = " \t\n"

// token skips white space and comments.
func (f *file) token(at int) int {
	for at = f.past(at, blank); f.has(at, "#"); {
		at = f.past(f.lineEnd(at), blank)
	}
	return at
}

// start returns where a node starts, its anchor and tag included.
func (f *file) start(n *yaml.Node) int { return f.offset(n.Line, n.Column) }

// properties returns the end of a node's anchor and tag.
func (f *file) properties(n *yaml.Node) int {
	at := f.start(n)
	for _, present := range []bool{n.Anchor != "", n.Style&yaml.TaggedStyle != 0} {
		if present {
			at = f.until(f.token(at), blank+",]}")
		}
	}
	return at
}

// begin returns where a node's content starts.
func (f *file) begin(n *yaml.Node) int {
	if isAbsent(n) {
		return f.properties(n)
	}
	return f.token(f.properties(n))
}

// isAbsent reports whether n is a null for which nothing is written.
func isAbsent(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && n.Value == "" && n.Style&^yaml.TaggedStyle == 0
}

func isFlow(n *yaml.Node) bool { return n != nil && n.Style&yaml.FlowStyle != 0 }

// entryStart returns where a slot's key starts, or else its dash or its value.
func (f *file) entryStart(s slot) int {
	switch {
	case s.key != nil:
		return f.start(s.key)
	case isFlow(s.parent):
		return f.start(s.node)
	case s.index == 0:
		return f.begin(s.parent)
	}
	return f.token(f.entryEnd(slotAt(s.parent, s.index-1)))
}

// entryEnd returns where a slot's value ends.
func (f *file) entryEnd(s slot) int {
	if s.key != nil && isAbsent(s.node) && s.node.Anchor == "" {
		return f.afterColon(s.key)
	}
	return f.end(s.node)
}

func (f *file) afterColon(key *yaml.Node) int {
	at := f.end(key)
	if colon := f.token(at); f.has(colon, ":") {
		return colon + 1
	}
	return at
}

// end returns the offset after a node's last character.
func (f *file) end(n *yaml.Node) int {
	at := f.begin(n)
	switch {
	case n.Kind == yaml.AliasNode:
		return f.spell(at, "*"+n.Value)
	case n.Kind != yaml.ScalarNode:
		return f.collectionEnd(n)
	case n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		return f.quoteEnd(at)
	case n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) == 0:
		return f.spell(at, n.Value)
	case strings.Trim(n.Value, blank) == "":
		return f.until(at, blank)
	}
	return f.spell(f.lineEnd(at), n.Value)
}

// spell passes over a scalar without escapes, of which folding and indentation
// change only the white space.
func (f *file) spell(at int, value string) int {
	for i := range len(value) {
		if strings.IndexByte(blank, value[i]) < 0 {
			at = f.next(f.past(at, blank))
		}
	}
	return at
}

func (f *file) quoteEnd(open int) int {
	for at := open + 1; at < len(f.text); at++ {
		switch quote := f.text[open]; {
		case quote == '"' && f.text[at] == '\\', quote == '\'' && strings.HasPrefix(f.text[at:], "''"):
			at++
		case f.text[at] == quote:
			return at + 1
		}
	}
	return len(f.text)
}

func (f *file) collectionEnd(n *yaml.Node) int {
	open := f.begin(n)
	at := f.next(open)
	if count(n) > 0 {
		at = f.entryEnd(slotAt(n, count(n)-1))
	}
	// The map in [a: b] has no brackets of its own.
	isBarePair := n.Kind == yaml.MappingNode && !f.has(open, "{")
	if !isFlow(n) || isBarePair {
		return at
	}
	at = f.token(at)
	if f.has(at, ",") {
		at = f.token(at + 1)
	}
	return f.next(at)
}

func splice(text string, from, to int, with string) string {
	return text[:from] + with + text[max(from, to):]
}

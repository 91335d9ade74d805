package fix

import (
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// withDocument returns a text that holds at most comments, with d after them.
func (f *file) withDocument(d *datum) string {
	lines := indent("", f.block(d))
	if f.text == "" || strings.HasSuffix(f.text, "\n") {
		return f.text + lines + "\n"
	}
	return f.text + "\n" + lines
}

// replace returns the text with d in place of a scalar or an empty collection.
func (f *file) replace(at slot, d *datum) string {
	from := f.start(at.node)
	to := f.entryEnd(at)
	if at.node.Anchor != "" {
		from = f.begin(at.node)
	}
	if len(d.items) > 0 && at.key != nil && !isFlow(at.parent) && at.node.Anchor == "" {
		margin := f.margin(f.start(at.key)) + f.stepFor(d)
		text := splice(f.text, f.lineEnd(to), 0, "\n"+indent(margin, f.block(d)))
		return splice(text, min(f.afterColon(at.key), to), to, "")
	}
	written := f.inline(d, isFlow(at.parent))
	switch quoted := at.node.Style; {
	case f.json && at.parent != nil && f.beginsLine(f.entryStart(at)):
		written = f.spread(d, f.indentAt(from))
	case d.tag != stringTag:
	case quoted&yaml.SingleQuotedStyle != 0 && !strings.ContainsFunc(d.text, unicode.IsControl):
		written = "'" + strings.ReplaceAll(d.text, "'", "''") + "'"
	case quoted&yaml.DoubleQuotedStyle != 0:
		written = doubleQuote(d.text)
	}
	if isAbsent(at.node) {
		return splice(f.text, to, to, " "+written)
	}
	return splice(f.text, from, to, written)
}

// rename returns the text with another key for an entry of a mapping.
func (f *file) rename(entry slot, name string) string {
	written := f.quote(name, isFlow(entry.parent))
	if entry.key.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 {
		written = doubleQuote(name)
	}
	return splice(f.text, f.begin(entry.key), f.end(entry.key), written)
}

// add returns the text with the one entry or item of d at the end of a collection.
func (f *file) add(at slot, d *datum) string {
	n := at.node
	if count(n) == 0 {
		open := f.begin(n)
		holdsComment := strings.Contains(f.text[open:max(open, f.end(n))], "#")
		if holdsComment {
			return splice(f.text, f.next(open), 0, f.entries(d))
		}
		return f.replace(at, d)
	}
	last := slotAt(n, count(n)-1)
	if isFlow(n) {
		return f.addToFlow(last, d)
	}
	margin := f.margin(f.entryStart(slotAt(n, 0)))
	end := f.lineEnd(f.entryEnd(last))
	if start := f.entryStart(last); end == len(f.text) && last.key != nil && endsInBlockScalar(n) {
		// A line after it would add a line end to the scalar.
		return splice(f.text, start, start, strings.TrimLeft(indent(margin, f.block(d)), " ")+"\n"+margin)
	}
	// Comments that are indented further belong to the entry above them.
	for next := f.next(end); len(f.indentAt(next)) > len(margin) && f.has(f.past(next, " "), "#"); next = f.next(end) {
		end = f.lineEnd(next)
	}
	return splice(f.text, end, end, "\n"+indent(margin, f.block(d)))
}

func endsInBlockScalar(n *yaml.Node) bool {
	for len(n.Content) > 0 {
		n = n.Content[len(n.Content)-1]
	}
	return n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0
}

func (f *file) addToFlow(last slot, d *datum) string {
	start := f.entryStart(last)
	end := f.entryEnd(last)
	after, trailing := f.afterComma(end)
	if !f.beginsLine(start) || !f.endsLine(after) {
		comma := ", "
		if isAbsent(last.node) {
			comma = " , " // "a:," would be one word.
		}
		return splice(f.text, end, end, comma+f.entries(d))
	}
	margin := f.indentAt(start)
	entry := f.entries(d)
	if f.json {
		entry = f.spread(d.items[0], margin)
		if d.kind == yaml.MappingNode {
			entry = doubleQuote(d.keys[0]) + ": " + entry
		}
	}
	if trailing {
		return splice(f.text, f.lineEnd(after), 0, "\n"+margin+entry+",")
	}
	return splice(splice(f.text, f.lineEnd(end), 0, "\n"+margin+entry), end, end, ",")
}

// afterComma passes the comma that follows an entry of a flow collection, if any does.
func (f *file) afterComma(end int) (int, bool) {
	if comma := f.token(end); f.has(comma, ",") {
		return comma + 1, true
	}
	return end, false
}

// remove returns the text without one entry or item of a collection.
func (f *file) remove(collection, child slot) string {
	start := f.entryStart(child)
	end := f.entryEnd(child)
	switch {
	case isFlow(collection.node):
		return f.removeFromFlow(child)
	case count(collection.node) == 1:
		// Nothing at all would be a null, which in a patch or in values deletes
		// what other files put there.
		empty := f.inline(&datum{kind: collection.node.Kind}, false)
		if collection.key == nil || collection.node.Anchor != "" {
			return splice(f.text, start, f.lineEnd(end), empty)
		}
		text := f.withoutLines(start, end)
		return splice(text, min(f.afterColon(collection.key), len(text)), 0, " "+empty)
	case f.beginsLine(start):
		return f.withoutLines(start, end)
	}
	// The entry shares its line with a dash, which the next one takes over.
	return splice(f.text, start, f.past(f.lineEnd(end), blank), "")
}

func (f *file) removeFromFlow(child slot) string {
	start := f.entryStart(child)
	end := f.entryEnd(child)
	after, comma := f.afterComma(end)
	previousEnd := start
	if child.index > 0 {
		previousEnd = f.entryEnd(slotAt(child.parent, child.index-1))
	}
	switch ownLines := f.beginsLine(start) && f.endsLine(after); {
	case ownLines && !comma && child.index > 0:
		// JSON allows no comma after what is now the last entry.
		text := f.withoutLines(start, after)
		separator := min(f.token(previousEnd), len(text))
		return splice(text, separator, min(separator+1, len(text)), "")
	case ownLines:
		return f.withoutLines(start, after)
	case comma && !f.endsLine(after):
		return splice(f.text, start, f.past(after, " "), "")
	case comma || strings.Contains(f.text[min(previousEnd, start):start], "#"):
		return splice(f.text, start, after, "")
	}
	return splice(f.text, previousEnd, end, "")
}

// withoutLines returns the text less the lines that a span touches.
func (f *file) withoutLines(start, end int) string {
	from := f.lineStart(start)
	to := f.lineEnd(end)
	if from == 0 {
		return f.text[f.next(to):]
	}
	return splice(f.text, from-1, to, "")
}

package yamldoc

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// inline parses the common forms of a value that begins with text, on the line of
// its key or dash. The parser has passed that line.
func (p *blockParser) inline(line blockLine, text string) *yaml.Node {
	indent := line.indent
	switch text {
	case "|", "|-":
		return p.literal(indent, text == "|")
	case "{}":
		return p.newNode(yaml.MappingNode, yaml.FlowStyle, "")
	case "[]":
		return p.newNode(yaml.SequenceNode, yaml.FlowStyle, "")
	}
	if value, style, rest := cutQuoted(text); style != 0 && endsLine(rest) {
		return p.newNode(yaml.ScalarNode, style, value)
	}
	if name, rest := cutName('*', text); p.anchors[name] != nil && isBlankOrComment(rest) {
		alias := p.newNode(yaml.AliasNode, 0, name)
		alias.Alias = p.anchors[name]
		return alias
	}
	if text[0] == '[' {
		return p.flowList(line, text)
	}
	text, _, hasComment := strings.Cut(text, " #")
	text = strings.TrimRight(text, " ")
	if !startsPlain(text) || !isOnlyText(text) || text == "<<" {
		return nil
	}
	// A plain scalar goes on over the lines that are indented beneath it.
	var more []string
	for ; !hasComment && p.at < len(p.lines) && p.lines[p.at].indent > indent; p.at++ {
		next := p.lines[p.at].text
		if next == "" || next[0] == '#' {
			break
		}
		if !isOnlyText(next) {
			return nil
		}
		more = append(more, next)
	}
	if p.skipToContent() && p.lines[p.at].indent > indent {
		return nil // It goes on after a blank line.
	}
	if more != nil {
		text += " " + strings.Join(more, " ")
	}
	return p.newNode(yaml.ScalarNode, 0, text)
}

// flowList parses a list of words or quoted strings in brackets, which ends on its line.
func (p *blockParser) flowList(line blockLine, text string) *yaml.Node {
	list := p.newNode(yaml.SequenceNode, yaml.FlowStyle, "")
	for rest := text; rest != ""; {
		item := strings.TrimLeft(rest[1:], " ")
		value, style, after := cutQuoted(item)
		if style == 0 {
			after = strings.TrimLeftFunc(item, func(r rune) bool { return isNameCharacter(r) || r == '.' || r == '/' })
			value = item[:len(item)-len(after)]
		}
		if style == 0 && !startsPlain(value) {
			return nil
		}
		list.Content = append(list.Content, place(p.newNode(yaml.ScalarNode, style, value), p.at-1, line.columnOf(item)))
		rest = strings.TrimLeft(after, " ")
		if end, isLast := strings.CutPrefix(rest, "]"); isLast && endsLine(end) {
			return list
		}
		if !strings.HasPrefix(rest, ",") {
			return nil
		}
	}
	return nil
}

// endsLine reports whether the rest of a line is at most a comment.
func endsLine(rest string) bool {
	return rest == "" || (rest[0] == ' ' && isBlankOrComment(strings.TrimLeft(rest, " ")))
}

// cutName returns the name of the anchor or alias that a text begins with, after
// its sign, and what follows it. The name is "" if there is none.
func cutName(sign byte, text string) (name, rest string) {
	if text == "" || text[0] != sign {
		return "", ""
	}
	name, rest, _ = strings.Cut(text[1:], " ")
	if strings.TrimLeftFunc(name, isNameCharacter) != "" {
		return "", ""
	}
	return name, strings.TrimLeft(rest, " ")
}

func isNameCharacter(r rune) bool {
	isLetter := (r >= 'a' && r <= 'z') || (r >= 'A' && r <= 'Z')
	return isLetter || (r >= '0' && r <= '9') || r == '_' || r == '-'
}

// startsPlain reports whether a text begins as a scalar without quotes may.
func startsPlain(text string) bool {
	return text != "" && !isItem(text) && strings.IndexByte("?:,[]{}#&*!|>'\"%@`", text[0]) < 0
}

// isOnlyText reports whether a line of a plain scalar holds neither a key nor a comment.
func isOnlyText(text string) bool { return indexOfColon(text) < 0 && !strings.Contains(text, " #") }

// cutQuoted returns the quoted string that a text begins with, and what follows
// it. The style is 0 if there is none, or if it has an escape.
func cutQuoted(text string) (value string, style yaml.Style, rest string) {
	if text == "" || (text[0] != '"' && text[0] != '\'') {
		return "", 0, ""
	}
	value, rest, isClosed := strings.Cut(text[1:], text[:1])
	switch {
	case isClosed && text[0] == '"' && !strings.Contains(value, `\`):
		return value, yaml.DoubleQuotedStyle, rest
	case isClosed && text[0] == '\'' && !strings.HasPrefix(rest, "'"):
		return value, yaml.SingleQuotedStyle, rest
	}
	return "", 0, ""
}

// literal parses the lines of a block scalar. With keepsBreak, it keeps the line
// break that ends the last of them.
func (p *blockParser) literal(indent int, keepsBreak bool) *yaml.Node {
	if p.at == len(p.lines) || p.lines[p.at].text == "" || p.lines[p.at].indent <= indent {
		return nil
	}
	margin := p.lines[p.at].indent
	p.buffer = p.buffer[:0]
	for ; p.at < len(p.lines); p.at++ {
		line := p.lines[p.at]
		if line.indent < margin && line.text != "" {
			break
		}
		p.buffer = append(p.buffer, line.raw[min(line.indent, margin):]...)
	}
	whole := string(p.buffer)
	value := strings.TrimRight(whole, "\n")
	if keepsBreak && len(value) < len(whole) {
		value = whole[:len(value)+1]
	}
	return p.newNode(yaml.ScalarNode, yaml.LiteralStyle, value)
}

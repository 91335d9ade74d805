package yamldoc

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// scalar parses the common forms of a value that begins with text, on a line whose
// key or dash stands in column indent.
func (p *blockParser) scalar(indent int, text string) *yaml.Node {
	switch text {
	case "|", "|-":
		return p.literal(indent, text == "|")
	case "{}":
		return p.newNode(yaml.MappingNode, yaml.FlowStyle, "")
	case "[]":
		return p.newNode(yaml.SequenceNode, yaml.FlowStyle, "")
	}
	if value, style, rest := cutQuoted(text); style != 0 && rest == "" {
		return p.newNode(yaml.ScalarNode, style, value)
	}
	if !startsPlain(text) || !isOnlyText(text) || text == "<<" {
		return nil
	}
	// A plain scalar goes on over the lines that are indented beneath it.
	var more []string
	for ; p.at < len(p.lines) && p.lines[p.at].indent > indent; p.at++ {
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
	var content strings.Builder
	for ; p.at < len(p.lines); p.at++ {
		line := p.lines[p.at]
		if line.indent < margin && line.text != "" {
			break
		}
		content.WriteString(line.raw[min(line.indent, margin):])
	}
	whole := content.String()
	value := strings.TrimRight(whole, "\n")
	if keepsBreak && len(value) < len(whole) {
		value = whole[:len(value)+1]
	}
	return p.newNode(yaml.ScalarNode, yaml.LiteralStyle, value)
}

package origin

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/synclint/synclint/internal/model"
)

// An Outline is a key or list item of a YAML template, which is not YAML until
// it is rendered. It is read off the indentation.
type Outline struct {
	Line int
	// Value is the text after the key.
	Value string
	// Actions are the numbers of the other lines that print directly beneath the key.
	Actions []int

	key      string // "" for a list item
	indent   int
	valueAt  int
	children []*Outline
}

var (
	outlineKey = regexp.MustCompile(`^("[^"]*"|'[^']*'|[^\s{#][^:{]*?):(?:\s+|$)`)
	nindent    = regexp.MustCompile(`indent\s+(\d+)`)
)

// Outlines returns the outline of each document in a template.
func Outlines(lines []string) []*Outline {
	var docs, open []*Outline
	for i, line := range lines {
		text := strings.TrimSpace(line)
		if strings.HasPrefix(line, "---") {
			open = nil
			continue
		} else if text == "" || text[0] == '#' {
			continue
		}
		if open == nil {
			open = []*Outline{{Line: i + 1, indent: -1}}
			docs = append(docs, open[0])
		}
		open = addLine(open, i+1, strings.Index(line, text), text)
	}
	return docs
}

// encloses reports whether n stands beneath o. A list's items may stand level
// with its key.
func (o *Outline) encloses(n *Outline) bool {
	isLevelItem := o.indent == n.indent && o.key != "" && n.key == ""
	return o.indent < n.indent || isLevelItem
}

// addLine places a line beneath the blocks that are open, and returns those
// that are open after it.
func addLine(open []*Outline, number, indent int, text string) []*Outline {
	push := func(n *Outline) {
		for !open[len(open)-1].encloses(n) {
			open = open[:len(open)-1]
		}
		parent := open[len(open)-1]
		parent.children = append(parent.children, n)
		open = append(open, n)
	}
	for strings.HasPrefix(text, "- ") {
		rest := strings.TrimLeft(text[1:], " ")
		push(&Outline{Line: number, indent: indent, Value: rest, valueAt: indent + len(text) - len(rest)})
		indent = indent + len(text) - len(rest)
		text = rest
	}
	if m := outlineKey.FindStringSubmatch(text); m != nil {
		push(&Outline{
			Line: number, key: strings.Trim(m[1], `"'`), indent: indent,
			Value: text[len(m[0]):], valueAt: indent + utf8.RuneCountInString(m[0]),
		})
		return open
	}
	if len(open) > 1 && open[len(open)-1].Line == number { // It is a list item's scalar.
		return open
	}
	if m := nindent.FindStringSubmatch(text); m != nil {
		indent, _ = strconv.Atoi(m[1])
	} else if indent == 0 {
		// What an action at the margin prints belongs to a key that awaits a value.
		indent = open[len(open)-1].indent + 1
		if open[len(open)-1].Value != "" {
			indent--
		}
	}
	for i := len(open) - 1; i >= 0; i-- {
		if open[i].indent < indent {
			open[i].Actions = append(open[i].Actions, number)
			break
		}
	}
	return open
}

// Find returns the last outline on the way to field, and how far along it is.
func (o *Outline) Find(field model.Path) (*Outline, int) {
	best := o
	bestDepth := 0
	if len(field) == 0 {
		return best, bestDepth
	}
	index, err := strconv.Atoi(field[0])
	isIndex := err == nil
	for i, child := range o.children {
		// Conditions repeat keys and ranges multiply items, so take the one
		// that leads furthest.
		if child.key == field[0] || (isIndex && child.key == "") {
			found, depth := child.Find(field[1:])
			winsTie := depth+1 == bestDepth && isIndex && i == index
			if depth+1 > bestDepth || winsTie {
				best = found
				bestDepth = depth + 1
			}
		}
	}
	return best, bestDepth
}

// Narrow turns the site of the outline's whole line into that of its value, or
// of its key if the value is not what was looked for.
func (o *Outline) Narrow(site model.Site, value bool) model.Site {
	if site.File == "" || o.indent < 0 {
		return site
	}
	if o.key != "" {
		site.Key = site.Position
		site.Key.Column = o.indent + 1
		site.Key.EndColumn = o.indent + 1 + utf8.RuneCountInString(o.key)
	}
	if value && o.Value != "" {
		site.Column = o.valueAt + 1
	} else if o.key != "" {
		site.Position = site.Key
	}
	return site
}

package fix

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/synclint/synclint/internal/yamldoc"
)

// A style is the manner in which a file is written, for new text to follow.
type style struct {
	json     bool
	step     string // what a nested map is indented by
	listStep string // what a list's dashes are indented by, beneath its key
}

// detectStyle goes by the first nested map and the first nested list.
func (f *file) detectStyle(docs []*yaml.Node) style {
	steps := map[yaml.Kind]string{}
	s := style{json: len(docs) > 0}
	for _, doc := range docs {
		s.json = s.json && isFlow(doc) && json.Valid([]byte(f.text[f.begin(doc):max(f.begin(doc), f.end(doc))]))
		for n := range yamldoc.Walk(doc) {
			for i := 0; n.Kind == yaml.MappingNode && i < count(n); i++ {
				entry := slotAt(n, i)
				if _, seen := steps[entry.node.Kind]; seen || count(entry.node) == 0 {
					continue
				}
				if first := f.entryStart(slotAt(entry.node, 0)); f.beginsLine(first) {
					outer := len(f.margin(f.start(entry.key)))
					steps[entry.node.Kind] = f.indentAt(first)[min(outer, len(f.indentAt(first))):]
				}
			}
		}
	}
	s.step = steps[yaml.MappingNode]
	if s.step == "" {
		s.step = "  "
	}
	var seen bool
	s.listStep, seen = steps[yaml.SequenceNode]
	if !seen {
		s.listStep = s.step
	}
	return s
}

// block returns the lines of a collection that is not empty.
func (s style) block(d *datum) []string {
	var lines []string
	for i, item := range d.items {
		lead := "-"
		if d.kind == yaml.MappingNode {
			lead = s.quote(d.keys[i], false) + ":"
		}
		switch {
		case item.tag == stringTag && literalText.MatchString(item.text):
			lines = append(lines, lead+" |-")
			for line := range strings.SplitSeq(item.text, "\n") {
				lines = append(lines, s.step+line)
			}
		case len(item.items) == 0:
			lines = append(lines, lead+" "+s.inline(item, false))
		case d.kind == yaml.MappingNode:
			lines = append(lines, lead)
			for _, line := range s.block(item) {
				lines = append(lines, s.stepFor(item)+line)
			}
		default:
			for _, line := range s.block(item) {
				lines = append(lines, lead+" "+line)
				lead = " "
			}
		}
	}
	return lines
}

func (s style) stepFor(d *datum) string {
	if d.kind == yaml.SequenceNode {
		return s.listStep
	}
	return s.step
}

// inline returns a value on one line.
func (s style) inline(d *datum, inFlow bool) string {
	switch {
	case d.tag == stringTag:
		return s.quote(d.text, inFlow)
	case d.kind == yaml.ScalarNode:
		return d.text
	case d.kind == yaml.MappingNode:
		return "{" + s.entries(d) + "}"
	}
	return "[" + s.entries(d) + "]"
}

// entries returns what stands between a flow collection's brackets.
func (s style) entries(d *datum) string {
	parts := make([]string, len(d.items))
	for i, item := range d.items {
		parts[i] = s.inline(item, true)
		if d.kind == yaml.MappingNode {
			parts[i] = s.quote(d.keys[i], true) + ": " + parts[i]
		}
	}
	return strings.Join(parts, ", ")
}

// spread returns a value of a JSON file over several lines, of which all but
// the first begin with margin.
func (s style) spread(d *datum, margin string) string {
	var b bytes.Buffer
	text := s.inline(d, true)
	if json.Indent(&b, []byte(text), margin, s.step) != nil {
		return text
	}
	return b.String()
}

var (
	plainText = regexp.MustCompile(`^[A-Za-z0-9_/]([A-Za-z0-9_/.,=@+ -]*[A-Za-z0-9_/.=@+-])?$`)
	// literalText is several lines that a block scalar holds as they are, such as a patch.
	literalText = regexp.MustCompile(`^[!-~][ -~]*(\n[ -~]*[!-~])+$`)
	// retyped errs on the side of quoting: it holds all of plainText that YAML
	// 1.1 or 1.2 reads as a boolean, null, number or date.
	retyped = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|true|false|null|[0-9_][0-9a-fxo_.,+-]*)$`)
)

// quote returns a string in a form that every parser reads as that string.
func (s style) quote(text string, inFlow bool) string {
	wouldSplit := inFlow && strings.Contains(text, ",")
	if s.json || !plainText.MatchString(text) || retyped.MatchString(text) || wouldSplit {
		return doubleQuote(text)
	}
	return text
}

func doubleQuote(text string) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // A string always encodes.
	return strings.TrimSuffix(b.String(), "\n")
}

// indent joins lines, with margin before each that is not empty.
func indent(margin string, lines []string) string {
	var b strings.Builder
	for i, line := range lines {
		if i > 0 {
			b.WriteByte('\n')
		}
		if line != "" {
			b.WriteString(margin + line)
		}
	}
	return b.String()
}

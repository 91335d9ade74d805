package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/yamldoc"
)

// A decoder collects what is learnt while walking the file. It goes on after a
// fault, so that one run shows them all.
type decoder struct {
	config *Config
	faults []*Error
}

// A value is a node of the file, with the way to it.
type value struct {
	*decoder
	node *yaml.Node // never an alias
	key  *yaml.Node // nil for the document and for a list's item
	path model.Path
}

// fields maps the keys that a mapping may have to what reads their values.
type fields map[string]func(value)

// into returns a field's reader, which stores what read returns.
func into[T any](target *T, read func(value) T) func(value) {
	return func(v value) { *target = read(v) }
}

// listOf returns a reader of lists. Only a null gives nil.
func listOf[T any](read func(value) T) func(value) []T {
	return func(v value) []T {
		if v.isNull() {
			return nil
		}
		if v.node.Kind != yaml.SequenceNode {
			if v.node.Kind == yaml.ScalarNode {
				v.failf("%s must be a list; write [%q]", v.name(), v.node.Value)
			} else {
				v.failf("%s must be a list; begin each item with \"- \"", v.name())
			}
			return nil
		}
		items := make([]T, len(v.node.Content))
		for i, node := range v.node.Content {
			items[i] = read(v.child(model.Index(i), nil, node))
		}
		return items
	}
}

// pointerTo returns a reader that tells a stated value from an absent one.
func pointerTo[T any](read func(value) T) func(value) *T {
	return func(v value) *T { return new(read(v)) }
}

// oneOf returns a reader of one of the given words.
func oneOf(words ...string) func(value) string {
	return func(v value) string {
		text := v.word()
		if text != "" && !slices.Contains(words, text) {
			v.failf("%s cannot be %q; %s", v.name(), text, suggest(text, words))
		}
		return text
	}
}

func (v value) child(name string, key, node *yaml.Node) value {
	child := value{v.decoder, yamldoc.Deref(node), key, v.path.Join(name)}
	at := child.node
	isScalar := at.Kind == yaml.ScalarNode && !child.isNull()
	if key != nil && !isScalar {
		at = key
	}
	v.config.positions[positionKey(child.path)] = v.positionOf(at)
	return child
}

func (d *decoder) positionOf(node *yaml.Node) model.Position {
	pos := model.Position{File: d.config.file, Line: node.Line, Column: node.Column}
	if node.Kind == yaml.ScalarNode && node.Anchor == "" {
		width := utf8.RuneCountInString(node.Value)
		switch node.Style {
		case 0:
			pos.EndColumn = pos.Column + width
		case yaml.SingleQuotedStyle, yaml.DoubleQuotedStyle:
			pos.EndColumn = pos.Column + width + len(`""`)
		}
	}
	return pos
}

// name returns what messages call the value: "require[0].names".
func (v value) name() string {
	if len(v.path) == 0 {
		return "the configuration"
	}
	var name strings.Builder
	for _, element := range v.path {
		if strings.Trim(element, "0123456789") == "" {
			name.WriteString("[" + element + "]")
		} else {
			name.WriteString("." + element)
		}
	}
	return strings.TrimPrefix(name.String(), ".")
}

func (v value) failf(format string, args ...any) {
	pos := v.config.At(v.path...)
	if pos.Line == 0 {
		pos = v.positionOf(v.node)
	}
	v.faults = append(v.faults, &Error{pos, fmt.Sprintf(format, args...)})
}

// noticef records a likely mistake that version 1 of the format has always
// accepted, and that therefore must not stop a run.
func (v value) noticef(format string, args ...any) {
	notice := fmt.Sprintf("%s: %s", v.config.At(v.path...), fmt.Sprintf(format, args...))
	v.config.Notices = append(v.config.Notices, notice)
}

func (v value) failKeyf(format string, args ...any) {
	v.faults = append(v.faults, &Error{v.positionOf(v.key), fmt.Sprintf(format, args...)})
}

func (v value) isNull() bool { return v.node.ShortTag() == "!!null" }

// entries returns the values of a mapping in order, merged ones last.
func (v value) entries() []value {
	var entries []value
	taken := map[string]bool{}
	var collect func(node *yaml.Node)
	collect = func(node *yaml.Node) {
		if node.Kind != yaml.MappingNode {
			v.failf("%s must be a map of keys and values", v.name())
			return
		}
		var merged []*yaml.Node
		lines := map[string]int{}
		for pair := range slices.Chunk(node.Content, 2) {
			key := yamldoc.Deref(pair[0])
			content := yamldoc.Deref(pair[1])
			switch {
			case key.ShortTag() == "!!merge" && content.Kind == yaml.SequenceNode:
				merged = append(merged, content.Content...)
			case key.ShortTag() == "!!merge":
				merged = append(merged, content)
			case lines[key.Value] > 0:
				value{decoder: v.decoder, key: key}.failKeyf("%q is already set on line %d; keep one", key.Value, lines[key.Value])
			case !taken[key.Value]:
				entries = append(entries, v.child(key.Value, key, content))
			}
			lines[key.Value] = key.Line
			taken[key.Value] = true
		}
		for _, other := range merged {
			collect(yamldoc.Deref(other))
		}
	}
	if !v.isNull() {
		collect(v.node)
	}
	return entries
}

// object reads a mapping with fixed keys. It reports whether the mapping was
// free of faults, so that callers add no fault that follows from another.
func (v value) object(known fields, required ...string) bool {
	before := len(v.faults)
	present := map[string]bool{}
	for _, entry := range v.entries() {
		read, ok := known[entry.key.Value]
		switch {
		case !ok:
			entry.failKeyf("unknown key %q in %s; %s", entry.key.Value, v.name(), suggest(entry.key.Value, slices.Sorted(maps.Keys(known))))
		case !entry.isNull():
			present[entry.key.Value] = true
			read(entry)
		}
	}
	for _, key := range required {
		if !present[key] && len(v.faults) == before {
			v.failf("%s lacks %q", v.name(), key)
		}
	}
	return len(v.faults) == before
}

// text returns a scalar as it is written, so that 1.30 keeps its zero and off
// does not turn into false.
func (v value) text() string {
	switch tag := v.node.ShortTag(); {
	case v.node.Kind != yaml.ScalarNode:
		v.failf("%s must be a single value, not a list or a map", v.name())
	case !strings.HasPrefix(tag, "!!"):
		v.failf("YAML reads %s as a tag; write %q", tag, tag)
	case !v.isNull():
		return v.node.Value
	}
	return ""
}

// word returns a text that must not be empty.
func (v value) word() string {
	before := len(v.faults)
	text := v.text()
	if text == "" && len(v.faults) == before {
		v.failf("%s is empty", v.name())
	}
	return text
}

func (v value) boolean() bool {
	switch text := v.word(); strings.ToLower(text) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off", "":
	default:
		v.failf("%s cannot be %q; %s", v.name(), text, suggest(text, []string{"true", "false"}))
	}
	return false
}

func (v value) textMap() map[string]string {
	texts := map[string]string{}
	for _, entry := range v.entries() {
		texts[entry.key.Value] = entry.text()
	}
	return texts
}

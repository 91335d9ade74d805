package yamldoc

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	k8syaml "sigs.k8s.io/yaml"
)

// ToJSON converts the first document as Kubernetes and Helm do: by YAML 1.1,
// with the last of repeated keys winning. An error is an *Error.
func ToJSON(data []byte) ([]byte, error) {
	text, err := Text(data)
	if err != nil {
		return nil, err
	}
	if out, ok := convertDirectly(text); ok {
		return out, nil
	}
	if err := Check(text); err != nil {
		return nil, err
	}
	out, err := k8syaml.YAMLToJSON(text)
	if err != nil {
		return nil, conversionError(text, err)
	}
	return out, nil
}

// convertDirectly is ToJSON for a text that is valid, within the limits, and
// plain enough for KubernetesJSON.
func convertDirectly(text []byte) ([]byte, bool) {
	if out, ok := BlockJSON(text, func(*yaml.Node) bool { return true }); ok {
		return out, true
	}
	var first yaml.Node
	if !ParsersAgree(text) || yaml.Unmarshal(text, &first) != nil || len(first.Content) != 1 || checkLimits(first.Content) != nil {
		return nil, false
	}
	return KubernetesJSON(first.Content[0])
}

// ParsersAgree reports whether Kubernetes' parser, go-yaml v2, finds the same
// structure in text as Parse does. The two differ in where a tab may stand.
func ParsersAgree(text []byte) bool { return bytes.IndexByte(text, '\t') < 0 }

// KubernetesJSON is ToJSON for a document that is parsed already. It returns
// false for what is rare, such as tags and repeated keys: ToJSON handles that.
func KubernetesJSON(n *yaml.Node) ([]byte, bool) { return write(n, true) }

// Marshal returns a node as JSON, by YAML 1.2. It gives what kyaml's MarshalJSON
// does, without printing the node and parsing it again.
func Marshal(n *yaml.Node) ([]byte, error) {
	if out, ok := write(n, false); ok {
		return out, nil
	}
	var value any
	if err := withQuotedAsText(n).Decode(&value); err != nil {
		return nil, err
	}
	return json.Marshal(value)
}

// NodeJSON returns a node as JSON, or null if it has no such form.
func NodeJSON(n *yaml.Node) []byte {
	if n != nil {
		if data, err := Marshal(n); err == nil {
			return data
		}
	}
	return []byte("null")
}

const quotedStyles = yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle | yaml.LiteralStyle | yaml.FoldedStyle

// IsText reports whether a node is a string once it is printed. Kustomize keeps
// a field's quotes when it sets the field, so 5 patched over "3" gives "5".
func IsText(n *yaml.Node) bool {
	if n.Kind != yaml.ScalarNode {
		return false
	}
	quoted := n.Style&quotedStyles != 0 && n.Style&yaml.TaggedStyle == 0
	return quoted || n.Tag == "!!str" || n.ShortTag() == "!!str"
}

// Printed returns a string's text after kyaml has printed and parsed it. That
// adds empty lines to a folded block (>) in which some lines are indented further.
func Printed(n *yaml.Node) string {
	if n.Style != yaml.FoldedStyle || !strings.Contains(strings.TrimSuffix(n.Value, "\n"), "\n") {
		return n.Value
	}
	var again struct{ Text string }
	printed, err := yaml.Marshal(map[string]*yaml.Node{"text": {Kind: yaml.ScalarNode, Style: n.Style, Value: n.Value}})
	if err != nil || yaml.Unmarshal(printed, &again) != nil {
		return n.Value
	}
	return again.Text
}

// withQuotedAsText returns a copy of n in which the tags agree with IsText.
func withQuotedAsText(n *yaml.Node) *yaml.Node {
	out := *n
	if IsText(n) {
		out.Tag = "!!str"
		out.Value = Printed(n)
	}
	out.Content = make([]*yaml.Node, len(n.Content))
	for i, child := range n.Content {
		out.Content[i] = withQuotedAsText(child)
	}
	return &out
}

// maxWrittenByAlias is how many nodes a writer takes from aliases. Beyond it
// the libraries decide, as they may refuse the document for excessive aliasing.
const maxWrittenByAlias = 900

// A writer turns nodes into the JSON that decoding and json.Marshal would give,
// at a fraction of the cost. Its methods return false for a node that it leaves
// to those libraries.
type writer struct {
	out    []byte
	yaml11 bool
	// entries is a stack of the entries of the maps being written.
	entries []entry
	// aliasDepth counts the aliases being followed, and byAlias the nodes
	// written within any.
	aliasDepth, byAlias int
}

type entry struct {
	key   string
	value *yaml.Node
}

var writers = sync.Pool{New: func() any { return &writer{} }}

func write(n *yaml.Node, yaml11 bool) ([]byte, bool) {
	w := writers.Get().(*writer)
	defer writers.Put(w)
	*w = writer{out: w.out[:0], entries: w.entries[:0], yaml11: yaml11}
	if !w.node(n) {
		return nil, false
	}
	return bytes.Clone(w.out), true
}

func (w *writer) node(n *yaml.Node) bool {
	if w.aliasDepth > 0 {
		w.byAlias++
	}
	if w.byAlias > maxWrittenByAlias || n.Style&yaml.TaggedStyle != 0 {
		return false
	}
	switch n.Kind {
	case yaml.ScalarNode:
		return w.scalar(n)
	case yaml.MappingNode:
		return w.mapping(n)
	case yaml.SequenceNode:
		return w.sequence(n)
	case yaml.AliasNode:
		w.aliasDepth++
		ok := w.node(n.Alias)
		w.aliasDepth--
		return ok
	}
	return false
}

func (w *writer) sequence(n *yaml.Node) bool {
	w.out = append(w.out, '[')
	for i, item := range n.Content {
		if i > 0 {
			w.out = append(w.out, ',')
		}
		if !w.node(item) {
			return false
		}
	}
	w.out = append(w.out, ']')
	return true
}

func (w *writer) mapping(n *yaml.Node) bool {
	start := len(w.entries)
	for i := 0; i+1 < len(n.Content); i += 2 {
		key := n.Content[i]
		if !IsText(key) || key.Style&yaml.TaggedStyle != 0 || w.oldBoolean(key) != "" {
			return false
		}
		w.entries = append(w.entries, entry{key.Value, n.Content[i+1]})
	}
	if w.aliasDepth > 0 {
		w.byAlias += len(n.Content) / 2 // The keys.
	}
	own := w.entries[start:]
	slices.SortFunc(own, func(a, b entry) int { return strings.Compare(a.key, b.key) })

	w.out = append(w.out, '{')
	for i, e := range own {
		if i > 0 {
			if e.key == own[i-1].key {
				return false
			}
			w.out = append(w.out, ',')
		}
		w.text(e.key)
		w.out = append(w.out, ':')
		if !w.node(e.value) {
			return false
		}
	}
	w.out = append(w.out, '}')
	w.entries = w.entries[:start]
	return true
}

func (w *writer) scalar(n *yaml.Node) bool {
	switch boolean := w.oldBoolean(n); {
	case boolean != "":
		w.out = append(w.out, boolean...)
	case n.Style == yaml.FoldedStyle && !w.yaml11:
		w.text(Printed(n))
	case IsText(n), w.yaml11 && n.Tag == "!!timestamp":
		w.text(n.Value)
	case n.Tag == "!!null" && n.Value == "":
		w.out = append(w.out, "null"...)
	case IsAsInJSON(n):
		w.out = append(w.out, n.Value...)
	default:
		var value any
		if n.Decode(&value) != nil {
			return false
		}
		encoded, err := json.Marshal(value)
		w.out = append(w.out, encoded...)
		return err == nil
	}
	return true
}

// IsAsInJSON reports whether a scalar is null, a boolean or an integer below a
// million, spelled as JSON spells it.
func IsAsInJSON(n *yaml.Node) bool {
	switch n.Tag {
	case "!!null":
		return n.Value == "null"
	case "!!bool":
		return n.Value == "true" || n.Value == "false"
	case "!!int":
		digits := n.Value != "" && len(n.Value) <= 6 && strings.Trim(n.Value, "0123456789") == ""
		return digits && (n.Value == "0" || n.Value[0] != '0')
	}
	return false
}

// oldBoolean returns "true" or "false" for a word that only YAML 1.1 takes for
// a boolean, and otherwise "".
func (w *writer) oldBoolean(n *yaml.Node) string {
	if !w.yaml11 || n.Style != 0 || len(n.Value) > 3 {
		return ""
	}
	switch n.Value {
	case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON":
		return "true"
	case "n", "N", "no", "No", "NO", "off", "Off", "OFF":
		return "false"
	}
	return ""
}

// escapes holds what json.Marshal writes for each ASCII character that it does not
// write as it is.
var escapes = func() (table [utf8.RuneSelf]string) {
	for c := range table {
		quoted, _ := json.Marshal(string(rune(c))) // Strings always encode.
		if escape := quoted[1 : len(quoted)-1]; len(escape) > 1 {
			table[c] = string(escape)
		}
	}
	return table
}()

func (w *writer) text(s string) {
	start := len(w.out)
	w.out = append(w.out, '"')
	written := 0
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			quoted, _ := json.Marshal(s) // Strings always encode.
			w.out = append(w.out[:start], quoted...)
			return
		}
		if escape := escapes[s[i]]; escape != "" {
			w.out = append(w.out, s[written:i]...)
			w.out = append(w.out, escape...)
			written = i + 1
		}
	}
	w.out = append(w.out, s[written:]...)
	w.out = append(w.out, '"')
}

// Package fix turns edits of fields into edits of lines, and writes them.
//
// It changes the text in place, because writing a parsed document out again
// would lose its layout. Each change is then parsed and compared with what was
// meant, so that YAML which this package misjudges gets no fix, not a wrong one.
package fix

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/yamldoc"
)

// An Edit changes one field. Site.Line picks the document, and Site.Field is
// the path from that document's top.
type Edit struct {
	Op    model.EditOp
	Site  model.Site
	Value model.Value
}

// A Replacement stands in for the lines from StartLine to EndLine, inclusive.
// Text has "\n" between its lines and none at the end. It replaces and holds at
// least one line, since a review suggestion can do no less.
type Replacement struct {
	StartLine, EndLine int
	Text               string
	// Old is what those lines hold, in the same form.
	Old string
}

// follow returns where a line is to be found after the replacement.
func (r Replacement) follow(line int) int {
	last := r.StartLine + strings.Count(r.Text, "\n")
	if line > r.EndLine {
		return line + last - r.EndLine
	}
	return min(line, last)
}

// difference returns the replacement that turns one text into another.
func difference(before, after string) (Replacement, bool) {
	split := func(text string) []string { return strings.Split(strings.TrimSuffix(text, "\n"), "\n") }
	a := split(before)
	b := split(after)
	if slices.Equal(a, b) {
		return Replacement{}, false
	}
	shorter := min(len(a), len(b))
	var head, tail int // how many lines at each end are the same
	for head < shorter && a[head] == b[head] {
		head++
	}
	for head+tail < shorter && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	// A pure insertion or deletion takes in a neighbouring line.
	switch {
	case head+tail < shorter:
	case head > 0:
		head--
	default:
		tail--
	}
	middle := func(lines []string) string { return strings.Join(lines[head:len(lines)-tail], "\n") }
	return Replacement{StartLine: head + 1, EndLine: len(a) - tail, Text: middle(b), Old: middle(a)}, true
}

// A change is an edit of one text: a file, or a block scalar within it.
type change struct {
	op    model.EditOp
	path  model.Path
	value *datum
	line  int
	// style is that of the whole file, or nil to go by the text alone.
	style *style
}

// make returns the changed text, once it has been shown to mean what it should.
func (c change) make(text string) (string, bool) {
	docs, err := yamldoc.Parse([]byte(text))
	if err != nil || slices.ContainsFunc(docs, isEncrypted) {
		return "", false
	}
	want := dataOf(docs)
	f := newFile(text, docs, c.style)
	var edited string
	var ok bool
	if len(docs) == 0 {
		var added *datum
		added, ok = c.missing(c.path)
		want = append(want, added)
		edited = f.withDocument(added)
	} else {
		i := documentAt(docs, c.line)
		edited, ok = c.descend(f, slot{node: docs[i]}, want[i])
	}
	if !ok {
		return "", false
	}
	docs, err = yamldoc.Parse([]byte(edited))
	return edited, err == nil && slices.EqualFunc(dataOf(docs), want, (*datum).equal)
}

// isEncrypted reports whether SOPS has sealed a document. Its checksum covers
// the plain values too, so after any edit sops would refuse to open the file.
func isEncrypted(doc *yaml.Node) bool { return yamldoc.Get(doc, "sops", "mac") != nil }

// A slot is a node with its place in the collection around it.
type slot struct {
	parent *yaml.Node // nil at the top
	key    *yaml.Node // nil unless parent is a mapping
	node   *yaml.Node
	index  int // among the parent's entries or items
}

// descend follows the rest of the path from a slot and makes the change twice:
// to the text, and to want, which is the meaning of the slot's node.
func (c change) descend(f *file, at slot, want *datum) (string, bool) {
	node := at.node
	switch {
	case node.Kind == yaml.AliasNode:
		return "", false
	case len(c.path) == 0:
		return c.arrive(f, at, want)
	case node.Style&yaml.LiteralStyle != 0:
		return c.enter(f, node, want)
	}
	child, found := childOf(node, c.path[0])
	if !found {
		return c.create(f, at, want)
	}
	if len(c.path) == 1 && c.op == model.Remove {
		want.remove(child.index)
		return f.remove(at, child), !isMerged(node, c.path[0])
	}
	if len(c.path) == 1 && c.op == model.Rename {
		return c.rename(f, child, want)
	}
	c.path = c.path[1:]
	return c.descend(f, child, want.items[child.index])
}

// rename gives an entry of a mapping another key, unless the mapping has that
// key already, or would still get the old one through "<<".
func (c change) rename(f *file, entry slot, mapping *datum) (string, bool) {
	if entry.key == nil || c.value.tag != stringTag {
		return "", false
	}
	taken, _ := yamldoc.Child(entry.parent, c.value.text)
	if taken != nil || isMerged(entry.parent, c.path[0]) {
		return "", false
	}
	mapping.keys[entry.index] = c.value.text
	return f.rename(entry, c.value.text), true
}

// arrive changes the field that the path names.
func (c change) arrive(f *file, at slot, want *datum) (string, bool) {
	hasNoItems := want.kind == yaml.ScalarNode || len(want.items) == 0
	switch {
	case c.op == model.Set && hasNoItems:
		*want = *c.value
		return f.replace(at, c.value), true
	// Quotes around a variable are dropped before Flux substitutes it.
	case c.op == model.Quote && want.kind == yaml.ScalarNode && at.node.Style == 0 && !strings.ContainsAny(want.text, "${"):
		want.tag = stringTag
		return f.replace(at, want), true
	case c.op == model.Append && want.isNull():
		*want = *listOf(c.value)
		return f.replace(at, want), true
	case c.op == model.Append && want.kind == yaml.SequenceNode:
		if slices.ContainsFunc(want.items, c.value.equal) {
			return f.text, true
		}
		want.items = append(want.items, c.value)
		return f.add(at, listOf(c.value)), true
	}
	return "", false
}

// create adds the part of the path that the document lacks.
func (c change) create(f *file, at slot, want *datum) (string, bool) {
	added, ok := c.missing(c.path)
	// A new key would hide the whole of a merged one, not add to it.
	overridesWhole := len(c.path) == 1 && c.op == model.Set
	mayAddKey := overridesWhole || !isMerged(at.node, c.path[0])
	switch {
	case !ok:
	case want.isNull():
		*want = *added
		return f.replace(at, added), true
	case want.kind == yaml.MappingNode && mayAddKey:
		want.keys = append(want.keys, added.keys...)
		want.items = append(want.items, added.items...)
		return f.add(at, added), true
	}
	return "", false
}

// missing returns the maps that lead along path to the new value.
func (c change) missing(path model.Path) (*datum, bool) {
	d := c.value
	if c.op == model.Append {
		d = listOf(d)
	}
	ok := c.op == model.Set || c.op == model.Append
	for _, name := range slices.Backward(path) {
		// An index stands for a list's item, of which nothing else is known.
		ok = ok && !isIndex(name)
		d = &datum{kind: yaml.MappingNode, keys: []string{name}, items: []*datum{d}}
	}
	return d, ok
}

// enter makes the change to the YAML within a literal block scalar, whose
// lines are those of the file, less their indentation.
func (c change) enter(f *file, node *yaml.Node, want *datum) (string, bool) {
	header := f.lineOf(f.begin(node))
	c.line -= header
	c.style = nil
	inner, ok := c.make(node.Value)
	content := strings.TrimLeft(node.Value, " \n")
	if !ok || content == "" {
		return "", false
	}
	want.text = inner
	r, changed := difference(node.Value, inner)
	if !changed {
		return f.text, true
	}
	lead := node.Value[:len(node.Value)-len(content)]
	own := len(lead) - strings.LastIndexByte(lead, '\n') - 1
	margin := max(0, len(f.indentAt(f.offset(header+1+strings.Count(lead, "\n"), 1)))-own)
	from := f.offset(header+r.StartLine, 1)
	to := f.lineEnd(f.offset(header+r.EndLine, 1))
	return splice(f.text, from, to, indent(strings.Repeat(" ", margin), strings.Split(r.Text, "\n"))), true
}

// childOf finds an entry or item that is written in n itself.
func childOf(n *yaml.Node, name string) (slot, bool) {
	if n.Kind != yaml.MappingNode {
		i, err := strconv.Atoi(name)
		if err != nil || i < 0 || i >= count(n) {
			return slot{}, false
		}
		return slotAt(n, i), true
	}
	// Of repeated keys, the last counts.
	for i := count(n) - 1; i >= 0; i-- {
		if child := slotAt(n, i); child.key.Value == name {
			return child, true
		}
	}
	return slot{}, false
}

func isIndex(name string) bool { return strings.Trim(name, "0123456789") == "" }

func count(n *yaml.Node) int {
	if n.Kind == yaml.MappingNode {
		return len(n.Content) / 2
	}
	return len(n.Content)
}

func slotAt(n *yaml.Node, i int) slot {
	if n.Kind == yaml.MappingNode {
		return slot{n, n.Content[2*i], n.Content[2*i+1], i}
	}
	return slot{n, nil, n.Content[i], i}
}

// isMerged reports whether a mapping gets the key through "<<".
func isMerged(n *yaml.Node, name string) bool {
	merge, ok := childOf(n, "<<")
	if !ok {
		return false
	}
	key, _ := yamldoc.Child(&yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{merge.key, merge.node}}, name)
	return key != nil
}

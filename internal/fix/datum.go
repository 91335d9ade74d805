package fix

import (
	"cmp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/yamldoc"
)

const (
	stringTag = "!!str"
	nullTag   = "!!null"
)

// A datum is what a node means, whatever its layout, with aliases expanded.
type datum struct {
	kind      yaml.Kind
	tag, text string   // of a scalar
	keys      []string // of a mapping, one for each item
	items     []*datum
}

func dataOf(nodes []*yaml.Node) []*datum {
	data := make([]*datum, len(nodes))
	for i, n := range nodes {
		data[i] = meaning(n)
	}
	return data
}

func meaning(n *yaml.Node) *datum {
	n = yamldoc.Deref(n)
	d := &datum{kind: n.Kind}
	if n.Kind == yaml.ScalarNode {
		d.tag = n.ShortTag()
		d.text = n.Value
		if d.isNull() {
			d.text = "null"
		}
	}
	for i := range count(n) {
		child := slotAt(n, i)
		if child.key != nil {
			d.keys = append(d.keys, child.key.Value)
		}
		d.items = append(d.items, meaning(child.node))
	}
	return d
}

func datumOf(v model.Value) (*datum, bool) {
	switch {
	case !v.Known():
		return nil, false
	case v.Type == model.String:
		return &datum{kind: yaml.ScalarNode, tag: stringTag, text: v.Text}, true
	case v.Type == model.Null:
		return &datum{kind: yaml.ScalarNode, tag: nullTag, text: "null"}, true
	}
	docs, err := yamldoc.Parse([]byte(v.Text))
	if err != nil || len(docs) != 1 {
		return nil, false
	}
	return meaning(docs[0]), true
}

func listOf(item *datum) *datum { return &datum{kind: yaml.SequenceNode, items: []*datum{item}} }

func (d *datum) isNull() bool { return d.tag == nullTag }

// equal disregards the order of different keys.
func (d *datum) equal(other *datum) bool {
	d = d.sorted()
	other = other.sorted()
	return d.kind == other.kind && d.tag == other.tag && d.text == other.text &&
		slices.Equal(d.keys, other.keys) && slices.EqualFunc(d.items, other.items, (*datum).equal)
}

func (d *datum) sorted() *datum {
	if slices.IsSorted(d.keys) {
		return d
	}
	order := make([]int, len(d.keys))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(d.keys[i], d.keys[j]) })
	sorted := &datum{kind: d.kind}
	for _, i := range order {
		sorted.keys = append(sorted.keys, d.keys[i])
		sorted.items = append(sorted.items, d.items[i])
	}
	return sorted
}

func (d *datum) remove(i int) {
	d.items = slices.Delete(d.items, i, i+1)
	if d.kind == yaml.MappingNode {
		d.keys = slices.Delete(d.keys, i, i+1)
	}
}

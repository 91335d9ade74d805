package yamldoc

import (
	"iter"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// Deref follows an alias to its anchor.
func Deref(n *yaml.Node) *yaml.Node {
	if n != nil && n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// Child returns a mapping's entry or a list's item, following aliases and
// merge keys. Of repeated keys the last counts. An item has no key node.
func Child(n *yaml.Node, name string) (key, value *yaml.Node) {
	n = Deref(n)
	switch {
	case n == nil:
		return nil, nil
	case n.Kind == yaml.SequenceNode:
		if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(n.Content) {
			return nil, Deref(n.Content[i])
		}
	case n.Kind == yaml.MappingNode:
		for i := len(n.Content) - 2; i >= 0; i -= 2 {
			if Deref(n.Content[i]).Value == name {
				return n.Content[i], Deref(n.Content[i+1])
			}
		}
		return merged(n, name)
	}
	return nil, nil
}

func merged(n *yaml.Node, name string) (key, value *yaml.Node) {
	for i := 0; i < len(n.Content); i += 2 {
		if n.Content[i].Tag != "!!merge" {
			continue
		}
		sources := []*yaml.Node{n.Content[i+1]}
		if sources[0].Kind == yaml.SequenceNode {
			sources = sources[0].Content
		}
		for _, source := range sources {
			key, value = Child(source, name)
			if key != nil {
				return key, value
			}
		}
	}
	return nil, nil
}

// Get returns the node at path, or nil.
func Get(n *yaml.Node, path ...string) *yaml.Node {
	for _, name := range path {
		_, n = Child(n, name)
	}
	return Deref(n)
}

// Scalar returns the text at path, or "" if there is none.
func Scalar(n *yaml.Node, path ...string) string {
	n = Get(n, path...)
	if n != nil && n.Kind == yaml.ScalarNode && n.Tag != "!!null" {
		return n.Value
	}
	return ""
}

// Items returns the items of the list at path.
func Items(n *yaml.Node, path ...string) []*yaml.Node {
	n = Get(n, path...)
	if n != nil && n.Kind == yaml.SequenceNode {
		return n.Content
	}
	return nil
}

// Walk visits n and all beneath it, without following aliases.
func Walk(n *yaml.Node) iter.Seq[*yaml.Node] {
	return func(yield func(*yaml.Node) bool) { walk(n, yield) }
}

func walk(n *yaml.Node, yield func(*yaml.Node) bool) bool {
	if !yield(n) {
		return false
	}
	for _, child := range n.Content {
		if !walk(child, yield) {
			return false
		}
	}
	return true
}

// RepeatedKey returns the second occurrence of the first key that a mapping
// in doc repeats, or nil.
func RepeatedKey(doc *yaml.Node) *yaml.Node {
	for n := range Walk(doc) {
		if n.Kind != yaml.MappingNode {
			continue
		}
		seen := make(map[string]bool, len(n.Content)/2)
		for i := 0; i < len(n.Content); i += 2 {
			key := n.Content[i]
			if seen[key.Value] && key.Kind == yaml.ScalarNode {
				return key
			}
			seen[key.Value] = true
		}
	}
	return nil
}

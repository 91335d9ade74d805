package fast

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
)

// The functions in this file read nodes, or return changed copies of them.

// valueIndex returns where a map holds the value of a key, or -1.
func valueIndex(n *yaml.Node, key string) int {
	if n == nil || n.Kind != yaml.MappingNode {
		return -1
	}
	for i := 0; i < len(n.Content); i += 2 {
		if n.Content[i].Value == key {
			return i + 1
		}
	}
	return -1
}

// get returns the node at a path of keys, or nil.
func get(n *yaml.Node, path ...string) *yaml.Node {
	for _, key := range path {
		i := valueIndex(n, key)
		if i < 0 {
			return nil
		}
		n = n.Content[i]
	}
	return n
}

// text returns the scalar at a path of keys, or "".
func text(n *yaml.Node, path ...string) string {
	n = get(n, path...)
	if isAbsent(n) {
		return ""
	}
	return n.Value
}

// isAbsent reports whether a node is missing or null.
func isAbsent(n *yaml.Node) bool { return n == nil || n.Tag == kyaml.NodeTagNull }

func newText(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: kyaml.NodeTagString, Value: value}
}

func newMap() *yaml.Node { return &yaml.Node{Kind: yaml.MappingNode, Tag: kyaml.NodeTagMap} }

// withContent returns a copy of n that has other children.
func withContent(n *yaml.Node, content []*yaml.Node) *yaml.Node {
	out := *n
	out.Content = content
	return &out
}

// shallow returns a copy of n that shares its children.
func shallow(n *yaml.Node) *yaml.Node { return withContent(n, slices.Clone(n.Content)) }

// with returns a map in which key has value. A nil value removes the key.
func with(n *yaml.Node, key string, value *yaml.Node) *yaml.Node {
	i := valueIndex(n, key)
	switch {
	case i < 0 && value == nil, i >= 0 && n.Content[i] == value:
		return n
	case i < 0:
		return withContent(n, append(slices.Clip(n.Content), newText(key), value))
	case value == nil:
		return withContent(n, slices.Concat(n.Content[:i-1], n.Content[i+1:]))
	}
	out := shallow(n)
	out.Content[i] = value
	return out
}

// withMetadata is with for a field of an object's metadata.
func withMetadata(root *yaml.Node, key string, value *yaml.Node) *yaml.Node {
	return with(root, "metadata", with(get(root, "metadata"), key, value))
}

// mapChildren returns n with change applied to each child. It returns n itself
// if none changes.
func mapChildren(n *yaml.Node, change func(*yaml.Node) (*yaml.Node, error)) (*yaml.Node, error) {
	out := n
	for i, child := range n.Content {
		changed, err := change(child)
		if err != nil {
			return nil, err
		}
		if changed == child {
			continue
		}
		if out == n {
			out = shallow(n)
		}
		out.Content[i] = changed
	}
	return out, nil
}

// detach returns a copy of n in which a filter may change the field at a
// Kustomize field path, such as "spec/containers[]/image", or create it.
func detach(n *yaml.Node, path string) *yaml.Node {
	if path == "" {
		return kyaml.CopyYNode(n)
	}
	out := shallow(n)
	if n.Kind == yaml.SequenceNode {
		for i, item := range out.Content {
			out.Content[i] = detach(item, path)
		}
		return out
	}
	key, rest, _ := strings.Cut(path, "/")
	if i := valueIndex(n, strings.TrimSuffix(key, "[]")); i >= 0 {
		out.Content[i] = detach(out.Content[i], rest)
	}
	return out
}

// textMap returns labels or annotations as Kustomize rewrites them: each value
// is a string of the text that was written, and an empty map is nil. keep may be nil.
func textMap(n *yaml.Node, keep func(key string) bool) *yaml.Node {
	if n == nil || len(n.Content) == 0 {
		return nil
	}
	out := newMap()
	for i := 0; i < len(n.Content); i += 2 {
		if keep == nil || keep(n.Content[i].Value) {
			out.Content = append(out.Content, n.Content[i], newText(n.Content[i+1].Value))
		}
	}
	if len(out.Content) == 0 {
		return nil
	}
	return out
}

// fits reports whether a node prints to about limit bytes or fewer. Nodes are
// shared, so it may be far larger in print than in memory.
func fits(n *yaml.Node, limit int) bool { return spend(n, limit) >= 0 }

func spend(n *yaml.Node, budget int) int {
	budget -= len(n.Value) + 1
	for _, child := range n.Content {
		if budget < 0 {
			break
		}
		budget = spend(child, budget)
	}
	return budget
}

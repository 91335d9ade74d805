package yamldoc

import (
	"bytes"
	"errors"
	"fmt"

	"go.yaml.in/yaml/v3"
)

// The limits on one file. The largest seen in public repositories are 133
// documents, a depth of 39, 64,139 nodes, and 3,344 nodes added by aliases.
const (
	maxDocuments  = 10_000
	maxDepth      = 200
	maxNodes      = 2_000_000
	maxAliasNodes = 250_000
	maxAliasBytes = 32 << 20
)

// Check returns an *Error if data exceeds a limit, and leaves faults to the
// decoder. It parses only a file that could exceed one.
func Check(data []byte) error {
	aliased := bytes.IndexByte(data, '*') >= 0 && bytes.IndexByte(data, '&') >= 0
	if !aliased && len(data) < maxNodes && !IsUTF16(data) && !mayNestDeeply(data) &&
		bytes.Count(data, []byte("\n---")) < maxDocuments {
		return nil
	}
	_, err := Parse(data)
	if e, ok := errors.AsType[*Error](err); ok && e.Limit {
		return e
	}
	return nil
}

// mayNestDeeply looks for what deep nesting takes: many open brackets, or a
// long run of indentation.
func mayNestDeeply(data []byte) bool {
	open := 0
	indent := 0
	for _, c := range data {
		switch c {
		case '[', '{':
			open++
		case ']', '}':
			open = max(open-1, 0)
		}
		indent++
		if c != ' ' && c != '-' && c != '?' {
			indent = 0
		}
		if open+indent > maxDepth/2 {
			return true
		}
	}
	return false
}

type size struct{ nodes, bytes int }

// A meter sums the sizes that nodes would have with their aliases expanded,
// without expanding them.
type meter struct {
	anchors map[*yaml.Node]size
	nodes   int
	added   size
}

func checkLimits(docs []*yaml.Node) error {
	if len(docs) > maxDocuments {
		return exceeds(docs[maxDocuments], "%d documents in a file", maxDocuments)
	}
	var m meter
	for _, doc := range docs {
		if _, err := m.measure(doc, 0); err != nil {
			return err
		}
	}
	return nil
}

func (m *meter) measure(n *yaml.Node, depth int) (size, error) {
	m.nodes++
	if m.nodes > maxNodes {
		return size{}, exceeds(n, "%d nodes in a file", maxNodes)
	}
	if depth > maxDepth {
		return size{}, exceeds(n, "%d levels of nesting", maxDepth)
	}
	if n.Kind == yaml.AliasNode {
		target, complete := m.anchors[n.Alias]
		m.added = size{m.added.nodes + target.nodes, m.added.bytes + target.bytes}
		if !complete || m.added.nodes > maxAliasNodes || m.added.bytes > maxAliasBytes {
			return size{}, exceeds(n, "%d nodes or %d MiB added by aliases", maxAliasNodes, maxAliasBytes>>20)
		}
		return target, nil
	}
	total := size{1, len(n.Value)}
	for _, child := range n.Content {
		s, err := m.measure(child, depth+1)
		if err != nil {
			return size{}, err
		}
		total = size{total.nodes + s.nodes, total.bytes + s.bytes}
	}
	if n.Anchor != "" {
		if m.anchors == nil {
			m.anchors = map[*yaml.Node]size{}
		}
		m.anchors[n] = total
	}
	return total, nil
}

func exceeds(n *yaml.Node, format string, args ...any) error {
	fault := newError(n.Line, "the file exceeds the limit of "+fmt.Sprintf(format, args...))
	fault.Limit = true
	return fault
}

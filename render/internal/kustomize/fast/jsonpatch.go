package fast

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/synclint/synclint/internal/yamldoc"
)

// An operation is one step of a JSON patch. Kustomize prints and parses the whole
// object twice to apply a patch; here the operations edit the nodes.
type operation struct {
	kind       string
	path, from []string
	value      *yaml.Node
	// written is the value as the patch spells it, by which a test compares.
	written []byte
}

var unescapePointer = strings.NewReplacer("~1", "/", "~0", "~")

func parseOperations(data []byte) ([]operation, error) {
	// Kustomize takes a patch that begins with a bracket for JSON.
	if !bytes.HasPrefix(data, []byte("[")) {
		var err error
		if data, err = yamldoc.ToJSON(data); err != nil {
			return nil, err
		}
	}
	decoded, err := jsonpatch.DecodePatch(data)
	if err != nil || len(decoded) == 0 {
		return nil, errors.Join(err, errors.New("a JSON patch has no operations"))
	}
	operations := make([]operation, len(decoded))
	for i, op := range decoded {
		if operations[i], err = newOperation(op); err != nil {
			return nil, err
		}
	}
	return operations, nil
}

func newOperation(op jsonpatch.Operation) (operation, error) {
	out := operation{kind: op.Kind(), written: []byte("null")}
	var err error
	if out.path, err = splitPointer(op.Path()); err != nil {
		return out, err
	}
	switch out.kind {
	case "remove":
	case "move", "copy":
		out.from, err = splitPointer(op.From())
	case "add", "replace", "test":
		raw, hasValue := op["value"]
		if !hasValue {
			return out, errors.New("an operation has no value")
		}
		if raw != nil {
			out.written = *raw
		}
		out.value, err = fromJSON(out.written)
	default:
		err = errors.New("an operation is unknown")
	}
	return out, err
}

// splitPointer splits a JSON pointer, given with the error of reading it. Like
// the library, it ignores what precedes the first slash.
func splitPointer(pointer string, err error) ([]string, error) {
	path := strings.Split(pointer, "/")[1:]
	if err != nil || len(path) == 0 || slices.Contains(path, "") || slices.Contains(path, "<<") {
		return nil, errors.New("an operation has no path to a field")
	}
	for i, part := range path {
		path[i] = unescapePointer.Replace(part)
	}
	return path, nil
}

// fromJSON returns the node that Kustomize makes of a value in a patched
// object. Every number passes through a float64, so 1000000 becomes 1e+06.
func fromJSON(data []byte) (*yaml.Node, error) {
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		return nil, err
	}
	if s, ok := value.(string); ok {
		return newText(s), nil
	}
	var n yaml.Node
	if err := n.Encode(value); err != nil {
		return nil, err
	}
	var s survey
	if err := s.visit(&n, false); err != nil || s.merges {
		return nil, errors.Join(err, errors.New("a value has unusual keys"))
	}
	return &n, nil
}

// throughJSON returns a node as it is after a trip through JSON.
func throughJSON(n *yaml.Node) (*yaml.Node, error) {
	switch {
	case n.Kind != yaml.ScalarNode:
		return mapChildren(n, throughJSON)
	case n.Style == yaml.FoldedStyle:
		return newText(yamldoc.Printed(n)), nil
	case n.Tag == kyaml.NodeTagString:
		return n, nil
	case yamldoc.IsText(n):
		return newText(n.Value), nil
	case yamldoc.IsAsInJSON(n):
		return n, nil
	}
	data, err := yamldoc.Marshal(n)
	if err != nil {
		return nil, err
	}
	return fromJSON(data)
}

func applyOperations(o *object, operations []operation) (*object, error) {
	root, err := throughJSON(o.root)
	if err != nil {
		return nil, err
	}
	// Kustomize's own annotations give such an object a map to add to.
	annotated := len(o.previous) > 0 || o.generated || o.fromChart
	if annotated && isAbsent(get(root, "metadata", "annotations")) {
		root = withMetadata(root, "annotations", newMap())
	}
	for _, op := range operations {
		if root, err = op.run(root); err != nil {
			return nil, err
		}
	}
	out, err := o.withRoot(root)
	if err != nil {
		return nil, err
	}
	out.root = withMetadata(root, "annotations", textMap(get(root, "metadata", "annotations"), nil))
	out.reprinted = true
	out.links = nil
	return out, nil
}

var errNoField = errors.New("an operation's path leads nowhere")

// maxCopyBytes bounds a copy, as each can double an object.
const maxCopyBytes = 16 << 10

// run returns an object's content with the operation done.
func (op operation) run(root *yaml.Node) (*yaml.Node, error) {
	switch op.kind {
	case "test":
		found := yamldoc.Get(root, op.path...)
		if isAbsent(found) || !fits(found, maxCopyBytes) || !bytes.Equal(yamldoc.NodeJSON(found), op.written) {
			return nil, errors.New("a test may fail")
		}
		return root, nil
	case "move", "copy":
		found := yamldoc.Get(root, op.from...)
		if isAbsent(found) || !fits(found, maxCopyBytes) {
			return nil, errors.New("an operation moves or copies nothing, or much")
		}
		if op.kind == "move" {
			var err error
			if root, err = (operation{kind: "remove"}).apply(root, op.from); err != nil {
				return nil, err
			}
		}
		return operation{kind: "add", value: found}.apply(root, op.path)
	}
	return op.apply(root, op.path)
}

// apply does an add, a replace or a remove: it returns n with that done at a path
// beneath it.
func (op operation) apply(n *yaml.Node, path []string) (*yaml.Node, error) {
	if n.Kind == yaml.SequenceNode {
		return op.applyToList(n, path)
	}
	if n.Kind != yaml.MappingNode {
		return nil, errNoField
	}
	child := get(n, path[0])
	last := len(path) == 1
	switch {
	case last && op.kind != "remove":
		// This version of the library lets replace add a key.
		return with(n, path[0], op.value), nil
	case child == nil:
		return nil, errNoField
	case last:
		return with(n, path[0], nil), nil
	}
	child, err := op.apply(child, path[1:])
	if err != nil {
		return nil, err
	}
	return with(n, path[0], child), nil
}

func (op operation) applyToList(n *yaml.Node, path []string) (*yaml.Node, error) {
	last := len(path) == 1
	adds := last && op.kind == "add"
	i, err := strconv.Atoi(path[0])
	if adds && path[0] == "-" {
		i = len(n.Content)
	} else if err != nil {
		return nil, errNoField
	}
	limit := len(n.Content)
	if adds {
		limit++
	}
	if i < 0 || i >= limit {
		return nil, errNoField
	}
	out := shallow(n)
	switch {
	case adds:
		out.Content = slices.Insert(out.Content, i, op.value)
	case last && op.kind == "remove":
		out.Content = slices.Delete(out.Content, i, i+1)
	case last:
		out.Content[i] = op.value
	default:
		if out.Content[i], err = op.apply(n.Content[i], path[1:]); err != nil {
			return nil, err
		}
	}
	return out, nil
}

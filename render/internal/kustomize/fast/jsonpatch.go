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

// An operation is one add, replace or remove of a JSON patch. Kustomize prints
// and parses the whole object twice to apply one; here it edits the nodes.
type operation struct {
	kind  string
	path  []string
	value *yaml.Node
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
	pointer, err := op.Path()
	if err != nil || !strings.HasPrefix(pointer, "/") {
		return operation{}, errors.New("an operation has no path to a field")
	}
	out := operation{kind: op.Kind()}
	for part := range strings.SplitSeq(pointer[1:], "/") {
		if part == "" || part == "<<" {
			return out, errors.New("an operation's path has an unusual key")
		}
		out.path = append(out.path, unescapePointer.Replace(part))
	}
	raw, hasValue := op["value"]
	switch {
	case out.kind == "remove":
	case out.kind != "add" && out.kind != "replace", !hasValue:
		err = errors.New("an operation is no plain add, replace or remove")
	case raw == nil:
		out.value, err = fromJSON([]byte("null"))
	default:
		out.value, err = fromJSON(*raw)
	}
	return out, err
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
		if root, err = op.apply(root, op.path); err != nil {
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

// apply returns n with the operation done at a path beneath it.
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

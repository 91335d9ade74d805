package fast

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/provider"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/origin"
)

// library holds Kustomize's own readers and generators, which keep no state.
var library = provider.NewDefaultDepProvider()

// resourcesIn returns the objects of a file that is listed under resources.
func (b *Builder) resourcesIn(f *tree.File) ([]*object, error) {
	return b.resources.get(f, func() ([]*object, error) {
		data, err := f.Read()
		if err != nil {
			return nil, err
		}
		docs, err := documents(data, b.files.Parse(f))
		if err != nil {
			return nil, err
		}
		objects := make([]*object, len(docs))
		for i, doc := range docs {
			if objects[i], err = newObject(doc); err != nil {
				return nil, err
			}
		}
		return objects, nil
	})
}

// documents returns what Kustomize reads from a file: no empty documents, no
// aliases, and the items of a List in its place.
func documents(data []byte, parsed *origin.ParsedFile) ([]*yaml.Node, error) {
	if parsed.Err != nil {
		return nil, parsed.Err
	}
	if !parsed.Separable {
		return nil, errors.New("a file has unusual document separators")
	}
	// Aliases may add as many nodes as the file has bytes, which bounds memory.
	s := survey{aliasBudget: len(data)}
	for _, doc := range parsed.Docs {
		if err := s.visit(doc, false); err != nil {
			return nil, err
		}
	}
	isList := func(doc *yaml.Node) bool { return strings.HasSuffix(yamldoc.Scalar(doc, "kind"), "List") }
	if s.merges || slices.ContainsFunc(parsed.Docs, isList) {
		return readWithKustomize(data)
	}
	var docs []*yaml.Node
	for _, doc := range parsed.Docs {
		if kyaml.IsYNodeNilOrEmpty(doc) {
			continue
		}
		if s.aliases {
			doc, _ = withoutAliases(doc)
		}
		docs = append(docs, doc)
	}
	return docs, nil
}

func readWithKustomize(data []byte) ([]*yaml.Node, error) {
	nodes, err := library.GetResourceFactory().RNodesFromBytes(data)
	if err != nil {
		return nil, err
	}
	docs := make([]*yaml.Node, len(nodes))
	for i, n := range nodes {
		docs[i] = n.YNode()
		// kyaml leaves a merge key in place if it comes with another merge.
		var s survey
		if err := s.visit(docs[i], false); err != nil || s.merges {
			return nil, errors.Join(err, errors.New("a merge key is left"))
		}
	}
	return docs, nil
}

// withoutAliases puts each anchor's node in the place of its aliases. It never
// fails; the error is for mapChildren.
func withoutAliases(n *yaml.Node) (*yaml.Node, error) {
	return mapChildren(yamldoc.Deref(n), withoutAliases)
}

// A survey checks that documents are regular, and notes what they use.
type survey struct {
	aliases, merges bool
	aliasBudget     int
}

func (s *survey) visit(n *yaml.Node, inAlias bool) error {
	if inAlias {
		s.aliasBudget--
	}
	switch {
	case s.aliasBudget < 0:
		return errors.New("aliases add too much")
	case n.Style&yaml.TaggedStyle != 0:
		return errors.New("a node has a tag")
	case n.Kind == yaml.AliasNode:
		s.aliases = true
		return s.visit(n.Alias, true)
	case n.Kind != yaml.ScalarNode && hasSchemaComment(n):
		return errSchemaComment
	case n.Kind == yaml.MappingNode:
		if err := s.checkKeys(n); err != nil {
			return err
		}
	}
	for _, child := range n.Content {
		if err := s.visit(child, inAlias); err != nil {
			return err
		}
	}
	return nil
}

func (s *survey) checkKeys(n *yaml.Node) error {
	keys := make([]string, 0, 16)
	for i := 0; i < len(n.Content); i += 2 {
		key := n.Content[i]
		switch {
		case key.Tag == kyaml.MergeTag:
			s.merges = true
		case !yamldoc.IsText(key) || key.Value == "":
			return errors.New("a key is no string")
		case n.Content[i+1].Kind != yaml.ScalarNode && hasSchemaComment(key):
			return errSchemaComment
		}
		keys = append(keys, key.Value)
	}
	slices.Sort(keys)
	if len(slices.Compact(keys)) < len(keys) {
		return errors.New("a key is repeated")
	}
	return nil
}

var errSchemaComment = errors.New("a comment on a map or list is JSON")

// hasSchemaComment reports whether kyaml would take a comment for the node's
// OpenAPI schema, which decides how lists are merged.
func hasSchemaComment(n *yaml.Node) bool {
	for _, comment := range []string{n.LineComment, n.HeadComment} {
		if strings.Contains(comment, "{") && json.Valid([]byte(strings.TrimLeft(comment, "#"))) {
			return true
		}
	}
	return false
}

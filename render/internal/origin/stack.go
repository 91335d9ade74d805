package origin

import (
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/yamldoc"
)

// A Layer is something that may have written fields of an object, such as a
// patch. Given a field and the rendered object, it returns where it would hold
// that field, or the zero Doc.
type Layer func(field model.Path, rendered *yaml.Node) Doc

// Stack returns the origin of an object that layers, strongest first, made out
// of a base. Renderers do not say which layer wrote what, so a value is
// credited to the strongest that holds it. A missing key belongs in the base.
func Stack(rendered []byte, trace func() (base model.Origin, layers []Layer)) model.Origin {
	return &stack{rendered: rendered, trace: trace}
}

type stack struct {
	rendered []byte
	trace    func() (model.Origin, []Layer)

	once   sync.Once
	root   *yaml.Node
	base   model.Origin
	layers []Layer
}

func (s *stack) Locate(field model.Path) model.Site {
	s.once.Do(func() {
		s.root = lazyNode(s.rendered)()
		s.base, s.layers = s.trace()
	})
	want, depth := deepest(s.root, field)
	present := depth == len(field)
	if present && want != nil && want.Kind == yaml.ScalarNode && !field.HasPrefix("metadata", "name") && depth > 1 {
		if site, ok := s.fromLayers(field, depth, want); ok {
			return site
		}
	}
	site := s.base.Locate(field)
	if depth > 1 && (site.File == "" || !s.inBase(field[:depth], site) && !isMetadata(field[:depth])) {
		if layered, ok := s.fromLayers(field, depth, want); ok {
			return layered
		}
	}
	return site
}

// inBase reports whether the base holds a block, judging by whether the block
// and its parent are found in different places.
func (s *stack) inBase(block model.Path, site model.Site) bool {
	return s.base.Locate(block[:len(block)-1]).Key != site.Key
}

// isMetadata reports whether a block is one that a patch adds keys to, so that
// the base can take more.
func isMetadata(block model.Path) bool {
	last := block[len(block)-1]
	return last == "metadata" || last == "labels" || last == "annotations"
}

// fromLayers finds the strongest layer that holds the first depth elements of
// field with the value want.
func (s *stack) fromLayers(field model.Path, depth int, want *yaml.Node) (model.Site, bool) {
	for _, layer := range s.layers {
		doc := layer(field[:depth], s.root)
		got := doc.Node()
		if got == nil || got.Kind == yaml.ScalarNode && want.Kind == yaml.ScalarNode && !SameText(got, want) {
			continue
		}
		if site := doc.At(field[depth:]...).Locate(); site.File != "" {
			return site, true
		}
	}
	return model.Site{}, false
}

// SameText reports whether a written scalar can have become a rendered one.
func SameText(written, rendered *yaml.Node) bool {
	if written.Value == rendered.Value || IsTemplated(written.Value) {
		return true
	}
	// 1.0 becomes 1, 0123 becomes 83 and a date gains a time.
	return written.Tag != "!!str" && (rendered.Tag != "!!str" || strings.HasPrefix(rendered.Value, written.Value))
}

// deepest returns the last node on the way to field, and how far along it is.
func deepest(n *yaml.Node, field model.Path) (*yaml.Node, int) {
	for depth, name := range field {
		_, child := yamldoc.Child(expand(n), name)
		if child == nil {
			return n, depth
		}
		n = child
	}
	return n, len(field)
}

// Merged returns the layer of a document that has the object's own shape.
func Merged(doc Doc) Layer {
	return func(field model.Path, rendered *yaml.Node) Doc {
		return doc.At(align(rendered, doc.Content(), field)...)
	}
}

// Aligned returns the origin of an object that was made from doc, whose lists
// may have gained items or changed order on the way.
func Aligned(doc Doc, rendered []byte) model.Origin {
	root := lazyNode(rendered)
	return Func(func(field model.Path) model.Site { return Merged(doc)(field, root()).Locate() })
}

// align translates the list indices in a path from the rendered object to a
// source, matching items by their name or their text.
func align(rendered, source *yaml.Node, field model.Path) model.Path {
	path := field.Join()
	for i, name := range field {
		source = expand(source)
		_, rendered = yamldoc.Child(expand(rendered), name)
		if id := identity(rendered); id != "" && source != nil && source.Kind == yaml.SequenceNode {
			if _, same := yamldoc.Child(source, name); identity(same) != id && !IsTemplated(identity(same)) {
				path[i] = model.Index(indexOf(source, id))
			}
		}
		_, source = yamldoc.Child(source, path[i])
	}
	return path
}

// indexOf returns the index of the item with an identity, or one past the end.
func indexOf(list *yaml.Node, id string) int {
	for i, item := range list.Content {
		// A generated name has a hash appended.
		if other := identity(item); other == id || other != "" && strings.HasPrefix(id, other+"-") && len(id) == len(other)+11 {
			return i
		}
	}
	return len(list.Content)
}

func identity(item *yaml.Node) string {
	if name := yamldoc.Scalar(item, "name"); name != "" {
		return name
	}
	return yamldoc.Scalar(item)
}

// Patch returns the layer of a strategic merge patch or of a JSON patch.
func Patch(doc Doc) Layer {
	content := doc.Content()
	if content == nil || content.Kind != yaml.SequenceNode {
		return Merged(doc)
	}
	unescape := strings.NewReplacer("~1", "/", "~0", "~")
	return func(field model.Path, rendered *yaml.Node) Doc {
		for i := len(content.Content) - 1; i >= 0; i-- {
			pointer := strings.Split(strings.TrimPrefix(yamldoc.Scalar(content.Content[i], "path"), "/"), "/")
			matches := len(pointer) <= len(field)
			for j := 0; matches && j < len(pointer); j++ {
				matches = pointer[j] == "-" || unescape.Replace(pointer[j]) == field[j]
			}
			if !matches {
				continue
			}
			value := doc.At(model.Index(i), "value").At(field[len(pointer):]...)
			got, want := value.Node(), yamldoc.Get(rendered, field...)
			if got != nil && (want == nil || SameText(got, want)) {
				return value
			}
		}
		return Doc{}
	}
}

// Section returns the layer of a map that is added to every labels or
// annotations block, or with ownOnly to the object's own alone.
func Section(section model.Section, doc Doc, ownOnly bool) Layer {
	return func(field model.Path, _ *yaml.Node) Doc {
		n := len(field)
		if n < 3 || ownOnly && n > 3 {
			return Doc{}
		}
		if block := field[n-2]; block == string(section) || section == model.Labels && (block == "matchLabels" || block == "selector") {
			return doc.At(field[n-1])
		}
		return Doc{}
	}
}

// Field returns the layer of a value that is written to one field, and beneath it.
func Field(doc Doc, target ...string) Layer {
	return func(field model.Path, _ *yaml.Node) Doc {
		if !field.HasPrefix(target...) {
			return Doc{}
		}
		return doc.At(field[len(target):]...)
	}
}

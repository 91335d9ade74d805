package origin

import (
	"slices"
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
// credited to the strongest that holds it. A missing key belongs in the base,
// unless a layer would erase it there.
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
	// Every patch repeats the kind and the name, and writes neither.
	identifies := depth <= 1 || field.HasPrefix("metadata", "name")
	if depth < len(field) {
		if site, ok := s.erased(field, depth); ok {
			return site
		}
	} else if want != nil && want.Kind == yaml.ScalarNode && !identifies {
		if site, ok := s.fromLayers(field, depth, want); ok {
			return site
		}
	}
	site := s.base.Locate(field)
	if depth > 1 && (site.File == "" || !s.inBase(field[:depth], site)) {
		if layered, ok := s.fromLayers(field, depth, want); ok {
			return layered
		}
	}
	return site
}

// erased finds the strongest layer that removes a field, of which the first
// depth elements are left, or that replaces a block around it.
func (s *stack) erased(field model.Path, depth int) (model.Site, bool) {
	for _, layer := range s.layers {
		doc := layer(field[:depth+1], s.root)
		n := doc.Node()
		setsNull := n != nil && n.Tag == "!!null"
		if doc.erases || setsNull {
			if site := doc.At(field[depth+1:]...).Locate(); site.File != "" {
				return site, true
			}
		}
	}
	return model.Site{}, false
}

// inBase reports whether the base holds a block, judging by whether the block
// and its parent are found in different places. Patches add to labels and
// annotations, so for those it is enough to hold what they stand in.
func (s *stack) inBase(block model.Path, site model.Site) bool {
	if last := model.Section(block[len(block)-1]); last == model.Labels || last == model.Annotations {
		block = block[:len(block)-1]
	}
	return block[len(block)-1] == "metadata" || s.base.Locate(block[:len(block)-1]).Key != site.Key
}

// fromLayers finds the strongest layer that holds the first depth elements of
// field with the value want.
func (s *stack) fromLayers(field model.Path, depth int, want *yaml.Node) (model.Site, bool) {
	for _, layer := range s.layers {
		doc := layer(field[:depth], s.root)
		got := doc.Node()
		if got == nil {
			continue
		}
		if got.Kind == yaml.ScalarNode && want.Kind == yaml.ScalarNode && !SameText(got, want) {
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
		const hashLength = 10 // A generated name has a hash appended.
		other := identity(item)
		hash, extends := strings.CutPrefix(id, other+"-")
		isGenerated := other != "" && extends && len(hash) == hashLength
		if other == id || isGenerated {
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
		merged := Merged(doc)
		return func(field model.Path, rendered *yaml.Node) Doc {
			// The namespace in such a patch picks its target, and moves nothing.
			if field.HasPrefix("metadata", "namespace") {
				return Doc{}
			}
			return merged(field, rendered)
		}
	}
	operations := doc.Items()
	return func(field model.Path, rendered *yaml.Node) Doc {
		want := yamldoc.Get(rendered, field...)
		for i, operation := range slices.Backward(content.Content) {
			pointer, ok := pointerTo(yamldoc.Scalar(operation, "path"), field)
			if !ok {
				continue
			}
			value := operations[i].At("value").At(field[len(pointer):]...)
			got := value.Node()
			op := yamldoc.Scalar(operation, "op")
			switch {
			case op == "test":
			case got != nil && (want == nil || SameText(got, want)):
				return value
			case want != nil || slices.ContainsFunc(pointer, isIndex):
				// Items move, so the operation may be about another one.
			case op == "remove":
				return Doc{erases: true, locate: Everything(operations[i].At("path")).Locate}
			case op == "add" || op == "replace":
				value.erases = true
				return value
			}
		}
		return Doc{}
	}
}

var unescapePointer = strings.NewReplacer("~1", "/", "~0", "~")

// pointerTo splits a JSON pointer, if it leads to a field or to a block around it.
func pointerTo(text string, field model.Path) ([]string, bool) {
	pointer := strings.Split(strings.TrimPrefix(text, "/"), "/")
	return pointer, len(pointer) <= len(field) && slices.EqualFunc(pointer, field[:len(pointer)], func(step, name string) bool {
		return step == "-" || unescapePointer.Replace(step) == name
	})
}

func isIndex(step string) bool { return strings.Trim(step, "-0123456789") == "" }

// Section returns the layer of a map that is added to every labels or
// annotations block, or with ownOnly to the object's own alone.
func Section(section model.Section, doc Doc, ownOnly bool) Layer {
	return func(field model.Path, _ *yaml.Node) Doc {
		n := len(field)
		if n < 3 || (ownOnly && n > 3) {
			return Doc{}
		}
		block := field[n-2]
		isSelector := section == model.Labels && (block == "matchLabels" || block == "selector")
		if block == string(section) || isSelector {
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

// Package origin traces rendered fields back to the lines that wrote them. All
// of it is lazy: nothing is parsed until a finding asks for a line.
package origin

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/yamldoc"
)

// A Doc is a part of a YAML document whose fields can be traced: a file's, or
// a rendered object's. The zero Doc holds nothing.
type Doc struct {
	root   func() *yaml.Node
	locate func(model.Path) model.Site
	path   model.Path
	// erases is true of a part of a patch that does away with what it patches.
	erases bool
}

// Of returns the Doc of a rendered object.
func Of(o *model.Object) Doc {
	return Doc{root: lazyNode(o.JSON), locate: func(p model.Path) model.Site { return o.At(p...).Locate() }}
}

// Untraced returns a Doc of JSON data that has no lines.
func Untraced(data []byte) Doc { return Doc{root: lazyNode(data)} }

func lazyNode(data []byte) func() *yaml.Node {
	if len(data) == 0 {
		return func() *yaml.Node { return nil }
	}
	return sync.OnceValue(func() *yaml.Node {
		return decodedJSON.get(jsonText{&data[0], len(data)}, func() *yaml.Node {
			var value any
			if model.DecodeUntypedJSON(data, &value) != nil {
				return nil
			}
			return nodeOf(value)
		})
	})
}

func nodeOf(value any) *yaml.Node {
	switch value := value.(type) {
	case map[string]any:
		n := &yaml.Node{Kind: yaml.MappingNode, Content: make([]*yaml.Node, 0, 2*len(value))}
		for _, key := range sortedKeys(value) {
			n.Content = append(n.Content, nodeOf(key), nodeOf(value[key]))
		}
		return n
	case []any:
		n := &yaml.Node{Kind: yaml.SequenceNode}
		for _, item := range value {
			n.Content = append(n.Content, nodeOf(item))
		}
		return n
	case string:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	}
	text, _ := json.Marshal(value) // A number or a boolean.
	return &yaml.Node{Kind: yaml.ScalarNode, Value: string(text)}
}

// At descends into the Doc.
func (d Doc) At(path ...string) Doc {
	d.path = d.path.Join(path...)
	return d
}

// Locate implements model.Place.
func (d Doc) Locate() model.Site {
	if d.locate == nil {
		return model.Site{}
	}
	return d.locate(d.path)
}

// Origin returns the origin of an object that is the Doc, unchanged.
func (d Doc) Origin() model.Origin {
	return Func(func(field model.Path) model.Site { return d.At(field...).Locate() })
}

// Node returns what the Doc holds, or nil. Its position is meaningless.
func (d Doc) Node() *yaml.Node {
	if d.root == nil {
		return nil
	}
	return descend(d.root(), d.path)
}

// descend follows a path, also into strings that hold YAML.
func descend(n *yaml.Node, path []string) *yaml.Node {
	for _, name := range path {
		_, n = yamldoc.Child(expand(n), name)
	}
	return n
}

// Content is Node with a string that holds YAML parsed.
func (d Doc) Content() *yaml.Node { return expand(d.Node()) }

// Text returns the scalar at path, or "".
func (d Doc) Text(path ...string) string { return yamldoc.Scalar(descend(d.Node(), path)) }

// Items returns a Doc for each item of a list.
func (d Doc) Items() []Doc {
	items := make([]Doc, len(yamldoc.Items(d.Content())))
	for i := range items {
		items[i] = d.At(model.Index(i))
	}
	return items
}

// Keys returns the keys of a map.
func (d Doc) Keys() []string {
	var keys []string
	if n := d.Content(); n != nil && n.Kind == yaml.MappingNode {
		for i := 0; i < len(n.Content); i += 2 {
			keys = append(keys, n.Content[i].Value)
		}
	}
	return keys
}

// Search returns the first scalar in the Doc that match accepts.
func (d Doc) Search(match func(text string) bool) (Doc, bool) {
	return d.search(d.Node(), func(_ string, n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && match(n.Value) })
}

// SearchKey returns the first value in the Doc that stands under a key.
func (d Doc) SearchKey(key string) (Doc, bool) {
	return d.search(d.Node(), func(name string, _ *yaml.Node) bool { return name == key })
}

func (d Doc) search(n *yaml.Node, match func(name string, n *yaml.Node) bool) (Doc, bool) {
	if n == nil {
		return Doc{}, false
	}
	for i, child := range n.Content {
		name := model.Index(i)
		if n.Kind == yaml.MappingNode {
			if i%2 == 0 {
				continue
			}
			name = n.Content[i-1].Value
		}
		if match(name, child) {
			return d.At(name), true
		}
		if len(child.Content) == 0 {
			continue
		}
		if found, ok := d.At(name).search(child, match); ok {
			return found, true
		}
	}
	return Doc{}, false
}

// Line returns the place of a line of a string that is written as a block, or
// that is a whole file. Of any other it returns the string's own place.
func (d Doc) Line(line int) model.Place {
	return Lazy(func() model.Site {
		site := Inexact(d.Locate())
		switch {
		case site.File == "" || !strings.Contains(d.Text(), "\n"):
			return site
		case site.Position == site.Key:
			line += site.Line
		case site.Key.Line > 0 || site.Line > 1:
			return site
		}
		return model.Site{Position: model.Position{File: site.File, Line: line, Base: site.Base}}
	})
}

// FaultIn returns the place of an error in parsing the string that a Doc holds.
func FaultIn(d Doc, err error) model.Place {
	if fault, ok := errors.AsType[*yamldoc.Error](err); ok {
		return d.Line(fault.Line)
	}
	return d
}

// expand parses a string that holds a YAML map or list, such as an inline patch.
func expand(n *yaml.Node) *yaml.Node {
	if n == nil || n.Kind != yaml.ScalarNode || !strings.Contains(n.Value, ":") {
		return n
	}
	inner := parsedStrings.get(n.Value, func() *yaml.Node {
		docs, _ := yamldoc.Parse([]byte(n.Value))
		if len(docs) == 0 || docs[0].Kind == yaml.ScalarNode {
			return nil
		}
		return docs[0]
	})
	return cmp.Or(inner, n)
}

// A Func is a model.Origin.
type Func func(field model.Path) model.Site

// Locate implements model.Origin.
func (f Func) Locate(field model.Path) model.Site { return f(field) }

// Everything returns an origin that answers every field with one place.
func Everything(at model.Place) model.Origin {
	return Func(func(model.Path) model.Site { return Inexact(at.Locate()) })
}

// Inexact marks a site as the place to look, though not a field to write.
func Inexact(site model.Site) model.Site {
	site.Field = nil
	return site
}

// A Lazy is a model.Place that is worked out when it is asked for.
type Lazy func() model.Site

// Locate implements model.Place.
func (l Lazy) Locate() model.Site { return l() }

// First returns the first of the places that lies in the repository.
func First(places ...model.Place) model.Place {
	return Lazy(func() model.Site {
		for i, place := range places {
			if place == nil {
				continue
			}
			site := place.Locate()
			if site.File == "" {
				continue
			}
			if i > 0 {
				return Inexact(site)
			}
			return site
		}
		return model.Site{}
	})
}

func sortedKeys(m map[string]any) []string { return slices.Sorted(maps.Keys(m)) }

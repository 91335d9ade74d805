package helm

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/origin"
)

// inWholeValue finds a field of an object that the values spell out whole, as
// under extraObjects, and that the template only prints.
func (s *search) inWholeValue(id model.ID) model.Site {
	if s.spellsKind() {
		return model.Site{}
	}
	all := s.valuesAlong(s.prefix)
	object := wholeValue(all, id)
	if object == nil {
		return model.Site{}
	}
	path := object.Join(s.field...)
	value, depth := descend(all.merged, path)
	if s.want != nil && depth < len(path) {
		return model.Site{} // The template adds the field.
	}
	site := all.Locate(path)
	_, isText := value.(string)
	isScalar := s.want != nil && s.want.Kind == yaml.ScalarNode
	if isScalar && isText && !s.isPrintedAsIs(value) {
		return origin.Inexact(site)
	}
	return site
}

// spellsKind reports whether the template has the key "kind" of the object.
func (s *search) spellsKind() bool {
	if s.document == nil {
		return false
	}
	_, depth := s.document.Find(model.Path{"kind"})
	return depth > 0
}

// wholeValue returns the path of the value that has an object's kind and name or,
// with none, its kind and a name that is a template. It returns nil unless there is exactly one.
func wholeValue(all *Values, id model.ID) model.Path {
	var named, templated []model.Path
	for path, leaf := range leaves(all.merged) {
		if len(path) < 2 || lastOf(path) != "kind" || leaf != id.Kind {
			continue
		}
		object := path[:len(path)-1]
		value, _ := descend(all.merged, object.Join("metadata", "name"))
		name, _ := value.(string)
		if name == id.Name {
			named = append(named, object)
		} else if strings.Contains(name, "{{") {
			templated = append(templated, object)
		}
	}
	if named == nil {
		named = templated
	}
	if len(named) != 1 {
		return nil
	}
	return named[0]
}

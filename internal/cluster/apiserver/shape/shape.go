// Package shape checks a decoded object against a schema: its keys, their
// types, and the fields and values that the schema lists. It takes out what is
// wrong or unknown, so that the checks of values can read the rest.
package shape

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/synclint/synclint/internal/cluster/apiserver/fault"
	"github.com/synclint/synclint/internal/model"
)

// A Result says what the check left for others to do.
type Result struct {
	// Removed lists the values that were taken out, as unknown or mistyped.
	// LostCollection is true if one of them stood for a list or a mapping.
	Removed        []model.Path
	LostCollection bool
	// Unknown lists the strings that stay although their text is unknown.
	Unknown []model.Path

	// These are true if the object has a field with a constraint that it may
	// not meet, with a CEL rule, with a CEL rule that blames
	// another field, or that is a keyed list or a set.
	Constraints, Rules, RedirectedRules, KeyedLists bool
}

// Check compares an object with its schema, and records faults at root. If
// status is a subresource, only a server-side apply reads it.
func Check(root *fault.Field, object map[string]any, s *schema.Structural, statusIsSubresource bool) Result {
	var w walker
	status, hasStatus := object["status"]
	statusSchema, declared := s.Properties["status"]
	if statusIsSubresource {
		delete(object, "status")
	}
	w.note(object, s)
	w.mapping(root, object, &level{schema: s, resource: true})
	if statusIsSubresource && hasStatus && declared {
		checkStatus(root, status, &statusSchema)
	}
	return w.Result
}

func checkStatus(root *fault.Field, status any, s *schema.Structural) {
	var w walker
	scratch := fault.Root()
	w.value(scratch.In("status"), status, &level{schema: s})
	for _, f := range scratch.Faults() {
		mistyped := f.Kind == fault.WrongType || f.Kind == fault.UnknownField
		if mistyped && f.ServerSide == fault.Refused {
			f.ClientSide = fault.Accepted
			root.In(f.Path...).Add(f)
		}
	}
}

type walker struct {
	Result
}

// A level is the schema of the value under check, and of those around it.
type level struct {
	schema *schema.Structural
	parent *level
	// at is set for a mapping.
	at *fault.Field
	// resource is true of a whole object, which has a kind and metadata.
	resource bool
}

// value reports whether a value can stay in the object.
func (w *walker) value(at *fault.Field, value any, l *level) bool {
	s := l.schema
	w.note(value, s)
	if value == nil {
		checkNull(at, l)
		return true
	}
	if text, ok := value.(string); ok && model.IsUnknown(text) {
		return w.unknown(at, text, s)
	}
	if mistyped, ok := checkType(value, s); !ok {
		at.Add(mistyped)
		w.remove(at, s)
		return false
	}
	switch value := value.(type) {
	case map[string]any:
		l.resource = s.XEmbeddedResource
		w.mapping(at, value, l)
	case []any:
		w.list(at, value, l)
	case string:
		w.checkEnum(at, value, s)
	}
	return true
}

func (w *walker) unknown(at *fault.Field, text string, s *schema.Structural) bool {
	if s.Type == "string" || isUntyped(s) {
		w.Unknown = append(w.Unknown, at.Path())
		return true
	}
	if s.Type == bytesType && strings.HasPrefix(text, "ENC[") {
		at.Add(fault.Fault{Kind: fault.Ciphertext, Detail: "is SOPS ciphertext, not base64"})
	}
	w.remove(at, s)
	return false
}

func (w *walker) remove(at *fault.Field, s *schema.Structural) {
	w.Removed = append(w.Removed, at.Path())
	if s.Type == "object" || s.Type == "array" {
		w.LostCollection = true
	}
}

func (w *walker) list(at *fault.Field, items []any, l *level) {
	if l.schema.Items == nil {
		return
	}
	for i, item := range items {
		if !w.value(at.Item(i), item, &level{schema: l.schema.Items, parent: l}) {
			items[i] = nil
		}
	}
}

func (w *walker) mapping(at *fault.Field, fields map[string]any, l *level) {
	s := l.schema
	l.at = at
	if s.ValueValidation != nil {
		for _, name := range s.ValueValidation.Required {
			value, present := fields[name]
			property := s.Properties[name]
			given := present && (value != nil || property.Nullable)
			at.Require(name, given || property.Default.Object != nil)
		}
	}
	for name, value := range fields {
		child := l.child(name)
		switch {
		case child != nil:
			if !w.value(at.In(name), value, &level{schema: child, parent: l}) {
				delete(fields, name)
			}
		case l.keepsUnknown():
		case model.IsUnknown(name):
			w.LostCollection = true
			w.Removed = append(w.Removed, at.Path())
		default:
			at.In(name).Add(unknownField(name, fields, l))
		}
	}
	if l.resource {
		// A schema may restrict the name, which ObjectMeta's does not show.
		name := s.Properties["metadata"].Properties["name"]
		w.Rules = w.Rules || len(name.XValidations) > 0
		w.Constraints = w.Constraints || name.ValueValidation != nil
	}
}

// child returns the schema of a key, or nil if the mapping declares none.
func (l *level) child(name string) *schema.Structural {
	if l.resource {
		switch name {
		case "metadata":
			return objectMeta()
		case "apiVersion", "kind":
			return new(scalar("string"))
		}
	}
	if property, ok := l.schema.Properties[name]; ok {
		return &property
	}
	if l.schema.AdditionalProperties != nil {
		return l.schema.AdditionalProperties.Structural
	}
	return nil
}

// keepsUnknown reports whether a mapping stores keys that it does not declare.
// A list that preserves unknown fields does so for its items.
func (l *level) keepsUnknown() bool {
	if l.schema.XPreserveUnknownFields || l.schema.AdditionalProperties != nil {
		return true
	}
	return l.parent != nil && l.parent.schema.Type == "array" && l.parent.keepsUnknown()
}

// toleratesUnknown reports whether a server-side apply lets an undeclared key
// through to be pruned: in a mapping that declares none, or beneath one that
// preserves them (kube-openapi, pkg/schemaconv/openapi.go).
func (l *level) toleratesUnknown() bool {
	if len(l.schema.Properties) == 0 {
		return true
	}
	for ; l != nil; l = l.parent {
		if l.schema.XPreserveUnknownFields {
			return true
		}
	}
	return false
}

func unknownField(name string, siblings map[string]any, l *level) fault.Fault {
	f := fault.Fault{Kind: fault.UnknownField, ClientSide: fault.Dropped}
	if l.toleratesUnknown() {
		f.ServerSide = fault.Dropped
	}
	var unused []string
	for candidate := range l.schema.Properties {
		if _, used := siblings[candidate]; !used {
			unused = append(unused, candidate)
		}
	}
	f.Meant = fault.Nearest(name, unused)
	if f.Meant == nil {
		f.BelongsIn = l.home(name)
	}
	return f
}

// home finds the mapping that a key was probably meant for: the only one a
// level deeper that has it, or else the nearest one above, or else one above
// under the same name, as a pod's securityContext is to a container's.
func (l *level) home(name string) model.Path {
	var below []string
	for _, key := range slices.Sorted(maps.Keys(l.schema.Properties)) {
		if _, ok := l.schema.Properties[key].Properties[name]; ok && key != "status" {
			below = append(below, key)
		}
	}
	if len(below) == 1 {
		return l.at.In(below[0]).Path()
	}
	for above := l.parent; above != nil; above = above.parent {
		if _, ok := above.schema.Properties[name]; ok && !above.resource {
			return above.at.Path()
		}
		if _, ok := above.schema.Properties[l.at.Name()].Properties[name]; ok {
			return above.at.In(l.at.Name()).Path()
		}
	}
	return nil
}

func isUntyped(s *schema.Structural) bool { return s.Type == "" && !s.XIntOrString }

func checkNull(at *fault.Field, l *level) {
	s := l.schema
	if s.Nullable || s.Default.Object != nil || isUntyped(s) {
		return
	}
	f := fault.Fault{Kind: fault.Null, Detail: fmt.Sprintf("must be %s, not null", wanted(s))}
	// A null item of a list is never pruned.
	if l.parent == nil || l.parent.schema.Type != "array" {
		f.ClientSide = fault.Accepted
	}
	at.Add(f)
}

func (w *walker) checkEnum(at *fault.Field, value string, s *schema.Structural) {
	if s.ValueValidation == nil || len(s.ValueValidation.Enum) == 0 {
		return
	}
	allowed := make([]string, len(s.ValueValidation.Enum))
	for i, choice := range s.ValueValidation.Enum {
		allowed[i] = fmt.Sprint(choice.Object)
	}
	at.OneOf(value, allowed...)
}

package model

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// A Section is one of the two maps in an object's metadata.
type Section string

// The sections, spelt as their fields are.
const (
	Labels      Section = "labels"
	Annotations Section = "annotations"
)

// Sections lists both, in the order that reports use.
var Sections = []Section{Labels, Annotations}

// Noun returns "label" or "annotation".
func (s Section) Noun() string { return strings.TrimSuffix(string(s), "s") }

// Other returns the section that s is not.
func (s Section) Other() Section {
	if s == Labels {
		return Annotations
	}
	return Labels
}

// A ValueType is the JSON type that a label or annotation has after rendering.
type ValueType uint8

// Only String is valid; the others are kept so that they can be reported.
const (
	String ValueType = iota
	Boolean
	Number
	Null
	Collection
)

// A Value is a label's or annotation's value as it will be sent to the API server.
type Value struct {
	Text string // the string, or the JSON text of any other type but null
	Type ValueType
}

// Known reports whether the repository determines the value.
func (v Value) Known() bool { return !IsUnknown(v.Text) }

// UnmarshalJSON accepts a value of any type.
func (v *Value) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"':
		v.Type = String
		if bytes.IndexByte(data, '\\') < 0 {
			v.Text = string(data[1 : len(data)-1])
			return nil
		}
		return json.Unmarshal(data, &v.Text)
	case 'n':
		*v = Value{Type: Null}
	case 't', 'f':
		*v = Value{string(data), Boolean}
	case '{', '[':
		*v = Value{string(data), Collection}
	default:
		*v = Value{string(data), Number}
	}
	return nil
}

// MarshalJSON writes the value with the type that it was read with.
func (v Value) MarshalJSON() ([]byte, error) {
	switch v.Type {
	case String:
		return json.Marshal(v.Text)
	case Null:
		return []byte("null"), nil
	default:
		return []byte(v.Text), nil
	}
}

// Values is a map of labels or annotations. Rendered objects share their maps:
// clone one before changing it.
type Values map[string]Value

// NotAMap is the key under which Values keeps a list or scalar that stood
// where the map belongs.
const NotAMap = ""

// UnmarshalJSON accepts anything, so that one bad field hides no other.
func (vs *Values) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case 'n':
		*vs = nil
		return nil
	case '{':
		return DecodeJSON(data, (*map[string]Value)(vs))
	}
	*vs = Values{NotAMap: {string(data), Collection}}
	return nil
}

// Keys returns the keys in order.
func (vs Values) Keys() []string { return slices.Sorted(maps.Keys(vs)) }

// Strings returns each value's text.
func (vs Values) Strings() map[string]string {
	out := make(map[string]string, len(vs))
	for key, value := range vs {
		out[key] = value.Text
	}
	return out
}

// Meta is a pair of labels and annotations.
type Meta struct {
	Labels      Values `json:"labels,omitempty"`
	Annotations Values `json:"annotations,omitempty"`
}

// Section returns one of the two maps.
func (m Meta) Section(s Section) Values {
	if s == Labels {
		return m.Labels
	}
	return m.Annotations
}

// Overlay returns m with the keys of top added, top winning.
func (m Meta) Overlay(top Meta) Meta {
	return Meta{overlay(m.Labels, top.Labels), overlay(m.Annotations, top.Annotations)}
}

func overlay(bottom, top Values) Values {
	if len(top) == 0 {
		return bottom
	}
	out := make(Values, len(bottom)+len(top))
	maps.Copy(out, bottom)
	maps.Copy(out, top)
	return out
}

package references

import (
	"fmt"
	"strings"

	"github.com/synclint/synclint/internal/model"
)

// A document is an object that the tables read by path. It is decoded on first
// use, so that an object of a kind that no row names costs nothing.
type document struct {
	*model.Object
	root *field
}

func newDocument(o *model.Object) *document { return &document{Object: o} }

// top returns the whole object as a field.
func (d *document) top() field {
	if d.root == nil {
		d.root = &field{at: d.At()}
		_ = d.Decode(&d.root.value) // It is JSON, and any value takes it.
	}
	return *d.root
}

// A field is a value of a document with its place. The value is nil if the
// document lacks the field.
type field struct {
	value any
	at    model.Ref
}

// get descends along a dotted path.
func (f field) get(path string) field {
	for key := range strings.SplitSeq(path, ".") {
		fields, _ := f.value.(map[string]any)
		f = field{fields[key], f.at.At(key)}
	}
	return f
}

// each returns the fields that are set at a dotted path, in which "*" stands for
// every item of a list.
func (f field) each(path string) []field {
	if f.value == nil {
		return nil
	}
	if path == "" {
		return []field{f}
	}
	key, rest, _ := strings.Cut(path, ".")
	if key != "*" {
		return f.get(key).each(rest)
	}
	var found []field
	items, _ := f.value.([]any)
	for i, item := range items {
		found = append(found, field{item, f.at.At(model.Index(i))}.each(rest)...)
	}
	return found
}

// text returns a scalar as it is written, and "" for anything else.
func (f field) text() string {
	switch value := f.value.(type) {
	case string:
		return value
	case bool, int64, float64:
		return fmt.Sprint(value)
	}
	return ""
}

// texts returns the scalars at a path, as each finds them.
func (f field) texts(path string) []string {
	var texts []string
	for _, found := range f.each(path) {
		if text := found.text(); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// mayBeTrue reports whether a flag is set, or has a value that is not known.
func (f field) mayBeTrue() bool { return f.value != nil && f.text() != "false" }

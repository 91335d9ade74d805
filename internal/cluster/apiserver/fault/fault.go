// Package fault describes what the API server finds wrong with an object.
package fault

import (
	"strconv"
	"strings"

	"github.com/synclint/synclint/internal/model"
)

// A Kind is a way for a field to be wrong.
type Kind uint8

// The kinds of fault.
const (
	// Invalid is a value that breaks a rule of its field.
	Invalid Kind = iota
	// NotAllowed is a value that is not among those that its field lists.
	NotAllowed
	// Missing is a field or a list item that the object needs and lacks.
	Missing
	// UnknownField is a key that the schema lacks.
	UnknownField
	// UnknownResource is a key of requests or limits that names no resource.
	UnknownResource
	// WrongType is a value of another JSON type than the schema's.
	WrongType
	// Null is a null in a custom resource, where the schema allows none.
	Null
	// Repeated is a list item with the same key as an earlier one.
	Repeated
	// BrokenRule is a CEL rule of a CustomResourceDefinition that does not hold.
	BrokenRule
	// Ciphertext is SOPS ciphertext in a field that takes base64.
	Ciphertext
	// Unserved is an API version or a kind that the server does not have.
	Unserved
	// TooLarge is an object too large for the annotation of a client-side apply.
	TooLarge
)

// An Outcome is what the API server does about a fault.
type Outcome uint8

// The outcomes.
const (
	Refused  Outcome = iota // the whole object
	Dropped                 // the field, in silence
	Accepted                // with no loss
)

// A Fault is one thing wrong with an object, whichever way it is applied.
type Fault struct {
	Kind Kind
	Path model.Path
	// Value is the text of the scalar at fault, or "". It may be a Secret's.
	Value string
	// Detail follows the field's name in a sentence: "must be at least 1".
	Detail string
	// ClientSide and ServerSide are the outcomes under each way of applying.
	ClientSide, ServerSide Outcome

	// Meant is what was evidently meant: the key for an UnknownField or
	// UnknownResource, and
	// otherwise the value. It is nil unless exactly one answer is near.
	Meant *model.Value
	// BelongsIn is a mapping nearby that has a field like an UnknownField.
	BelongsIn model.Path
	// Required is true of an UnknownField that stands for a required field,
	// which the object therefore lacks.
	Required bool
	// Merges is true of a Repeated item that a client-side update folds into the
	// earlier one, so that only creating the object fails. Identical is true if
	// the two are equal, and nothing is lost by that.
	Merges, Identical bool
	// AcceptedFrom is the first minor release of Kubernetes 1 that accepts the
	// value, or 0 if none does.
	AcceptedFrom int
}

// MeantPath returns the field that a misspelt or misplaced UnknownField stands
// for, or nil.
func (f Fault) MeantPath() model.Path {
	if f.Kind != UnknownField {
		return nil
	}
	last := len(f.Path) - 1
	switch {
	case f.Meant != nil:
		return f.Path[:last].Join(f.Meant.Text)
	case f.BelongsIn != nil:
		return f.BelongsIn.Join(f.Path[last])
	}
	return nil
}

// A Change is an edit of a field that the API server does not allow to change.
type Change struct {
	// Field is the immutable field, and Path the first difference within it.
	Field, Path model.Path
	// From and To are the texts of the two values if they are scalars and
	// safe to show. An absent value is "".
	From, To string
	// Added and Removed are true if only one of the revisions has a value at Path.
	Added, Removed bool
	// Detail follows the field's name in a sentence: "cannot be changed".
	Detail string
	// Leftover is true if the update is refused only because a merge keeps a
	// default beside the new value, and ServerSideOnly if a client-side merge
	// removes that default.
	Leftover, ServerSideOnly bool
	// Unknown is a value for which model.IsUnknown holds, if one keeps the
	// revisions from being compared.
	Unknown string
	// Depends names a fact about the cluster that decides the outcome.
	Depends Dependency
}

// A Dependency is a fact outside two revisions of an object that decides
// whether an update is accepted.
type Dependency uint8

// The dependencies.
const (
	OnNothing      Dependency = iota
	OnExpansion               // whether a claim's class allows it to grow
	OnDefaultClass            // which class a claim took by default
)

// Spell returns a path as the API server writes it: "spec.ports[0].name".
func Spell(path model.Path) string {
	var b strings.Builder
	for i, name := range path {
		switch {
		case IsIndex(name) || strings.ContainsAny(name, "./"):
			b.WriteString("[" + name + "]")
		case i > 0:
			b.WriteString("." + name)
		default:
			b.WriteString(name)
		}
	}
	return b.String()
}

// IsIndex reports whether an element of a path is a list index.
func IsIndex(name string) bool {
	_, err := strconv.ParseUint(name, 10, 32)
	return err == nil
}

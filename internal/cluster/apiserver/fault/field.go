package fault

import (
	"fmt"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/model"
)

// A Field is a place in an object under check. It records faults in a list
// that all the object's fields share, and builds its path only for those.
type Field struct {
	parent *Field
	name   string
	faults *[]Fault
}

// Root returns the field that is a whole object.
func Root() *Field { return &Field{faults: new([]Fault)} }

// Faults returns all that have been recorded for the object.
func (f *Field) Faults() []Fault { return *f.faults }

// In returns a field beneath f.
func (f *Field) In(names ...string) *Field {
	for _, name := range names {
		f = &Field{parent: f, name: name, faults: f.faults}
	}
	return f
}

// Item returns the i-th item of the list f.
func (f *Field) Item(i int) *Field { return f.In(model.Index(i)) }

// Name returns the last element of the field's path.
func (f *Field) Name() string { return f.name }

// Path returns where the field stands in its object.
func (f *Field) Path() model.Path {
	var path model.Path
	for ; f.parent != nil; f = f.parent {
		path = append(path, f.name)
	}
	slices.Reverse(path)
	return path
}

// Add records a fault of the field, unless its value is unknown.
func (f *Field) Add(found Fault) {
	if model.IsUnknown(found.Value) {
		return
	}
	found.Path = f.Path()
	*f.faults = append(*f.faults, found)
}

// Invalid records a value that breaks a rule.
func (f *Field) Invalid(value any, detail string) {
	f.Add(Fault{Kind: Invalid, Value: fmt.Sprint(value), Detail: detail})
}

// Forbid records a fault of the field that concerns no single value, if the
// condition holds.
func (f *Field) Forbid(condition bool, detail string) {
	if condition {
		f.Add(Fault{Kind: Invalid, Detail: detail})
	}
}

// Require records that a field beneath f is missing, unless it is present.
func (f *Field) Require(name string, present bool) {
	if !present {
		f.In(name).Add(Fault{Kind: Missing, Detail: "is required"})
	}
}

// Lacks records that more is needed at the field, in words of the caller's.
func (f *Field) Lacks(detail string) { f.Add(Fault{Kind: Missing, Detail: detail}) }

// OneOf records a value that is none of those allowed.
func (f *Field) OneOf(value string, allowed ...string) {
	if slices.Contains(allowed, value) {
		return
	}
	detail := "must be " + display.Or(allowed)
	const longestList = 8
	if len(allowed) > longestList {
		detail = fmt.Sprintf("must be one of %d values, such as %s", len(allowed), display.Or(allowed[:3]))
	}
	f.Add(Fault{Kind: NotAllowed, Value: value, Detail: detail, Meant: Nearest(value, allowed)})
}

// Nearest returns the one candidate that a text is a slip for, or nil. A
// difference only in case, hyphens or underscores beats a misspelling.
func Nearest(text string, candidates []string) *model.Value {
	plain := strings.NewReplacer("-", "", "_", "")
	var respelt, misspelt []string
	for _, candidate := range candidates {
		switch {
		case strings.EqualFold(plain.Replace(text), plain.Replace(candidate)):
			respelt = append(respelt, candidate)
		case cluster.Misspells(strings.ToLower(text), strings.ToLower(candidate)):
			misspelt = append(misspelt, candidate)
		}
	}
	switch {
	case len(respelt) == 1:
		return &model.Value{Text: respelt[0]}
	case len(respelt) == 0 && len(misspelt) == 1:
		return &model.Value{Text: misspelt[0]}
	}
	return nil
}

// Settle puts an object's faults in the order of their paths, and leaves out
// those that follow from another or that rest on one of the unread paths, whose
// values were unknown or of the wrong type.
func Settle(faults []Fault, unread []model.Path) []Fault {
	explained := map[string]bool{}
	for i, f := range faults {
		meant := f.MeantPath()
		if meant == nil {
			continue
		}
		lacksMeant := func(other Fault) bool { return other.Kind == Missing && other.Path.HasPrefix(meant...) }
		for _, other := range faults {
			if lacksMeant(other) {
				faults[i].Required = true
				explained[other.Path.String()] = true
			}
		}
	}
	var kept []Fault
	for _, f := range faults {
		ofShape := f.Kind == UnknownField || f.Kind == WrongType || f.Kind == Null || f.Kind == Ciphertext
		touches := func(path model.Path) bool { return path.HasPrefix(f.Path...) || f.Path.HasPrefix(path...) }
		switch {
		case f.Kind == Missing && explained[f.Path.String()]:
		case !ofShape && slices.ContainsFunc(unread, touches):
		default:
			kept = append(kept, f)
		}
	}
	// Of several faults of one field, the one that is refused most often stays.
	slices.SortStableFunc(kept, func(a, b Fault) int {
		if order := slices.Compare(a.Path, b.Path); order != 0 {
			return order
		}
		return int(a.ClientSide) - int(b.ClientSide)
	})
	return slices.CompactFunc(kept, func(a, b Fault) bool { return slices.Equal(a.Path, b.Path) })
}

package builtin

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/synclint/synclint/internal/cluster/apiserver/fault"
	"github.com/synclint/synclint/internal/cluster/apiserver/shape"
)

// A check holds the rules for one Go type, wherever in an object it stands.
type check struct {
	of  reflect.Type
	run func(at *fault.Field, value reflect.Value)
}

// on makes a check of a function.
func on[T any](run func(*fault.Field, *T)) check {
	return check{reflect.TypeFor[T](), func(at *fault.Field, value reflect.Value) {
		run(at, value.Addr().Interface().(*T))
	}}
}

// enum lists the values of a string type. An empty string counts as unset.
func enum[T ~string](values string) check {
	allowed := strings.Fields(values)
	return on(func(at *fault.Field, value *T) {
		if *value != "" {
			at.OneOf(string(*value), allowed...)
		}
	})
}

// required lists the fields of a struct that must be set and not empty.
func required[T any](names string) check {
	return eachField[T](names, func(at *fault.Field, name string, value reflect.Value) {
		at.Require(name, isSet(value))
	})
}

// atLeast lists the integer fields of a struct that have a minimum. A field
// that is no pointer counts as unset if it is zero.
func atLeast[T any](minimum int64, names string) check {
	return eachField[T](names, func(at *fault.Field, name string, value reflect.Value) {
		if !value.IsZero() {
			checkAtLeast(at.In(name), reflect.Indirect(value).Int(), minimum)
		}
	})
}

// spelt lists the string fields of a struct that have a syntax, if they are set.
func spelt[T any](s syntax, names string) check {
	return eachField[T](names, func(at *fault.Field, name string, value reflect.Value) {
		if !value.IsZero() {
			s.check(at.In(name), reflect.Indirect(value).String())
		}
	})
}

func eachField[T any](names string, run func(at *fault.Field, name string, value reflect.Value)) check {
	t := reflect.TypeFor[T]()
	var fields []structField
	for _, name := range strings.Fields(names) {
		all := fieldsOf(t)
		fields = append(fields, all[slices.IndexFunc(all, func(f structField) bool { return f.name == name })])
	}
	return check{t, func(at *fault.Field, value reflect.Value) {
		for _, f := range fields {
			run(at, f.name, value.FieldByIndex(f.index))
		}
	}}
}

func isSet(value reflect.Value) bool {
	if value.Kind() == reflect.Slice || value.Kind() == reflect.Map {
		return value.Len() > 0
	}
	return !value.IsZero()
}

// A structField is a field with a key of its own, possibly in an inlined struct.
type structField struct {
	name  string
	index []int
}

func fieldsOf(t reflect.Type) []structField {
	var fields []structField
	for _, field := range reflect.VisibleFields(t) {
		if name := shape.JSONName(field); name != "" && isInlined(t, field.Index[:len(field.Index)-1]) {
			fields = append(fields, structField{name, field.Index})
		}
	}
	return fields
}

// isInlined reports whether the embedded struct at an index has no key.
func isInlined(t reflect.Type, index []int) bool {
	return len(index) == 0 || shape.JSONName(t.FieldByIndex(index)) == ""
}

// A plan says what to do with a value of one type.
type plan struct {
	checks []check
	// fields are those of a struct that lead to a check. An inlined one has no name.
	fields []structField
}

var plans sync.Map // from a reflect.Type to a *plan

var checksByType = sync.OnceValue(func() map[reflect.Type][]check {
	byType := map[reflect.Type][]check{}
	for _, c := range slices.Concat(
		metaChecks(), podChecks(), containerChecks(), volumeChecks(), schedulingChecks(), workloadChecks(),
		serviceChecks(), networkChecks(), storageChecks(), accessChecks(), policyChecks(), dataChecks(), extensionChecks(),
	) {
		byType[c.of] = append(byType[c.of], c)
	}
	return byType
})

func planOf(t reflect.Type) *plan {
	if p, ok := plans.Load(t); ok {
		return p.(*plan)
	}
	p := &plan{checks: checksByType()[t]}
	if t.Kind() == reflect.Struct {
		for field := range t.Fields() {
			name := shape.JSONName(field)
			if field.IsExported() && name != "status" && name != "metadata" && !isPlain(field.Type) {
				p.fields = append(p.fields, structField{name, field.Index})
			}
		}
	}
	plans.Store(t, p)
	return p
}

// isPlain reports whether a type is made of scalars that no check is about.
func isPlain(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice:
		return isPlain(t.Elem())
	case reflect.Struct:
		return false
	}
	return checksByType()[t] == nil
}

// checkValues runs the checks of a value's type, and of all that it contains.
func checkValues(at *fault.Field, value reflect.Value) {
	switch value.Kind() {
	case reflect.Pointer:
		checkValues(at, value.Elem())
		return
	case reflect.Slice:
		for i := range value.Len() {
			checkValues(at.Item(i), value.Index(i))
		}
		return
	}
	p := planOf(value.Type())
	for _, c := range p.checks {
		c.run(at, value)
	}
	for _, f := range p.fields {
		field := value.FieldByIndex(f.index)
		switch {
		case field.Kind() != reflect.Struct && field.IsZero():
		case f.name == "":
			checkValues(at, field)
		default:
			checkValues(at.In(f.name), field)
		}
	}
}

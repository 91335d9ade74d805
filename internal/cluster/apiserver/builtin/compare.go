package builtin

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/synclint/synclint/internal/cluster/apiserver/fault"
	"github.com/synclint/synclint/internal/cluster/apiserver/shape"
	"github.com/synclint/synclint/internal/model"
)

// A comparison collects the refused changes between two revisions of an object.
type comparison struct {
	changes []fault.Change
	// unread lists the fields of either revision whose values are unknown.
	unread []model.Path
}

// fixed records a change if an immutable field, given as "spec.selector",
// differs. A difference that is certain hides one that is not.
func (c *comparison) fixed(field string, before, after any) {
	path := model.Path(strings.Split(field, "."))
	var found []fault.Change
	differences(path, reflect.ValueOf(before), reflect.ValueOf(after), &found)
	if len(found) == 0 {
		return
	}
	for i, change := range found {
		if c.isUnread(change.Path) {
			found[i].Unknown = model.Varying
		}
	}
	certain := slices.IndexFunc(found, func(change fault.Change) bool { return change.Unknown == "" })
	change := found[max(certain, 0)]
	change.Field = path
	change.Detail = "cannot be changed"
	c.changes = append(c.changes, change)
}

// refuse records a change that is refused for a reason of its own.
func (c *comparison) refuse(field string, change fault.Change) {
	change.Field = strings.Split(field, ".")
	if change.Path == nil {
		change.Path = change.Field
	}
	if change.Unknown == "" && c.isUnread(change.Path) {
		change.Unknown = model.Varying
	}
	c.changes = append(c.changes, change)
}

func (c *comparison) isUnread(path model.Path) bool {
	return slices.ContainsFunc(c.unread, func(unread model.Path) bool {
		return path.HasPrefix(unread...) || unread.HasPrefix(path...)
	})
}

// differences lists where two values of one type differ, as the API server
// compares them: 1Gi equals 1024Mi, and an empty list equals none.
func differences(path model.Path, before, after reflect.Value, found *[]fault.Change) {
	if !before.IsValid() || !after.IsValid() {
		if before.IsValid() != after.IsValid() {
			*found = append(*found, leafChange(path, before, after))
		}
		return
	}
	if isLeaf(before.Type()) {
		// A random value differs on the next render, although its token is the same.
		varies := before.Kind() == reflect.String && strings.Contains(after.String(), model.Varying)
		if varies || !equality.Semantic.DeepEqual(before.Interface(), after.Interface()) {
			*found = append(*found, leafChange(path, before, after))
		}
		return
	}
	switch before.Kind() {
	case reflect.Pointer:
		differences(path, before.Elem(), after.Elem(), found)
	case reflect.Slice:
		for i := range max(before.Len(), after.Len()) {
			differences(path.Join(model.Index(i)), item(before, i), item(after, i), found)
		}
	case reflect.Map:
		keys := map[string]reflect.Value{}
		for _, key := range slices.Concat(after.MapKeys(), before.MapKeys()) {
			keys[key.String()] = key
		}
		for _, name := range slices.Sorted(maps.Keys(keys)) {
			differences(path.Join(name), before.MapIndex(keys[name]), after.MapIndex(keys[name]), found)
		}
	default:
		for field := range before.Type().Fields() {
			inner := path
			if name := shape.JSONName(field); name != "" {
				inner = path.Join(name)
			}
			differences(inner, before.FieldByIndex(field.Index), after.FieldByIndex(field.Index), found)
		}
	}
}

func isLeaf(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Pointer, reflect.Map:
		return false
	case reflect.Slice:
		return t.Elem().Kind() == reflect.Uint8
	case reflect.Struct:
		return reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]())
	}
	return true
}

func item(list reflect.Value, i int) reflect.Value {
	if i >= list.Len() {
		return reflect.Value{}
	}
	return list.Index(i)
}

func leafChange(path model.Path, before, after reflect.Value) fault.Change {
	change := fault.Change{Path: path, From: textOf(before), To: textOf(after)}
	change.Added = isAbsent(before)
	change.Removed = isAbsent(after)
	for _, text := range []string{change.From, change.To, path[len(path)-1]} {
		if model.IsUnknown(text) {
			change.Unknown = text
		}
	}
	return change
}

func isAbsent(value reflect.Value) bool {
	if !value.IsValid() {
		return true
	}
	return value.Kind() == reflect.String && value.IsZero()
}

// textOf returns a scalar as it could be written, and "" for anything else.
func textOf(value reflect.Value) string {
	if !value.IsValid() {
		return ""
	}
	switch v := value.Interface().(type) {
	case resource.Quantity:
		return v.String()
	case intstr.IntOrString:
		return v.String()
	}
	switch value.Kind() {
	case reflect.String, reflect.Bool, reflect.Int32, reflect.Int64:
		return fmt.Sprint(value.Interface())
	}
	return ""
}

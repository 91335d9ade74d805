package custom

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/synclint/synclint/internal/cluster/apiserver/fault"
	"github.com/synclint/synclint/internal/cluster/apiserver/shape"
	"github.com/synclint/synclint/internal/model"
)

// Changes lists the transition rules, those that read oldSelf, that fail when
// after is applied over before.
func (s *Schema) Changes(before, after *model.Object) []fault.Change {
	if !s.hasTransitionRules() {
		return nil
	}
	old, oldOK := s.receive(fault.Root(), before)
	now, newOK := s.receive(fault.Root(), after)
	if !oldOK || !newOK {
		return nil
	}
	onCreation := s.evaluate(now.fields, nil)
	var changes []fault.Change
	for _, err := range s.evaluate(now.fields, old.fields) {
		same := func(other *field.Error) bool { return other.Field == err.Field && other.Detail == err.Detail }
		// The stored object has more than its manifest, such as a status.
		readsStoredField := strings.HasPrefix(err.Detail, "no such key")
		if readsStoredField || slices.ContainsFunc(onCreation, same) {
			continue
		}
		path, value := now.locate(err.Field)
		_, oldValue := old.locate(err.Field)
		change := firstDifference(path, oldValue, value)
		change.Field = path
		change.Detail = "breaks a rule of its definition: " + err.Detail
		unread := slices.Concat(old.Removed, now.Removed)
		if change.Unknown == "" && slices.ContainsFunc(unread, func(other model.Path) bool { return other.HasPrefix(path...) }) {
			change.Unknown = model.Varying
		}
		changes = append(changes, change)
	}
	return changes
}

// firstDifference descends to the first field in which two mappings differ.
func firstDifference(path model.Path, before, after any) fault.Change {
	oldFields, wasMapping := before.(map[string]any)
	newFields, isMapping := after.(map[string]any)
	if wasMapping && isMapping {
		names := slices.Concat(slices.Sorted(maps.Keys(newFields)), slices.Sorted(maps.Keys(oldFields)))
		differing := slices.DeleteFunc(names, func(name string) bool { return reflect.DeepEqual(oldFields[name], newFields[name]) })
		// With several differences, only the rule knows which it is about.
		if len(slices.Compact(slices.Sorted(slices.Values(differing)))) == 1 {
			name := differing[0]
			return firstDifference(path.Join(name), oldFields[name], newFields[name])
		}
	}
	change := fault.Change{Path: path, From: shape.Text(before), To: shape.Text(after), Added: before == nil, Removed: after == nil}
	change.Unknown = cmp.Or(unknownOnlyIn(after, before), unknownOnlyIn(before, after))
	return change
}

// unknownOnlyIn returns an unknown string of one value that the other does not
// have in the same place, or "".
func unknownOnlyIn(value, other any) string {
	var names []string
	switch value := value.(type) {
	case string:
		if model.IsUnknown(value) && value != other {
			return value
		}
	case map[string]any:
		names = slices.Sorted(maps.Keys(value))
	case []any:
		for i := range value {
			names = append(names, model.Index(i))
		}
	}
	for _, name := range names {
		if text := unknownOnlyIn(member(value, name), member(other, name)); text != "" {
			return text
		}
	}
	return ""
}

func readsOldSelf(s *schema.Structural) bool {
	if s == nil {
		return false
	}
	for _, rule := range s.XValidations {
		if strings.Contains(rule.Rule, "oldSelf") {
			return true
		}
	}
	for _, property := range s.Properties {
		if readsOldSelf(&property) {
			return true
		}
	}
	if s.AdditionalProperties != nil {
		return readsOldSelf(s.AdditionalProperties.Structural)
	}
	return readsOldSelf(s.Items)
}

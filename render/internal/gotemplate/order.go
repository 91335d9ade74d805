package gotemplate

import (
	"maps"
	"slices"
)

// SortedKeys is Sprig's keys. That gives them in a random order, of which this is one.
func SortedKeys(dicts ...map[string]any) []string {
	keys := []string{}
	for _, dict := range dicts {
		keys = append(keys, slices.Sorted(maps.Keys(dict))...)
	}
	return keys
}

// SortedValues is Sprig's values, in the order of SortedKeys.
func SortedValues(dict map[string]any) []any {
	values := []any{}
	for _, key := range SortedKeys(dict) {
		values = append(values, dict[key])
	}
	return values
}

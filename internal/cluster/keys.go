package cluster

import (
	"slices"

	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/model"
)

// KeysOf lists labels, then annotations, each in order.
func KeysOf(meta model.Meta) []Key {
	var keys []Key
	for _, s := range model.Sections {
		for _, name := range meta.Section(s).Keys() {
			if name != model.NotAMap {
				keys = append(keys, Key{s, name})
			}
		}
	}
	return keys
}

// Unmatched lists the keys of want that have lacks, or is known to give another value.
func Unmatched(want, have model.Meta) []Key {
	return slices.DeleteFunc(KeysOf(want), func(key Key) bool {
		wanted := want.Section(key.Section)[key.Name]
		got, ok := have.Section(key.Section)[key.Name]
		return ok && (got.Text == wanted.Text || !got.Known() || !wanted.Known())
	})
}

// DescribeKeys returns the form that messages use: "the labels a and b and the annotation c".
func DescribeKeys(keys []Key) string {
	var parts []string
	for _, s := range model.Sections {
		var names []string
		for _, key := range keys {
			if key.Section == s {
				names = append(names, key.Name)
			}
		}
		if len(names) == 1 {
			parts = append(parts, "the "+s.Noun()+" "+names[0])
		} else if len(names) > 1 {
			parts = append(parts, "the "+string(s)+" "+display.And(names))
		}
	}
	return display.And(parts)
}

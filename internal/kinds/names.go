package kinds

import (
	"slices"
	"sync"
)

// BuiltinGroups lists the API groups that have a built-in kind of this name, in
// order. The caller must not change the list.
func BuiltinGroups(kind string) []string { return builtinGroups()[kind] }

var builtinGroups = sync.OnceValue(func() map[string][]string {
	groups := map[string][]string{}
	for kind, info := range known {
		if info.Builtin {
			groups[kind.Kind] = append(groups[kind.Kind], kind.Group)
			slices.Sort(groups[kind.Kind])
		}
	}
	return groups
})

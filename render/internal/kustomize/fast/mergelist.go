package fast

import (
	_ "embed"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/synclint/synclint/internal/yamldoc"
)

// mergedLists says which lists at or beneath a field a patch merges item by
// item. It replaces all others. A nil *mergedLists stands for none.
type mergedLists struct {
	merged bool
	// keys identify an item. A list of strings has none.
	keys []string
	// fields describes a map's fields, or those of a merged list's items.
	fields map[string]*mergedLists
}

func (l *mergedLists) field(key string) *mergedLists {
	if l == nil || l.merged {
		return nil
	}
	return l.fields[key]
}

// mergeKeysJSON is the part of Kustomize's OpenAPI schema that patches depend
// on. Parsing the whole takes longer than most runs. TestMergeKeys writes it.
//
//go:embed mergekeys.json
var mergeKeysJSON []byte

// A mergeKeysEntry lists kinds, such as "apps/v1 Deployment", and the keys of
// each of their merged lists, by a path such as "spec.template.spec.containers".
type mergeKeysEntry struct {
	Kinds []string            `json:"kinds"`
	Lists map[string][]string `json:"lists"`
}

type typeName struct{ apiVersion, kind string }

var mergedListsByKind = sync.OnceValue(func() map[typeName]*mergedLists {
	var entries []mergeKeysEntry
	if err := json.Unmarshal(mergeKeysJSON, &entries); err != nil {
		panic(err) // The file is part of the program.
	}
	byKind := map[typeName]*mergedLists{}
	for _, entry := range entries {
		root := &mergedLists{}
		for path, keys := range entry.Lists {
			root.add(strings.Split(path, "."), keys)
		}
		for _, name := range entry.Kinds {
			apiVersion, kind, _ := strings.Cut(name, " ")
			byKind[typeName{apiVersion, kind}] = root
		}
	}
	return byKind
})

func (l *mergedLists) add(path, keys []string) {
	if len(path) == 0 {
		l.merged = true
		l.keys = keys
		return
	}
	if l.fields == nil {
		l.fields = map[string]*mergedLists{}
	}
	if l.fields[path[0]] == nil {
		l.fields[path[0]] = &mergedLists{}
	}
	l.fields[path[0]].add(path[1:], keys)
}

// mergedListsOf returns nil for a kind that Kustomize has no schema of.
func mergedListsOf(apiVersion, kind string) *mergedLists {
	return mergedListsByKind()[typeName{apiVersion, kind}]
}

// An itemKey identifies an item of a merged list. Only a few lists have a second
// key, such as a port's protocol, and an item may leave that out.
type itemKey struct{ first, second string }

var errIrregularList = errors.New("the items of a merged list lack keys, or share them")

func itemKeys(list *yaml.Node, keys []string) ([]itemKey, error) {
	if list == nil {
		return nil, nil
	}
	found := make([]itemKey, len(list.Content))
	for i, item := range list.Content {
		var key itemKey
		switch {
		case len(keys) == 0 && yamldoc.IsText(item):
			key.first = item.Value
		case len(keys) == 1:
			key.first = text(item, keys[0])
		case len(keys) == 2:
			key = itemKey{text(item, keys[0]), text(item, keys[1])}
			if key.second == "" && get(item, keys[1]) != nil {
				return nil, errIrregularList
			}
		}
		if key.first == "" || slices.Contains(found[:i], key) || clashes(found[:i], key) {
			return nil, errIrregularList
		}
		found[i] = key
	}
	return found, nil
}

// clashes reports whether two items agree in their first key, and only one has
// the second. kyaml then ignores or repeats one of them.
func clashes(others []itemKey, key itemKey) bool {
	return slices.ContainsFunc(others, func(other itemKey) bool {
		return other.first == key.first && (other.second == "") != (key.second == "")
	})
}

// mergeList merges a list item by item. The patch's items come first, except
// that where a second key is in use, the old items keep their order.
func (m merger) mergeList(old, patch *yaml.Node, list *mergedLists) (*yaml.Node, error) {
	oldKeys, oldErr := itemKeys(old, list.keys)
	patchKeys, patchErr := itemKeys(patch, list.keys)
	if err := errors.Join(oldErr, patchErr); err != nil {
		return nil, err
	}
	inItem := &mergedLists{fields: list.fields}
	if patch == nil {
		return mapChildren(old, func(item *yaml.Node) (*yaml.Node, error) { return m.merge(item, nil, inItem) })
	}
	hasSecond := func(key itemKey) bool { return key.second != "" }
	twoKeys := slices.ContainsFunc(oldKeys, hasSecond) || slices.ContainsFunc(patchKeys, hasSecond)

	var first []*yaml.Node
	rest := make([]*yaml.Node, len(oldKeys))
	for i, key := range patchKeys {
		item := patch.Content[i]
		order := get(item, directive)
		plainDelete := text(order) == "delete" && old != nil && hasSecond(key) == twoKeys
		if clashes(oldKeys, key) || (order != nil && !plainDelete) {
			return nil, errIrregularList
		}
		var oldItem *yaml.Node
		at := slices.Index(oldKeys, key)
		if at >= 0 {
			oldItem = old.Content[at]
		}
		merged, err := m.merge(oldItem, item, inItem)
		if err != nil {
			return nil, err
		}
		if at >= 0 && twoKeys {
			rest[at] = merged
		} else {
			first = append(first, merged)
		}
	}
	for i, key := range oldKeys {
		if slices.Contains(patchKeys, key) {
			continue
		}
		var err error
		if rest[i], err = m.merge(old.Content[i], nil, inItem); err != nil {
			return nil, err
		}
	}
	items := slices.DeleteFunc(append(first, rest...), func(n *yaml.Node) bool { return n == nil })
	return withContent(patch, items), nil
}

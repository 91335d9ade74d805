package gotemplate

import (
	"encoding/json"
	"strings"
)

// Strings is a parameter that a template sees as a map[string]string, as it
// does a cluster's labels. Indexing one with an absent key gives "", where any
// other map gives "<no value>".
type Strings map[string]string

// stringsMark is the only key of the object in which Strings reach the worker.
const stringsMark = "\x00strings"

// MarshalJSON marks the map, since JSON alone would lose its type.
func (s Strings) MarshalJSON() ([]byte, error) {
	return json.Marshal(map[string]map[string]string{stringsMark: s})
}

// restoreStrings turns the marked maps in a decoded value back into maps of
// strings. It changes the value in place.
func restoreStrings(value any) any {
	switch value := value.(type) {
	case Params:
		if marked, isMarked := value[stringsMark]; isMarked {
			entries, _ := marked.(Params) // It is nil for a nil map.
			texts := make(map[string]string, len(entries))
			for key, entry := range entries {
				texts[key], _ = entry.(string)
			}
			return texts
		}
		for key, child := range value {
			value[key] = restoreStrings(child)
		}
	case []any:
		for i, child := range value {
			value[i] = restoreStrings(child)
		}
	}
	return value
}

// isMissingKey reports whether a template failed under missingkey=error.
// text/template has no type for that error, and Argo CD goes by its text too.
func isMissingKey(err error) bool {
	return err != nil && strings.Contains(err.Error(), "map has no entry for key")
}

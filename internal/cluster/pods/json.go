package pods

import (
	"encoding/json"
	"strconv"

	"github.com/synclint/synclint/internal/model"
)

// field returns the JSON at a path, or nil.
func field(data []byte, path model.Path) json.RawMessage {
	for _, element := range path {
		var (
			fields map[string]json.RawMessage
			items  []json.RawMessage
		)
		if i, err := strconv.ParseUint(element, 10, 31); err == nil && decode(data, &items) && int(i) < len(items) {
			data = items[i]
		} else {
			decode(data, &fields)
			data = fields[element]
		}
	}
	return data
}

// decode fills what it can, and reports whether that was everything.
func decode(data []byte, v any) bool {
	return len(data) > 0 && model.DecodeJSON(data, v) == nil
}

package helm

import (
	"slices"
	"strconv"
	"strings"

	"github.com/synclint/synclint/internal/model"
)

// This file reads the labels and annotations in the output of a probe.

// eachMap visits every map in an object. Of a CRD, whose schema may take
// megabytes, it visits only the metadata.
func eachMap(id model.ID, data []byte, visit func(path model.Path, entries map[string]any)) {
	o := &model.Object{JSON: data}
	var object map[string]any
	if id.GroupKind == model.CRDKind {
		var head struct {
			Metadata map[string]any `json:"metadata"`
		}
		_ = o.Decode(&head) // What is no map holds no key.
		object = map[string]any{"metadata": head.Metadata}
	} else {
		_ = o.Decode(&object) // It is an object.
	}
	var walk func(path model.Path, value any)
	walk = func(path model.Path, value any) {
		switch value := value.(type) {
		case map[string]any:
			visit(path, value)
			for key, child := range value {
				walk(append(path, key), child)
			}
		case []any:
			for i, child := range value {
				walk(append(path, model.Index(i)), child)
			}
		}
	}
	walk(nil, object)
}

// markersIn returns the numbers of the markers among a map's keys.
func markersIn(entries map[string]any, count int) []int {
	var numbers []int
	for key := range entries {
		suffix, isMarker := strings.CutPrefix(key, markerPrefix)
		if !isMarker {
			continue
		}
		if n, err := strconv.Atoi(suffix); err == nil && n >= 0 && n < count {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

func keysOf(entries map[string]any) model.Values {
	keys := model.Values{}
	for key, value := range entries {
		text, _ := value.(string)
		keys[key] = model.Value{Text: text}
	}
	return keys
}

func losesKeys(before model.Values, after map[string]any) bool {
	for key := range before {
		if _, kept := after[key]; !kept {
			return true
		}
	}
	return false
}

// isFixedOrSelecting reports whether a field is one that an upgrade may not
// change, or one that chooses pods.
func isFixedOrSelecting(path model.Path) bool {
	return path.HasPrefix("spec", "selector") || path.HasPrefix("spec", "volumeClaimTemplates")
}

// isOfPod reports whether a block of labels or annotations is one that pods get.
func isOfPod(o *model.Object, block model.Path) bool {
	if len(block) <= 2 {
		return o.Kind == "Pod"
	}
	return slices.Contains(block, "template") || slices.Contains(block, "podMetadata")
}

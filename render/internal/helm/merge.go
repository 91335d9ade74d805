package helm

import (
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/synclint/synclint/internal/model"
)

// merge returns top laid over bottom, sharing what it does not have to change.
func merge(bottom, top map[string]any) map[string]any {
	out := make(map[string]any, len(bottom)+len(top))
	maps.Copy(out, bottom)
	for key, value := range top {
		upper, isMap := value.(map[string]any)
		if lower, both := out[key].(map[string]any); isMap && both {
			value = merge(lower, upper)
		}
		out[key] = value
	}
	return out
}

func clone(values map[string]any) map[string]any {
	return mapLeaves(values, func(leaf any) any { return leaf }).(map[string]any)
}

// mapLeaves returns a deep copy of a value with each scalar passed through f.
func mapLeaves(value any, f func(any) any) any {
	switch value := value.(type) {
	case map[string]any:
		out := make(map[string]any, len(value))
		for key, child := range value {
			out[key] = mapLeaves(child, f)
		}
		return out
	case []any:
		if value == nil {
			return value // It prints as null, and an empty list as [].
		}
		out := make([]any, len(value))
		for i, child := range value {
			out[i] = mapLeaves(child, f)
		}
		return out
	}
	return f(value)
}

// scalars yields each scalar in no order, at a fraction of the cost of leaves.
func scalars(value any) iter.Seq[any] {
	return func(yield func(any) bool) { eachScalar(value, yield) }
}

func eachScalar(value any, yield func(any) bool) bool {
	switch value := value.(type) {
	case map[string]any:
		for _, child := range value {
			if !eachScalar(child, yield) {
				return false
			}
		}
	case []any:
		for _, item := range value {
			if !eachScalar(item, yield) {
				return false
			}
		}
	default:
		return yield(value)
	}
	return true
}

// anyScalar reports whether some scalar in a value passes a test.
func anyScalar(value any, test func(any) bool) bool {
	return !eachScalar(value, func(leaf any) bool { return !test(leaf) })
}

// leaves yields each scalar with its path, in order.
func leaves(value any) iter.Seq2[model.Path, any] {
	var walk func(any, model.Path, func(model.Path, any) bool) bool
	walk = func(value any, path model.Path, yield func(model.Path, any) bool) bool {
		switch value := value.(type) {
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				if !walk(value[key], path.Join(key), yield) {
					return false
				}
			}
		case []any:
			for i, item := range value {
				if !walk(item, path.Join(model.Index(i)), yield) {
					return false
				}
			}
		default:
			return yield(path, value)
		}
		return true
	}
	return func(yield func(model.Path, any) bool) { walk(value, nil, yield) }
}

// descend returns the last value on the way to path, and how far along it is.
func descend(value any, path model.Path) (any, int) {
	for depth, name := range path {
		var next any
		found := false
		switch parent := value.(type) {
		case map[string]any:
			next, found = parent[name]
		case []any:
			if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(parent) {
				next = parent[i]
				found = true
			}
		}
		if !found {
			return value, depth
		}
		value = next
	}
	return value, len(path)
}

// JSON turns every number into a float, as a values file does, but --set makes
// integers, which templates print differently. They cross as marked strings.
const integerMark = "\x00integer:"

func encodeValues(values map[string]any) map[string]any {
	isInteger := func(leaf any) bool {
		_, ok := leaf.(int64)
		return ok
	}
	if values != nil && !anyScalar(values, isInteger) {
		return values
	}
	return mapLeaves(values, func(leaf any) any {
		if n, ok := leaf.(int64); ok {
			return integerMark + strconv.FormatInt(n, 10)
		}
		return leaf
	}).(map[string]any)
}

func decodeValues(values map[string]any) map[string]any {
	return mapLeaves(values, func(leaf any) any {
		if text, ok := leaf.(string); ok && strings.HasPrefix(text, integerMark) {
			n, _ := strconv.ParseInt(text[len(integerMark):], 10, 64)
			return n
		}
		return leaf
	}).(map[string]any)
}

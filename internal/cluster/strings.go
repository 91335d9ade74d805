package cluster

// EachString calls visit for every string within a decoded JSON value.
func EachString(value any, visit func(string)) {
	switch value := value.(type) {
	case string:
		visit(value)
	case []any:
		for _, item := range value {
			EachString(item, visit)
		}
	case map[string]any:
		for _, item := range value {
			EachString(item, visit)
		}
	}
}

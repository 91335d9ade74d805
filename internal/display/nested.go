package display

import (
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

// Nested returns, as YAML to paste, a string beneath the keys of a path.
func Nested(path []string, value string) string {
	var nested any = value
	for _, name := range slices.Backward(path) {
		nested = map[string]any{name: nested}
	}
	text, _ := yaml.Marshal(nested) // Strings always marshal.
	return strings.TrimSuffix(string(text), "\n")
}

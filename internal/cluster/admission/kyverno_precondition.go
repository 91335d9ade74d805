package admission

import (
	"regexp"
	"slices"

	"github.com/synclint/synclint/internal/model"
)

// preconditions evaluates the commonest kind, a test of the request's
// operation. Any other condition is unknown.
func preconditions(block any) model.Verdict {
	if block == nil {
		return model.Holds
	}
	fields, ok := block.(map[string]any)
	if !ok {
		fields = map[string]any{"all": block} // the older form, a bare list
	}
	all, _ := fields["all"].([]any)
	some, _ := fields["any"].([]any)
	verdict := model.VerdictOf(len(some) == 0)
	for _, condition := range some {
		verdict = verdict.Or(precondition(condition))
	}
	for _, condition := range all {
		verdict = verdict.And(precondition(condition))
	}
	return verdict
}

var operationVariable = regexp.MustCompile(`^\{\{\s*request\.operation\s*(\|\|\s*'\w*'\s*)?\}\}$`)

func precondition(condition any) model.Verdict {
	fields, _ := condition.(map[string]any)
	if key, _ := fields["key"].(string); !operationVariable.MatchString(key) {
		return model.Unknown
	}
	values, ok := fields["value"].([]any)
	if !ok {
		values = []any{fields["value"]}
	}
	var negated bool
	switch fields["operator"] {
	case "Equals", "In", "AnyIn", "AllIn":
	case "NotEquals", "NotIn", "AnyNotIn", "AllNotIn":
		negated = true
	default:
		return model.Unknown
	}
	passes := func(operation string) bool {
		return negated != slices.ContainsFunc(values, func(v any) bool { text, _ := v.(string); return model.Glob(text, operation) })
	}
	return model.VerdictOf(passes("CREATE")).Or(model.VerdictOf(passes("UPDATE")).And(model.Unknown))
}

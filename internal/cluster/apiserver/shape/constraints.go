package shape

import (
	"math"
	"regexp"
	"sync"
	"unicode/utf8"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
)

// note records which further checks a value calls for.
func (w *walker) note(value any, s *schema.Structural) {
	for _, rule := range s.XValidations {
		w.Rules = true
		w.RedirectedRules = w.RedirectedRules || rule.FieldPath != ""
	}
	if s.XListType != nil && *s.XListType != "atomic" {
		w.KeyedLists = true
	}
	if !w.Constraints && s.ValueValidation != nil {
		w.Constraints = !plainlyMeets(value, s.ValueValidation)
	}
}

// plainlyMeets reports whether a value meets constraints of the common sorts,
// and has no others. That spares most objects the API server's validator, which
// is slow. Required fields and choices of strings are checked by the walk.
func plainlyMeets(value any, v *schema.ValueValidation) bool {
	combined := len(v.AllOf)+len(v.AnyOf)+len(v.OneOf) > 0 || v.Not != nil
	if combined || v.MultipleOf != nil {
		return false
	}
	switch value := value.(type) {
	case string:
		return v.Format == "" && within(utf8.RuneCountInString(value), v.MinLength, v.MaxLength) && matches(v.Pattern, value)
	case int64:
		above := v.Minimum == nil || float64(value) > *v.Minimum
		below := v.Maximum == nil || float64(value) < *v.Maximum
		return len(v.Enum) == 0 && above && below && math.MinInt32 <= value && value <= math.MaxInt32
	case []any:
		return len(v.Enum) == 0 && within(len(value), v.MinItems, v.MaxItems)
	case map[string]any:
		// Pruning and defaults change the number of keys.
		return len(v.Enum) == 0 && v.MinProperties == nil && v.MaxProperties == nil
	case bool, nil:
		return len(v.Enum) == 0
	}
	return false
}

func within(count int, minimum, maximum *int64) bool {
	return (minimum == nil || int64(count) >= *minimum) && (maximum == nil || int64(count) <= *maximum)
}

var patterns sync.Map // from a pattern to its *regexp.Regexp, or nil if it is not valid

func matches(pattern, text string) bool {
	if pattern == "" {
		return true
	}
	stored, ok := patterns.Load(pattern)
	if !ok {
		stored, _ = regexp.Compile(pattern)
		patterns.Store(pattern, stored)
	}
	compiled := stored.(*regexp.Regexp)
	return compiled != nil && compiled.MatchString(text)
}

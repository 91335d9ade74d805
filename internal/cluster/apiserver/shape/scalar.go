package shape

import (
	"encoding/base64"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/synclint/synclint/internal/cluster/apiserver/fault"
	"github.com/synclint/synclint/internal/model"
)

// checkType returns the fault of a value that is not of its schema's type.
func checkType(value any, s *schema.Structural) (fault.Fault, bool) {
	if fits(value, s) {
		return fault.Fault{}, true
	}
	f := fault.Fault{Kind: fault.WrongType, Value: Text(value)}
	f.Detail = fmt.Sprintf("must be %s, not %s", wanted(s), given(value))
	text, isString := value.(string)
	switch {
	case s.Type == "string" && f.Value != "":
		f.Meant = &model.Value{Text: f.Value}
	case s.Type == quantityType && isString:
		f.Detail = "must be a quantity, such as 500m or 256Mi"
		f.Meant = meantQuantity(text)
	case isString && (s.Type == bytesType || s.Type == timeType):
		f.Detail = "must be " + wanted(s)
	case s.Type == int32Type && isInteger(value):
		f.Detail = "must fit in 32 bits"
		f.ServerSide = fault.Accepted // It keeps the low bits.
	case isString:
		f.Meant = unquoted(text, s)
	}
	return f, false
}

func fits(value any, s *schema.Structural) bool {
	text, isString := value.(string)
	if s.XIntOrString {
		return isString || isInteger(value)
	}
	switch s.Type {
	case "object":
		return is[map[string]any](value)
	case "array":
		return is[[]any](value)
	case "string":
		return isString
	case "boolean":
		return is[bool](value)
	case "number":
		return is[int64](value) || is[float64](value)
	case "integer":
		return isInteger(value)
	case int32Type:
		_, err := strconv.ParseInt(Text(value), 10, 32)
		return !isString && err == nil
	case quantityType:
		return isQuantity(Text(value))
	case bytesType:
		// Go also reads a list of numbers as bytes.
		if list, ok := value.([]any); ok {
			return len(list) == 0
		}
		_, err := base64.StdEncoding.DecodeString(text)
		return isString && err == nil
	case timeType:
		_, err := time.Parse(time.RFC3339, text)
		return err == nil
	}
	return true
}

func is[T any](value any) bool {
	_, ok := value.(T)
	return ok
}

// isInteger accepts 1.0, which every client encodes as 1.
func isInteger(value any) bool {
	number, ok := value.(float64)
	if !ok {
		return is[int64](value)
	}
	return number == math.Trunc(number) && math.Abs(number) < math.MaxInt64
}

func isQuantity(text string) bool {
	_, err := resource.ParseQuantity(strings.TrimSpace(text))
	return err == nil
}

// Text returns a scalar as it is written, and "" for anything else.
func Text(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case int64, bool:
		return fmt.Sprint(value)
	}
	return ""
}

func wanted(s *schema.Structural) string {
	if s.XIntOrString {
		return "an integer or a string"
	}
	switch s.Type {
	case "object":
		return "a mapping"
	case "array":
		return "a list"
	case "integer", int32Type:
		return "an integer"
	case bytesType:
		return "base64"
	case timeType:
		return "a time, such as 2006-01-02T15:04:05Z"
	}
	return "a " + s.Type
}

func given(value any) string {
	switch value.(type) {
	case map[string]any:
		return "a mapping"
	case []any:
		return "a list"
	case string:
		return "a string"
	case bool:
		return "a boolean"
	}
	return "a number"
}

// unquoted returns the boolean or integer that a string spells, if the schema
// wants one.
func unquoted(text string, s *schema.Structural) *model.Value {
	if s.Type == "boolean" && (text == "true" || text == "false") {
		return &model.Value{Text: text, Type: model.Boolean}
	}
	number, err := strconv.Atoi(text)
	if (s.Type == "integer" || s.Type == int32Type) && err == nil && strconv.Itoa(number) == text {
		return &model.Value{Text: text, Type: model.Number}
	}
	return nil
}

// binaryBytes matches sizes such as "400MiB" and "2 gi". "400MB" is not among
// them, as people write it for both 400M and 400Mi.
var binaryBytes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^([0-9.]+) ?([kmgtpe])ib?$`) })

func meantQuantity(text string) *model.Value {
	m := binaryBytes().FindStringSubmatch(text)
	if m == nil || !isQuantity(m[1]) {
		return nil
	}
	return &model.Value{Text: m[1] + strings.ToUpper(m[2]) + "i"}
}

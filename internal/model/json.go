package model

import (
	"errors"
	"reflect"
	"sync"

	jsonv2 "github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"
	kjson "sigs.k8s.io/json"
)

// Kubernetes' decoder has the last word on what a document means. The second
// version of Go's decoder is several times faster, and with these options it
// gives the same result whenever it succeeds.
var (
	asKubernetes = jsonv2.JoinOptions(
		jsonv1.DefaultOptionsV1(),
		jsonv2.MatchCaseInsensitiveNames(false),
		jsonv1.ReportErrorsWithLegacySemantics(false),
	)
	asStrictKubernetes = jsonv2.JoinOptions(asKubernetes, jsonv2.RejectUnknownMembers(true))
)

// DecodeJSON fills what v points at, as the API server would: keys match by
// exact case, and whole numbers stay integers. After a field of the wrong type it
// fills the rest and returns an error.
func DecodeJSON(data []byte, v any) error {
	if isFullyTyped(v) && jsonv2.Unmarshal(data, v, asKubernetes) == nil {
		return nil
	}
	return kjson.UnmarshalCaseSensitivePreserveInts(data, v)
}

// DecodeAllJSON is DecodeJSON for which a field that v lacks is an error too.
func DecodeAllJSON(data []byte, v any) error {
	if isFullyTyped(v) && jsonv2.Unmarshal(data, v, asStrictKubernetes) == nil {
		return nil
	}
	unknownFields, err := kjson.UnmarshalStrict(data, v, kjson.DisallowUnknownFields)
	return errors.Join(err, errors.Join(unknownFields...))
}

// DecodeUntypedJSON does what encoding/json's Unmarshal does, in less time. Unlike
// DecodeJSON, it reads every number as a float64, as Helm does.
func DecodeUntypedJSON(data []byte, v any) error { return jsonv1.Unmarshal(data, v) }

// EncodeJSON gives what encoding/json's Marshal does, in less time.
func EncodeJSON(v any) ([]byte, error) { return jsonv1.Marshal(v) }

var fullyTyped sync.Map // from a reflect.Type to a bool

// isFullyTyped reports whether decoding into v never fills an interface, which
// is where the two decoders differ about numbers.
func isFullyTyped(v any) bool {
	if v == nil {
		return false
	}
	t := reflect.TypeOf(v)
	answer, known := fullyTyped.Load(t)
	if !known {
		answer, _ = fullyTyped.LoadOrStore(t, !holdsInterface(t, map[reflect.Type]bool{}))
	}
	return answer.(bool)
}

func holdsInterface(t reflect.Type, seen map[reflect.Type]bool) bool {
	if seen[t] || decodesItself(t) {
		return false
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Interface:
		return true
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return holdsInterface(t.Elem(), seen)
	case reflect.Struct:
		for field := range t.Fields() {
			if field.Tag.Get("json") != "-" && holdsInterface(field.Type, seen) {
				return true
			}
		}
	}
	return false
}

package shape

import (
	"encoding/json"
	"reflect"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Types that only the schemas of Go types have. Their decoders refuse values
// that the JSON type alone would allow.
const (
	int32Type    = "int32"
	quantityType = "quantity"
	bytesType    = "bytes"
	timeType     = "time"
)

var (
	schemasMu sync.Mutex
	schemas   = map[reflect.Type]schema.Structural{}
)

// Of returns the schema of the Go type of a built-in kind.
func Of(t reflect.Type) *schema.Structural {
	schemasMu.Lock()
	defer schemasMu.Unlock()
	s := describe(t)
	return &s
}

var objectMeta = sync.OnceValue(func() *schema.Structural { return Of(reflect.TypeFor[metav1.ObjectMeta]()) })

// scalar returns the schema of a type. Go decodes a null as any type's zero.
func scalar(name string) schema.Structural {
	return schema.Structural{Generic: schema.Generic{Type: name, Nullable: true}}
}

func describe(t reflect.Type) schema.Structural {
	switch t {
	case reflect.TypeFor[resource.Quantity]():
		return scalar(quantityType)
	case reflect.TypeFor[metav1.Time](), reflect.TypeFor[metav1.MicroTime]():
		return scalar(timeType)
	case reflect.TypeFor[[]byte]():
		return scalar(bytesType)
	case reflect.TypeFor[intstr.IntOrString]():
		s := scalar("")
		s.XIntOrString = true
		return s
	}
	if reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		s := scalar("")
		s.XPreserveUnknownFields = true
		return s
	}
	switch t.Kind() {
	case reflect.Pointer:
		return describe(t.Elem())
	case reflect.Struct:
		return describeStruct(t)
	case reflect.Slice:
		s := scalar("array")
		s.Items = new(describe(t.Elem()))
		return s
	case reflect.Map:
		s := scalar("object")
		s.AdditionalProperties = &schema.StructuralOrBool{Structural: new(describe(t.Elem())), Bool: true}
		return s
	case reflect.String:
		return scalar("string")
	case reflect.Bool:
		return scalar("boolean")
	case reflect.Int32:
		return scalar(int32Type)
	case reflect.Float64:
		return scalar("number")
	}
	return scalar("integer")
}

func describeStruct(t reflect.Type) schema.Structural {
	if s, ok := schemas[t]; ok {
		return s
	}
	s := scalar("object")
	s.Properties = map[string]schema.Structural{}
	schemas[t] = s // A type that contains itself shares the map while it is filled.
	for field := range t.Fields() {
		name := JSONName(field)
		if name != "" {
			s.Properties[name] = describe(field.Type)
			continue
		}
		for inlined, property := range describe(field.Type).Properties {
			s.Properties[inlined] = property
		}
	}
	return s
}

// JSONName returns the key of a struct's field, or "" for one that is inlined.
func JSONName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}

// Package builtin checks objects of Kubernetes' own kinds as the API server
// does. The fields and their types come from k8s.io/api. The rules for values
// live in k8s.io/kubernetes, which cannot be imported, so they are written out
// here and compared with a real server by the tests. They follow release 1.34.
package builtin

import (
	"encoding/json"
	"reflect"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/synclint/synclint/internal/cluster/apiserver/fault"
	"github.com/synclint/synclint/internal/cluster/apiserver/shape"
	"github.com/synclint/synclint/internal/cluster/memo"
	"github.com/synclint/synclint/internal/model"
)

// NewestMinor is the release of Kubernetes 1 whose fields are known.
const NewestMinor = 37

// largestCRD is the size above which a CustomResourceDefinition is not read.
// Programs generate those, and reading them would take most of a run.
const largestCRD = 16 << 10

var checked memo.Memo[[]fault.Fault]

// Check returns the faults of an object. It finds none in a kind or version
// whose fields it does not know. The caller must not change the result.
func Check(o *model.Object) []fault.Fault {
	t := typeOf(o)
	isLargeCRD := o.GroupKind == model.CRDKind && len(o.JSON) > largestCRD
	if t == nil || isLargeCRD {
		return nil
	}
	return checked.Of(o.JSON, func() []fault.Fault {
		root := fault.Root()
		object, result := decode(root, o.JSON, t)
		if object != nil && !result.LostCollection {
			checkMeta(root, o.GroupKind, object)
			checkValues(root, reflect.ValueOf(object).Elem())
		}
		return fault.Settle(root.Faults(), result.Removed)
	})
}

// decode returns a pointer to a t that holds all of a document that fits, and
// records at root what does not. It returns nil if nothing can be read.
func decode(root *fault.Field, document []byte, t reflect.Type) (any, shape.Result) {
	object := reflect.New(t).Interface()
	// An unknown string may stand for any type, and may even decode as base64.
	if !model.IsUnknown(string(document)) && model.DecodeAllJSON(document, object) == nil {
		return object, shape.Result{}
	}

	var fields map[string]any
	if model.DecodeJSON(document, &fields) != nil {
		return nil, shape.Result{}
	}
	s := shape.Of(t)
	_, hasStatus := s.Properties["status"]
	result := shape.Check(root, fields, s, hasStatus)
	rest, err := json.Marshal(fields)
	object = reflect.New(t).Interface()
	if err != nil || model.DecodeJSON(rest, object) != nil {
		return nil, result
	}
	return object, result
}

// HasFieldsOf reports whether the built-in kind that has the name of an object's
// kind in an API version also has all its fields.
func HasFieldsOf(apiVersion string, o *model.Object) bool {
	t := types()[schema.FromAPIVersionAndKind(apiVersion, o.Kind)]
	if t == nil {
		return false
	}
	root := fault.Root()
	decode(root, o.JSON, t)
	return len(root.Faults()) == 0
}

package rules

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/synclint/synclint/internal/cluster/apiserver"
	"github.com/synclint/synclint/internal/cluster/apiserver/fault"
	"github.com/synclint/synclint/internal/model"
)

// defaultTypes holds the type that an object has if it states none.
var defaultTypes = map[model.GroupKind]string{
	model.SecretKind:  "Opaque",
	{Kind: "Service"}: "ClusterIP",
}

// fieldDefaults holds the values of fields that are left unset, where the field's name is enough to tell.
var fieldDefaults = map[string]string{
	"failureThreshold":       "3",
	"initialDelaySeconds":    "0",
	"privileged":             "false",
	"readOnlyRootFilesystem": "false",
	"successThreshold":       "1",
	"targetRevision":         "HEAD",
}

// droppedSeries groups dropped fields: those of an object that has many problems, or
// else one field across the objects of a kind, as when a manifest is copied.
func droppedSeries(o *model.Object, problem apiserver.Problem, problems int) string {
	const many = 4
	switch {
	case problem.Outcome != fault.Dropped:
		return ""
	case problems >= many:
		return "dropped fields of " + o.String()
	}
	isIndex := func(name string) bool {
		_, err := strconv.Atoi(name)
		return err == nil
	}
	field := slices.DeleteFunc(slices.Clone(problem.Path), isIndex)
	return "dropped field " + field.String() + " of " + o.Kind
}

// losesNothing reports whether an object is as it was meant although a field is
// dropped: the one that it stands for has its value anyway, it only told
// Kustomize how to merge a patch, it is a remark that SOPS leaves readable, or it
// states what holds anyway.
func losesNothing(o *model.Object, problem apiserver.Problem) bool {
	var doc any
	_ = o.Decode(&doc) // Every object is valid JSON.
	key := problem.Path[len(problem.Path)-1]
	isRemark := len(problem.Path) == 1 && strings.HasSuffix(key, "_unencrypted")
	if key == "$patch" || isRemark || statesTheObvious(o, doc, problem.Path) {
		return true
	}
	meant := problem.MeantPath()
	if meant == nil && problem.Path.String() == "metadata.type" {
		meant = model.Path{"type"}
	}
	if meant == nil {
		return false
	}
	value, _ := valueAt(doc, problem.Path)
	if actual, isSet := valueAt(doc, meant); isSet {
		return reflect.DeepEqual(value, actual)
	}
	name := meant[len(meant)-1]
	if name == "protocol" && slices.Contains(meant, "ports") {
		return value == "TCP"
	}
	if unset, isKnown := fieldDefaults[name]; isKnown {
		return fmt.Sprint(value) == unset
	}
	switch meant.String() {
	case "metadata.namespace":
		return value == o.Namespace
	case "type", "spec.type":
		return value == defaultTypes[o.GroupKind]
	}
	return false
}

// statesTheObvious reports whether a field that its kind lacks says nothing, or what the kind
// does in any case. People carry such fields over from a kind that has them.
func statesTheObvious(o *model.Object, doc any, field model.Path) bool {
	value, isSet := valueAt(doc, field)
	switch {
	case isSet && holdsOnlyNulls(value):
		return true
	case len(field) > 1 && field[len(field)-1] == "namespace":
		roleKind, _ := valueAt(doc, field[:len(field)-1].Join("kind"))
		return value == o.Namespace || roleKind == "ClusterRole"
	case len(field) > 3 && slices.Contains(field, "envFrom"):
		return importsKeyAnyway(doc, field)
	case o.Group == model.ApplicationKind.Group && slices.Contains(field, "syncPolicy"):
		isOption := slices.Contains([]string{"prune", "selfHeal", "allowEmpty"}, field[len(field)-1])
		automated, _ := valueAt(doc, field[:len(field)-1].Join("automated", field[len(field)-1]))
		return isOption && value == false && automated != true
	case field.String() == "type":
		return o.GroupKind == model.ConfigMapKind && value == "Opaque"
	}
	return false
}

// holdsOnlyNulls reports whether a value is null, or a mapping of such values. An empty
// mapping may mean something, as in "automated: {}".
func holdsOnlyNulls(value any) bool {
	fields, isMapping := value.(map[string]any)
	for _, child := range fields {
		if !holdsOnlyNulls(child) {
			return false
		}
	}
	return value == nil || (isMapping && len(fields) > 0)
}

// importsKeyAnyway reports whether an item of envFrom is written like one of env, and
// the variable is named as its key. envFrom imports every key under its own name.
func importsKeyAnyway(doc any, field model.Path) bool {
	item := field[:min(slices.Index(field, "envFrom")+2, len(field))]
	name, hasName := valueAt(doc, item.Join("name"))
	for _, ref := range []string{"secretRef", "configMapRef"} {
		if key, hasKey := valueAt(doc, item.Join(ref, "key")); hasKey {
			isAboutKey := slices.Equal(field, item.Join("name")) || slices.Equal(field, item.Join(ref, "key"))
			return isAboutKey && (!hasName || reflect.DeepEqual(name, key))
		}
	}
	return false
}

// valueAt returns a part of a decoded document, and whether it has that part.
func valueAt(doc any, path model.Path) (any, bool) {
	for _, name := range path {
		switch node := doc.(type) {
		case map[string]any:
			child, found := node[name]
			if !found {
				return nil, false
			}
			doc = child
		case []any:
			i, err := strconv.Atoi(name)
			if err != nil || i < 0 || i >= len(node) {
				return nil, false
			}
			doc = node[i]
		default:
			return nil, false
		}
	}
	return doc, true
}

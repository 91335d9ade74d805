package job

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"strings"

	"github.com/synclint/synclint/internal/kinds"
	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/origin"
)

// Valid reports whether a parsed object can be applied, and records why if it
// cannot. err is what parsing returned.
func (j *Job) Valid(o *model.Object, err error) bool {
	switch {
	case model.IsUnknown(o.Kind) || model.IsUnknown(o.Version):
		j.Gaps = append(j.Gaps, model.Gap{
			Kind:   model.UnreadObject,
			At:     origin.First(o.At(), j.At),
			Reason: "the kind of an object is not known",
			Remedy: "encrypt only the data, so that the kind and the metadata can be read",
		})
	case err != nil:
		j.Malformed(o, err)
	case o.Kind == "":
		j.Fail(o.At(), "add apiVersion and kind, or move the file away", "a document has no kind")
	case o.Version == "":
		j.Fail(o.At("apiVersion"), "add apiVersion", "%s has no apiVersion", o.ID)
	case o.Name == "":
		j.Fail(o.At("metadata", "name"), "add metadata.name", "the %s has no name", o.Kind)
		j.KeyBy("a " + o.Kind + " has no name")
	default:
		return true
	}
	return false
}

// Malformed records that a field of an object has the wrong type.
func (j *Job) Malformed(o *model.Object, err error) { j.WrongType(origin.Of(o), o.String(), err) }

// WrongType records why a part of an object, called what, cannot be decoded.
func (j *Job) WrongType(doc origin.Doc, what string, err error) {
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		j.Fail(doc, "correct it", "%s", err)
		return
	}
	var field model.Path
	for name := range strings.SplitSeq(wrong.Field, ".") {
		// The names of embedded structs are not fields.
		if name != "" && strings.ToLower(name[:1]) == name[:1] {
			field = append(field, name)
		}
	}
	if at := doc.At(field...); !j.Unknown(at, field.String(), at.Text()) {
		j.Fail(at, "correct the value's type; quote it if it is meant as text", "%s of %s cannot be a YAML %s", cmp.Or(field.String(), "the whole"), what, wrong.Value)
	}
}

// Unique reports whether no object comes twice, and records one that does.
// Kustomize refuses that.
func (j *Job) Unique(objects []*model.Object) bool {
	type versioned struct {
		model.ID
		version string
	}
	seen := make(map[versioned]bool, len(objects))
	for _, o := range objects {
		key := versioned{o.ID, o.Version}
		if seen[key] && !o.Stage.IsHook() && o.Stage != model.ChartCRD && !model.IsUnknown(o.Name) {
			j.Fail(o.At("metadata", "name"), "remove or rename one of them", "%s is rendered twice", o.ID)
			return false
		}
		seen[key] = o.Stage == model.MainStage
	}
	return true
}

// Describe gives an object the scope and resource of its kind, and puts it in
// a namespace if it needs one and names none. at is what chose that namespace.
func Describe(o *model.Object, info kinds.Info, namespace string, at model.Place) {
	o.Scope = info.Scope
	o.Resource = info.Resource
	switch {
	case o.Scope == model.ClusterScoped, o.Scope == model.ScopeGuessed && kinds.LooksClusterScoped(o.GroupKind):
		o.Namespace = ""
	case o.Namespace == "" && namespace != "":
		o.Namespace = namespace
		if at != nil {
			Redirect(o, at, "metadata", "namespace")
		}
	}
}

// Redirect makes one field of an object trace to another place.
func Redirect(o *model.Object, at model.Place, target ...string) {
	inner := o.Origin
	o.Origin = origin.Func(func(field model.Path) model.Site {
		if field.HasPrefix(target...) {
			return at.Locate()
		}
		return inner.Locate(field)
	})
}

// Anchor makes the fields of objects that no file of the repository holds
// trace to at.
func Anchor(objects []*model.Object, at model.Place) {
	for _, o := range objects {
		inner := o.Origin
		o.Origin = origin.Func(func(field model.Path) model.Site {
			if site := inner.Locate(field); site.File != "" {
				return site
			}
			return origin.Inexact(at.Locate())
		})
	}
}

// Implied returns a stand-in for an object that something else will make.
// fields are the object's top-level fields beside its identity.
func Implied(apiVersion string, id model.ID, fields map[string]any, from model.Origin) *model.Object {
	doc := map[string]any{"apiVersion": apiVersion, "kind": id.Kind}
	maps.Copy(doc, fields)
	metadata, _ := doc["metadata"].(map[string]any)
	metadata = maps.Clone(metadata)
	if metadata == nil {
		metadata = map[string]any{}
	}
	metadata["name"] = id.Name
	metadata["namespace"] = id.Namespace
	doc["metadata"] = metadata
	data, _ := json.Marshal(doc) // It came from JSON.
	o, _ := model.ParseObject(data)
	o.Origin = from
	o.Implied = true
	return o
}

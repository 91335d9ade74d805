package flux

import (
	"regexp"

	"github.com/synclint/synclint/internal/kinds"
	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/origin"
)

// checkRetyped fails on a variable that turns a ConfigMap's entry or a
// container's variable into a number or a boolean. Labels and annotations are
// left to the rule about them.
func (r *reconciler) checkRetyped(before, after *model.Object, v variables) {
	if !kinds.Lookup(after.GroupKind).Builtin || after.FluxSkips() {
		return
	}
	written := origin.Of(before)
	mark := r.Mark()
	for _, f := range stringFields(after) {
		if f.value.Type != model.Number && f.value.Type != model.Boolean {
			continue
		}
		if m := variableUse.FindStringSubmatch(written.Text(f.path...)); m != nil {
			r.Fail(written.At(f.path...), "Kustomize drops the quotes around a variable, so write ${Q}${NAME}${Q} with Q defined as a quote",
				"variable %s in %s is no string once it is filled in, so the API server refuses it", m[1], after.ID)
		}
	}
	if len(v.absent) > 0 {
		r.Doubt(mark, "a ConfigMap or Secret that is not in the repository gives the variable another value")
	}
}

var variableUse = regexp.MustCompile(`\$\{(\w+)`)

type stringField struct {
	path  model.Path
	value model.Value
}

type container struct {
	Env []struct {
		Value model.Value `json:"value"`
	} `json:"env"`
}

// stringFields lists the fields of an object that commonly hold a whole variable
// and take only strings.
func stringFields(o *model.Object) []stringField {
	var doc struct {
		Data       model.Values `json:"data"`
		StringData model.Values `json:"stringData"`
		Spec       struct {
			Template struct {
				Spec struct {
					Init []container `json:"initContainers"`
					Main []container `json:"containers"`
				} `json:"spec"`
			} `json:"template"`
		} `json:"spec"`
	}
	_ = o.Decode(&doc) // What has the right shape is enough.
	var fields []stringField
	addEntries := func(name string, values model.Values) {
		for _, key := range values.Keys() {
			fields = append(fields, stringField{model.Path{name, key}, values[key]})
		}
	}
	addEnv := func(name string, list []container) {
		for i, c := range list {
			for k, env := range c.Env {
				fields = append(fields, stringField{model.Path{"spec", "template", "spec", name, model.Index(i), "env", model.Index(k), "value"}, env.Value})
			}
		}
	}
	addEntries("data", doc.Data)
	addEntries("stringData", doc.StringData)
	addEnv("initContainers", doc.Spec.Template.Spec.Init)
	addEnv("containers", doc.Spec.Template.Spec.Main)
	return fields
}

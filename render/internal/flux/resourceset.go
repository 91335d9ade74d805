package flux

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/synclint/synclint/internal/kinds"
	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/gotemplate"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/manifest"
	"github.com/synclint/synclint/render/internal/origin"
)

type resourceSetSpec struct {
	Inputs             []gotemplate.Params `json:"inputs"`
	InputsFrom         []json.RawMessage   `json:"inputsFrom"`
	Resources          []json.RawMessage   `json:"resources"`
	ResourcesTemplate  string              `json:"resourcesTemplate"`
	CommonMetadata     model.Meta          `json:"commonMetadata"`
	ServiceAccountName string              `json:"serviceAccountName"`
	InputStrategy      struct {
		Name string `json:"name"`
	} `json:"inputStrategy"`
}

// ResourceSet fills j with the objects of a ResourceSet.
func ResourceSet(j *job.Job, object *model.Object) {
	spec, _ := model.SpecOf[resourceSetSpec](object)
	doc := origin.Of(object).At("spec")
	if spec.ServiceAccountName != "" {
		j.Caveat(doc.At("serviceAccountName"), "check the account with kubectl auth can-i", "the permissions of its account %s are not checked", spec.ServiceAccountName)
	}
	if len(spec.InputsFrom) > 0 || spec.InputStrategy.Name == "Permute" {
		j.Gap(doc.At("inputsFrom"), "check what it generates by other means", "the inputs that its providers give are not known")
		if len(spec.Inputs) == 0 || spec.InputStrategy.Name == "Permute" {
			return
		}
	}
	r := gotemplate.Request{Flux: true, Params: spec.Inputs, Options: []string{"missingkey=error"}}
	if r.Params == nil {
		r.Params = []gotemplate.Params{nil}
	}
	for i, input := range r.Params {
		id := j.Placeholders.New("<id "+model.Index(i)+">", "the operator chooses the id of an input", "use another input where it matters")
		r.Params[i] = gotemplate.Params{"id": id, "provider": gotemplate.Params{
			"apiVersion": object.APIVersion(), "kind": object.Kind, "name": object.Name, "namespace": object.Namespace,
		}}
		maps.Copy(r.Params[i], input)
	}
	var places []origin.Doc
	for i, resource := range spec.Resources {
		text, _ := yaml.JSONToYAML(resource) // It is JSON.
		r.Templates = append(r.Templates, string(text))
		places = append(places, doc.At("resources", model.Index(i)))
	}
	r.Templates = append(r.Templates, spec.ResourcesTemplate)
	places = append(places, doc.At("resourcesTemplate"))

	texts, problem := gotemplate.Evaluate(j, r)
	if problem != nil {
		j.Problem(places[problem.Line], "correct the template, or give every input that key", problem)
	}
	if problem == nil {
		admitSteeringInputs(j, doc.At("inputs"), r.Params, texts)
	}
	seen := map[model.ID]bool{}
	for _, row := range texts {
		for i, text := range row {
			docs, err := manifest.Decode([]byte(text))
			if err != nil {
				j.Fail(places[i], "correct the template", "what a template prints is not valid: %s", err)
			}
			for _, d := range docs {
				o := d.Object
				o.Origin = origin.Everything(places[i])
				if i < len(spec.Resources) {
					o.Origin = places[i].Origin()
				}
				if o.Annotation(path.Join(object.Group, "reconcile")) != "disabled" && j.Valid(o, d.Err) && !seen[o.ID] {
					seen[o.ID] = true
					job.Describe(o, kinds.Lookup(o.GroupKind), "", nil)
					addCommonMetadata(o, object, spec.CommonMetadata)
					j.Objects = append(j.Objects, o)
				}
			}
		}
	}
}

// admitSteeringInputs records a gap if an input is unknown and the templates do not
// print it. They then test it, so what they would really yield is not known.
func admitSteeringInputs(j *job.Job, at origin.Doc, inputs []gotemplate.Params, texts [][]string) {
	for i, input := range inputs {
		for _, key := range slices.Sorted(maps.Keys(input)) {
			value, _ := input[key].(string)
			placeholder := model.PlaceholderIn(value)
			isPrinted := slices.ContainsFunc(texts[i], func(text string) bool { return strings.Contains(text, placeholder) })
			isOperatorsOwn := key == "id" // Every input has it, whether or not a template wants it.
			if placeholder != "" && !isOperatorsOwn && !isPrinted {
				j.Unknown(at.At(model.Index(i), key), "the input", value)
				return
			}
		}
	}
}

package argocd

import (
	"encoding/json"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"

	"github.com/synclint/synclint/internal/kinds"
	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/origin"
)

type setSpec struct {
	GoTemplate        bool              `json:"goTemplate"`
	GoTemplateOptions []string          `json:"goTemplateOptions"`
	Generators        []json.RawMessage `json:"generators"`
	Template          json.RawMessage   `json:"template"`
	TemplatePatch     string            `json:"templatePatch"`
	SyncPolicy        struct {
		PreserveResourcesOnDeletion bool `json:"preserveResourcesOnDeletion"`
	} `json:"syncPolicy"`
}

// A set is an ApplicationSet being expanded.
type set struct {
	*job.Job
	target job.Target
	object *model.Object
	spec   setSpec
	doc    origin.Doc
	// mentioned is nil until mentionedKeys fills it in.
	mentioned [][]string
	// gaveDefaultName is true once a generator has named a local cluster that has no Secret.
	gaveDefaultName bool
}

// Generate fills j with the Applications of an ApplicationSet.
func Generate(j *job.Job, target job.Target, object *model.Object) {
	var whole struct {
		Spec setSpec `json:"spec"`
	}
	if err := object.Decode(&whole); err != nil {
		j.Malformed(object, err)
		return
	}
	s := &set{Job: j, target: target, object: object, spec: whole.Spec, doc: origin.Of(object).At("spec")}
	for i, raw := range s.spec.Generators {
		at := s.doc.At("generators", model.Index(i))
		g, ok := s.decode(raw, at)
		if !ok {
			continue
		}
		earlier := len(j.Objects)
		s.instantiate(g, s.generate(g, at), at)
		for _, app := range j.Objects[earlier:] {
			app.Generator = i + 1
		}
	}

	seen := map[string]bool{}
	j.Objects = slices.DeleteFunc(j.Objects, func(o *model.Object) bool {
		repeated := seen[o.Name]
		seen[o.Name] = true
		if repeated {
			mark := j.Mark()
			j.Fail(s.doc.At("template", "metadata", "name"), "put what tells them apart into the name", "it generates more than one Application called %s", o.Name)
			if model.IsUnknown(string(o.JSON)) || !j.Complete() {
				j.Doubt(mark, "what is not known tells the names apart")
			}
		}
		return repeated
	})
}

// instantiate makes one Application for each set of parameters.
func (s *set) instantiate(g generator, sets []paramSet, at origin.Doc) {
	template := s.spec.Template
	layers := []origin.Layer(nil)
	if kind, own := g.template(); !isEmpty(own) {
		if merged, err := jsonpatch.MergePatch(template, withoutZeroes(own)); err == nil {
			template = merged
			layers = []origin.Layer{origin.Merged(at.At(kind, "template"))}
		}
	}
	apps, ok := s.fill(template, sets, s.doc.At("template"))
	var patches []json.RawMessage
	if ok && s.spec.TemplatePatch != "" {
		quoted, _ := json.Marshal(s.spec.TemplatePatch) // Strings always encode.
		patches, ok = s.fill(quoted, sets, s.doc.At("templatePatch"))
	}
	for i := 0; ok && i < len(apps); i++ {
		app := apps[i]
		if patches != nil {
			app = s.patch(app, patches[i])
			if app == nil {
				return
			}
		}
		o, err := model.ParseObject(s.complete(app))
		o.Origin = s.origin(o.JSON, layers, sets[i])
		o.Presumed = sets[i].symbolic || s.presumesLocalName(o)
		job.Describe(o, kinds.Lookup(o.GroupKind), "", nil)
		if s.Valid(o, err) && s.isNameValid(o) {
			s.Objects = append(s.Objects, o)
		}
	}
}

// patch applies a filled-in templatePatch, which cannot change the project.
func (s *set) patch(app, quoted json.RawMessage) json.RawMessage {
	var text string
	_ = json.Unmarshal(quoted, &text) // It was a string before it was filled in.
	patch, err := yamldoc.ToJSON([]byte(text))
	if err == nil && string(patch) == "null" {
		return app
	}
	var patched []byte
	if err == nil {
		patched, err = jsonpatch.MergePatch(app, patch)
	}
	if err != nil {
		s.Fail(s.doc.At("templatePatch"), "correct the template", "what templatePatch prints is not valid: %s", err)
		return nil
	}
	before, _ := model.SpecOf[model.ApplicationSpec](&model.Object{JSON: app})
	project, _ := json.Marshal(map[string]any{"spec": map[string]string{"project": before.Project}})
	patched, _ = jsonpatch.MergePatch(patched, project) // Both are objects.
	return patched
}

// complete turns a filled-in template into an Application.
func (s *set) complete(app json.RawMessage) []byte {
	var doc struct {
		APIVersion string                     `json:"apiVersion"`
		Kind       string                     `json:"kind"`
		Metadata   map[string]json.RawMessage `json:"metadata"`
		Spec       json.RawMessage            `json:"spec,omitempty"`
	}
	_ = json.Unmarshal(app, &doc) // What is malformed is left without a name.
	if doc.Metadata == nil {
		doc.Metadata = map[string]json.RawMessage{}
	}
	doc.APIVersion = s.object.APIVersion()
	doc.Kind = model.ApplicationKind.Kind
	doc.Metadata["namespace"], _ = json.Marshal(s.object.Namespace)
	if doc.Metadata["finalizers"] == nil && !s.spec.SyncPolicy.PreserveResourcesOnDeletion {
		doc.Metadata["finalizers"] = []byte(`["resources-finalizer.argocd.argoproj.io"]`)
	}
	data, _ := json.Marshal(doc) // It came from JSON.
	return data
}

// origin traces an Application's field to the parameter that is its whole
// value, to templatePatch, or to the template.
func (s *set) origin(rendered []byte, layers []origin.Layer, params paramSet) model.Origin {
	template := s.doc.At("template")
	app := origin.Untraced(rendered)
	stack := origin.Stack(rendered, func() (model.Origin, []origin.Layer) { return origin.Aligned(template, rendered), layers })
	return origin.Func(func(field model.Path) model.Site {
		isMetadata := len(field) > 1 && (field[len(field)-2] == string(model.Labels) || field[len(field)-2] == string(model.Annotations))
		isPath := len(field) > 2 && field[len(field)-1] == "path"
		if value := app.Text(field...); (isMetadata || isPath) && value != "" && value != template.Text(field...) {
			for _, doc := range params.from {
				if found, ok := doc.Search(func(text string) bool { return text == value }); ok && found.Locate().File != "" {
					return origin.Inexact(found.Locate())
				}
			}
		}
		if site, ok := s.inPatch(field); ok {
			return site
		}
		return stack.Locate(field)
	})
}

// inPatch finds a field in templatePatch, if that comes closer than the template.
func (s *set) inPatch(field model.Path) (model.Site, bool) {
	outlines := origin.Outlines(strings.Split(s.spec.TemplatePatch, "\n"))
	if len(outlines) == 0 {
		return model.Site{}, false
	}
	found, depth := outlines[0].Find(field)
	if depth < 2 {
		return model.Site{}, false
	}
	patchSetsIt := depth == len(field) && found.Value != ""
	templateComesAsClose := s.doc.At("template").At(field[:depth]...).Node() != nil
	if templateComesAsClose && !patchSetsIt {
		return model.Site{}, false
	}
	site := origin.Inexact(s.doc.At("templatePatch").Locate())
	if site.File != "" && strings.Contains(strings.TrimSpace(s.spec.TemplatePatch), "\n") {
		site = model.Site{Position: model.Position{File: site.File, Line: site.Line + found.Line, Base: site.Base}}
	}
	return site, true
}

// withoutZeroes drops the empty fields of a generator's template, which the CRD
// obliges people to write and which override nothing.
func withoutZeroes(template json.RawMessage) []byte {
	var fields map[string]json.RawMessage
	if json.Unmarshal(template, &fields) != nil {
		return template
	}
	for key, value := range fields {
		if isEmpty(value) {
			delete(fields, key)
		} else {
			fields[key] = withoutZeroes(value)
		}
	}
	data, _ := json.Marshal(fields) // It came from JSON.
	return data
}

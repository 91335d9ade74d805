package flux

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/synclint/synclint/internal/kinds"
	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/gotemplate"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/kustomize"
	"github.com/synclint/synclint/render/internal/manifest"
	"github.com/synclint/synclint/render/internal/origin"
)

type instanceSpec struct {
	Distribution struct {
		Version model.Value `json:"version"`
	} `json:"distribution"`
	Cluster struct {
		Multitenant                 bool   `json:"multitenant"`
		TenantDefaultServiceAccount string `json:"tenantDefaultServiceAccount"`
	} `json:"cluster"`
	Sync *struct {
		Name string `json:"name"`
		Kind string `json:"kind"`
		URL  string `json:"url"`
		Ref  string `json:"ref"`
		Path string `json:"path"`
		// PullSecret names the Secret with the source's credentials.
		PullSecret string `json:"pullSecret"`
	} `json:"sync"`
	Kustomize struct {
		Patches []types.Patch `json:"patches"`
	} `json:"kustomize"`
}

// SyncPath returns the path that a FluxInstance syncs, if it does.
func SyncPath(o *model.Object) (string, bool) {
	spec, _ := model.SpecOf[instanceSpec](o)
	if spec.Sync == nil || spec.Sync.URL == "" {
		return "", false
	}
	return job.CleanPath(spec.Sync.Path), true
}

// SyncsArtifact reports whether a FluxInstance syncs something other than Git.
func SyncsArtifact(o *model.Object) bool {
	spec, _ := model.SpecOf[instanceSpec](o)
	return spec.Sync != nil && cmp.Or(spec.Sync.Kind, "GitRepository") != "GitRepository"
}

// Sync returns the source and the Kustomization that flux-operator makes for a
// FluxInstance (v0.58.1, internal/builder/templates.go).
func Sync(j *job.Job, o *model.Object) []*model.Object {
	spec, _ := model.SpecOf[instanceSpec](o)
	if _, ok := SyncPath(o); !ok {
		return nil
	}
	sync := spec.Sync
	namespace := cmp.Or(o.Namespace, System)
	name := cmp.Or(sync.Name, namespace)
	kind := cmp.Or(sync.Kind, "GitRepository")
	refKey := "name"
	if kind != "GitRepository" {
		refKey = "tag"
	}
	kustomization := map[string]any{"path": sync.Path, "prune": true, "sourceRef": map[string]string{"kind": kind, "name": name}}
	if spec.Cluster.Multitenant {
		kustomization["serviceAccountName"] = "kustomize-controller"
	}
	source := map[string]any{"url": sync.URL, "ref": map[string]string{refKey: sync.Ref}}
	if sync.PullSecret != "" {
		source["secretRef"] = map[string]string{"name": sync.PullSecret}
	}
	from := origin.Func(func(field model.Path) model.Site {
		if field.HasPrefix("spec", "path") {
			return o.At("spec", "sync", "path").Locate()
		}
		return origin.Inexact(o.At("spec", "sync").Locate())
	})
	objects := []*model.Object{
		job.Implied(SourceGroup+"/v1", SourceID(model.Reference{Kind: kind, Name: name}, namespace),
			map[string]any{"spec": source}, from),
		job.Implied(model.KustomizationKind.Group+"/v1", model.KustomizationKind.ID(namespace, name), map[string]any{"spec": kustomization}, from),
	}
	for i, o := range objects {
		objects[i] = patched(j, o, spec.Kustomize.Patches)
		job.Describe(objects[i], kinds.Lookup(o.GroupKind), "", nil)
	}
	return objects
}

// patched applies those of an instance's patches that are for an object.
func patched(j *job.Job, o *model.Object, patches []types.Patch) *model.Object {
	k := types.Kustomization{Resources: []string{"object.yaml"}}
	for _, patch := range patches {
		if patch.Target != nil && patch.Target.Kind == o.Kind {
			k.Patches = append(k.Patches, patch)
		}
	}
	if k.Patches == nil {
		return o
	}
	config, _ := json.Marshal(k) // It came from JSON.
	t := tree.New(map[string]*tree.File{"kustomization.yaml": tree.Bytes("", config), "object.yaml": tree.Bytes("", o.JSON)})
	// The real object has more fields, so a patch that fails here may work there.
	built := kustomize.Build(&job.Job{Env: j.Env, Context: j.Context}, kustomize.Options{Tree: t, Dir: "."})
	if len(built) != 1 {
		return o
	}
	built[0].Origin = o.Origin
	built[0].Implied = true
	return built[0]
}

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

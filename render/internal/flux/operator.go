package flux

import (
	"cmp"
	"encoding/json"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/synclint/synclint/internal/kinds"
	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/kustomize"
	"github.com/synclint/synclint/render/internal/origin"
)

type instanceSpec struct {
	Distribution struct {
		Version  model.Value `json:"version"`
		Artifact string      `json:"artifact"`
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

package flux

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/synclint/synclint/internal/kinds"
	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/helm"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/kustomize"
	"github.com/synclint/synclint/render/internal/origin"
)

// NewRelease works out Helm's defaults for a HelmRelease.
func NewRelease(object *model.Object, spec model.HelmReleaseSpec) *model.Release {
	r := &model.Release{Spec: spec, Name: spec.ReleaseName, Storage: cmp.Or(spec.StorageNamespace, object.Namespace)}
	if r.Name == "" {
		r.Name = object.Name
		if spec.TargetNamespace != "" {
			r.Name = spec.TargetNamespace + "-" + object.Name
		}
	}
	const maxName = 53 // Helm's limit
	if len(r.Name) > maxName && !model.IsUnknown(r.Name) {
		r.Name = fmt.Sprintf("%s-%.6x", r.Name[:40], sha256.Sum256([]byte(r.Name)))
	}
	return r
}

// HelmRelease fills j with the objects of a HelmRelease, and completes release.
func HelmRelease(j *job.Job, target job.Target, object *model.Object, release *model.Release) {
	r := &reconciler{Job: j, target: target, object: object}
	spec := &release.Spec
	settings := target.Home.Flux()
	release.Helm3 = settings.Helm3Defaults()
	if spec.Install.ServerSideApply != nil && settings.Version.AtLeast(2, 8) {
		release.Helm3 = !*spec.Install.ServerSideApply
	}
	var doc struct {
		Spec struct {
			actions
			ValuesFrom    []valuesReference `json:"valuesFrom"`
			PostRenderers []struct {
				Kustomize edits `json:"kustomize"`
			} `json:"postRenderers"`
		} `json:"spec"`
	}
	if err := object.Decode(&doc); err != nil {
		j.Malformed(object, err)
		return
	}

	rel := helm.Release{View: target.Cluster, Settings: helm.Settings{
		Release: release.Name, Namespace: cmp.Or(spec.TargetNamespace, object.Namespace), Kubernetes: target.Kubernetes,
		Route: helm.Kustomize, Helm: helm.OfFlux(settings),
		CRDs: !spec.Install.SkipCRDs && spec.Install.CRDs != "Skip", SkipSchema: spec.Install.DisableSchemaValidation,
		PostRenderersHooks: postRendersHooks(spec, settings),
	}}
	rel.PostRenderersAt = origin.Of(object).At("spec", "postRenderers")
	for _, p := range doc.Spec.PostRenderers {
		rel.PostRenderers = append(rel.PostRenderers, p.Kustomize.kustomization())
	}
	r.findChart(&rel, spec, settings.Helm)
	release.ChartName = rel.Name
	mark := j.Mark()
	if spec.ReleaseName != "" {
		helm.CheckName(j, spec.ReleaseName, object.At("spec", "releaseName"))
	}
	rel.Values = r.values(doc.Spec.ValuesFrom, spec.Values, settings.Version)
	if !j.CompleteSince(mark) || len(j.Failures) > 0 {
		return
	}

	objects := helm.Render(j, rel)
	job.Anchor(objects, j.At)
	for _, o := range objects {
		var applied bool
		o.Stage, applied = doc.Spec.stage(o)
		if !applied {
			continue
		}
		isPostRenderedHook := o.Stage.IsHook() && rel.PostRenderersHooks
		if o.Stage == model.MainStage || isPostRenderedHook {
			r.tracePostRenderers(o, rel.PostRenderers)
			addCommonMetadata(o, object, spec.CommonMetadata)
		}
		j.Objects = append(j.Objects, o)
	}
	j.Unique(j.Objects)
	for _, o := range j.Objects {
		job.Describe(o, kinds.Lookup(o.GroupKind), rel.Namespace, TargetAt(object, spec.TargetNamespace))
	}
}

// actions are the blocks of a HelmRelease that can each turn their hooks off.
type actions struct {
	Install   action `json:"install"`
	Upgrade   action `json:"upgrade"`
	Rollback  action `json:"rollback"`
	Uninstall action `json:"uninstall"`
	Test      tests  `json:"test"`
}

type tests struct {
	Enable  bool `json:"enable"`
	Filters []struct {
		Name    string `json:"name"`
		Exclude bool   `json:"exclude"`
	} `json:"filters"`
}

// runs reports whether the test with a name is run.
func (t tests) runs(name string) bool {
	onlySome := false
	included := false
	for _, f := range t.Filters {
		if f.Exclude && f.Name == name {
			return false
		}
		onlySome = onlySome || !f.Exclude
		included = included || f.Name == name
	}
	return t.Enable && (included || !onlySome)
}

type action struct {
	DisableHooks bool `json:"disableHooks"`
}

// stage is helm.Stage, less the events whose hooks are turned off, and with
// tests if they are turned on.
func (a actions) stage(o *model.Object) (model.Stage, bool) {
	stage, applied := helm.Stage(o)
	events := helm.HookEvents(o, helm.HookAnnotation)
	if !applied || !stage.IsHook() {
		isTest := slices.Contains(events, "test") || slices.Contains(events, "test-success")
		isRunTest := isTest && a.Test.runs(o.Name)
		return stage, applied || isRunTest
	}
	runs := func(name string, block action) bool {
		return !block.DisableHooks && (slices.Contains(events, "pre-"+name) || slices.Contains(events, "post-"+name))
	}
	if runs("install", a.Install) {
		return stage, true
	}
	return model.LateHook, runs("upgrade", a.Upgrade) || runs("rollback", a.Rollback) || runs("delete", a.Uninstall)
}

// TargetAt returns the field that chooses a release's namespace.
func TargetAt(object *model.Object, targetNamespace string) model.Place {
	if targetNamespace == "" {
		return object.At("metadata", "namespace")
	}
	return object.At("spec", "targetNamespace")
}

// postRendersHooks takes Flux 2.8, whose patch releases differ, to post-render
// hooks unless its image says otherwise, since that proves no key missing.
func postRendersHooks(spec *model.HelmReleaseSpec, settings model.FluxSettings) bool {
	if spec.PostRenderStrategy != "" {
		return spec.PostRenderStrategy != "nohooks"
	}
	v := settings.HelmController
	reverted := v.Major == 1 && v.Minor == 5 && (v.Patch == 4 || v.Patch == 5)
	return !settings.Helm3Defaults() && !reverted
}

func (r *reconciler) tracePostRenderers(o *model.Object, renderers []types.Kustomization) {
	if len(renderers) == 0 {
		return
	}
	base := o.Origin
	id := o.ID
	o.Origin = origin.Stack(o.JSON, func() (model.Origin, []origin.Layer) {
		var layers []origin.Layer
		for i, k := range slices.Backward(renderers) {
			doc := origin.Of(r.object).At("spec", "postRenderers", model.Index(i), "kustomize")
			layers = append(layers, kustomize.PatchLayers(&k, doc, id)...)
		}
		return base, layers
	})
}

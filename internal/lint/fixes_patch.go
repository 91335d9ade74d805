package lint

import (
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/synclint/synclint/internal/model"
)

// A patchFix adds a key by patching an object that the repository does not
// spell out: one that a chart prints, or that a remote base holds.
type patchFix struct {
	edits         []model.Edit
	help, snippet string
}

// A patchEntry is an item of a kustomization's patches.
type patchEntry struct {
	Target patchTarget `json:"target"`
	Patch  string      `json:"patch"`
}

type patchTarget struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// A postRenderer is an item of a HelmRelease's postRenderers.
type postRenderer struct {
	Kustomize struct {
		Patches []patchEntry `json:"patches"`
	} `json:"kustomize"`
}

// errNotForPatching means that a patch is not the way to mend a finding.
var errNotForPatching = errors.New("the finding is not about a key that a patch should add")

// patchFor returns the patches that give all the instances of a finding their key.
func patchFor(group []instance) (patchFix, error) {
	var patches []patchEntry
	for _, in := range group {
		patch, err := patchOf(in)
		if err != nil {
			return patchFix{}, err
		}
		if !slices.Contains(patches, patch) {
			patches = append(patches, patch)
		}
	}
	d := group[0].Via
	isElsewhere := func(in instance) bool { return in.Via.ID() != d.ID() }
	switch {
	case slices.ContainsFunc(group, isElsewhere):
		return patchFix{}, errors.New("no value sets it, and several deliveries would each need a patch")
	case d.Release != nil:
		var renderer postRenderer
		renderer.Kustomize.Patches = patches
		return appendAll(d.Spec.At("spec", "postRenderers"), "postRenderers", "add it with a post-renderer, under the HelmRelease's spec", renderer), nil
	case d.Flux != nil:
		return appendAll(d.Spec.At("spec", "patches"), "patches", "add it with a patch, under the Kustomization's spec", patches...), nil
	case d.App != nil && d.App.Patches != nil:
		return appendAll(d.App.Patches, "patches", "add it with a patch in "+d.App.Patches.Locate().File, patches...), nil
	case d.App != nil && group[0].site.InValues:
		return patchFix{}, errors.New("no value of the chart sets it, and Argo CD patches a chart only if a kustomization renders it")
	}
	return patchFix{}, errNotForPatching
}

// patchOf returns the merge patch that gives one instance its key.
func patchOf(in instance) (patchEntry, error) {
	field, isField := in.At.(model.Ref)
	if !isField || in.Via == nil || len(in.Fix) != 1 || in.Fix[0].Op != model.Set || len(field.Path) < 3 {
		return patchEntry{}, errNotForPatching
	}
	o := field.Object
	isKey := slices.Contains(model.Sections, model.Section(field.Path[len(field.Path)-2]))
	// The repository's own manifests and templates are better edited than patched.
	inRemoteManifest := in.site.Field == nil && in.site.Block == nil && len(in.Via.Charts) == 0 && len(field.Path) > 3
	isForeign := in.site.InValues || inRemoteManifest
	if !isKey || !isForeign || o.Delivery != in.Via || model.IsUnknown(o.Name) {
		return patchEntry{}, errNotForPatching
	}
	if release := in.Via.Release; release != nil && !isPostRendered(o, release) {
		return patchEntry{}, errors.New("no value of the chart sets it, and this release's post-renderers do not see its hooks and CRDs")
	}
	var nested any = in.Fix[0].Value
	for _, name := range slices.Backward(field.Path[1:]) {
		if _, err := strconv.Atoi(name); err == nil {
			return patchEntry{}, errors.New("no value sets it, and a merge patch cannot reach into the list that holds it")
		}
		nested = map[string]any{name: nested}
	}
	metadata := map[string]any{"name": o.Name}
	doc := map[string]any{"apiVersion": o.APIVersion(), "kind": o.Kind, "metadata": metadata}
	if field.Path[0] == "metadata" {
		section := field.Path[1]
		metadata[section] = nested.(map[string]any)[section]
	} else {
		doc[field.Path[0]] = nested
	}
	text, err := yaml.Marshal(doc)
	return patchEntry{Target: patchTarget{o.Kind, o.Name}, Patch: strings.TrimSuffix(string(text), "\n")}, err
}

func isPostRendered(o *model.Object, release *model.Release) bool {
	if !o.Stage.IsHook() {
		return o.Stage == model.MainStage
	}
	if strategy := release.Spec.PostRenderStrategy; strategy != "" {
		return strategy != "nohooks"
	}
	return !o.Delivery.Home.Flux.Helm3Defaults()
}

// appendAll returns the fix that adds items to the list at a place, called name.
func appendAll[T any](list model.Place, name, help string, items ...T) patchFix {
	snippet, _ := yaml.Marshal(map[string][]T{name: items}) // They hold only strings.
	fix := patchFix{help: help, snippet: strings.TrimSuffix(string(snippet), "\n")}
	for _, item := range items {
		text, _ := json.Marshal(item) // They hold only strings.
		fix.edits = append(fix.edits, model.Edit{Op: model.Append, At: list, Value: model.Value{Text: string(text), Type: model.Collection}})
	}
	return fix
}

package kustomize

import (
	"cmp"
	"maps"
	"slices"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/synclint/synclint/render/internal/origin"
)

// Edits are what a controller writes into the top kustomization. Names and the
// namespace replace its own; lists and maps extend them.
type Edits struct {
	types.Kustomization
	// Doc is the block that spells them, and NamespaceKey its name for the namespace.
	Doc          origin.Doc
	NamespaceKey string
}

func (e *Edits) isEmpty() bool { return e == nil || string(encode(e.Kustomization)) == "{}" }

// edit writes the controller's edits into the top kustomization.
func (p *plan) edit(n *node) {
	e := p.opts.Edits
	if e.isEmpty() {
		return
	}
	k := &n.spec
	n.changed = true
	k.Namespace = cmp.Or(e.Namespace, k.Namespace)
	k.NamePrefix = cmp.Or(e.NamePrefix, k.NamePrefix)
	k.NameSuffix = cmp.Or(e.NameSuffix, k.NameSuffix)
	k.Components = slices.Concat(k.Components, e.Components)
	k.Patches = slices.Concat(k.Patches, e.Patches)
	k.PatchesStrategicMerge = slices.Concat(k.PatchesStrategicMerge, e.PatchesStrategicMerge)
	k.Labels = slices.Concat(k.Labels, e.Labels)
	k.CommonLabels = union(k.CommonLabels, e.CommonLabels)
	k.CommonAnnotations = union(k.CommonAnnotations, e.CommonAnnotations)
	k.Images = replaceByName(k.Images, e.Images, func(i types.Image) string { return i.Name })
	k.Replicas = replaceByName(k.Replicas, e.Replicas, func(r types.Replica) string { return r.Name })
}

func union(bottom, top map[string]string) map[string]string {
	out := map[string]string{}
	maps.Copy(out, bottom)
	maps.Copy(out, top)
	return out
}

func replaceByName[T any](old, added []T, name func(T) string) []T {
	return append(slices.DeleteFunc(slices.Clone(old), func(item T) bool {
		return slices.ContainsFunc(added, func(other T) bool { return name(other) == name(item) })
	}), added...)
}

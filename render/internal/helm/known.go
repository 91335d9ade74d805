package helm

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/origin"
)

// The charts whose values are understood without the chart.
const (
	ArgoCDChart       = "argo-cd"
	ArgoAppsChart     = "argocd-apps"
	FluxInstanceChart = "flux-instance"
)

// Imply returns the deliveries and projects that a chart of known shape makes
// from its values.
func Imply(chart, namespace string, values *model.Object) []*model.Object {
	switch chart {
	case ArgoAppsChart:
		return slices.Concat(
			argoObjects(values, "projects", model.AppProjectKind, namespace),
			argoObjects(values, "applications", model.ApplicationKind, namespace),
			argoObjects(values, "applicationsets", model.ApplicationSetKind, namespace),
		)
	case FluxInstanceChart:
		var v struct {
			Instance map[string]any `json:"instance"`
		}
		if values.Decode(&v) == nil && v.Instance != nil {
			id := model.FluxInstanceKind.ID(cmp.Or(namespace, "flux-system"), "flux")
			return []*model.Object{job.Implied("fluxcd.controlplane.io/v1", id, map[string]any{"spec": v.Instance}, specAt(values.At("instance")))}
		}
	}
	return nil
}

// argoObjects reads one of argocd-apps' collections, which is a map from
// version 2 on and a list before. An entry is a spec with its metadata mixed in.
func argoObjects(values *model.Object, key string, kind model.GroupKind, namespace string) []*model.Object {
	var top map[string]json.RawMessage
	_ = values.Decode(&top) // Values are a map.
	var entries map[string]map[string]any
	var list []map[string]any
	if json.Unmarshal(top[key], &list) == nil {
		entries = map[string]map[string]any{}
		for i, entry := range list {
			entries[model.Index(i)] = entry
		}
	} else if json.Unmarshal(top[key], &entries) != nil {
		return nil
	}

	var objects []*model.Object
	for _, index := range slices.Sorted(maps.Keys(entries)) {
		spec := entries[index]
		if len(spec) == 0 {
			continue
		}
		name, _ := spec["name"].(string)
		ns, _ := spec["namespace"].(string)
		metadata := map[string]any{}
		for from, to := range map[string]string{"additionalLabels": "labels", "additionalAnnotations": "annotations", "finalizers": "finalizers"} {
			if value, ok := spec[from]; ok {
				metadata[to] = value
			}
			delete(spec, from)
		}
		delete(spec, "name")
		delete(spec, "namespace")
		id := kind.ID(cmp.Or(ns, namespace), cmp.Or(name, index))
		fields := map[string]any{"metadata": metadata, "spec": spec}
		objects = append(objects, job.Implied("argoproj.io/v1alpha1", id, fields, specAt(values.At(key, index))))
	}
	return objects
}

// specAt returns the origin of an object whose spec stands at a place in values.
func specAt(spec model.Ref) model.Origin {
	return origin.Func(func(field model.Path) model.Site {
		if field.HasPrefix("spec") {
			return spec.At(field[1:]...).Locate()
		}
		return origin.Inexact(spec.Locate())
	})
}

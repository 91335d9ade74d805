package change

import (
	"bytes"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// NewChartVersion returns the head's line that gives a delivery of the base
// another version of its chart, if the change does that.
func (x *Diff) NewChartVersion(prior *model.Delivery) (model.Ref, bool) {
	next := x.Successor(prior)
	if next == nil {
		return model.Ref{}, false
	}
	switch {
	case prior.App != nil:
		old, _ := prior.App.ActiveSources()
		now, paths := next.App.ActiveSources()
		for i, source := range now {
			if i < len(old) && source.Chart != "" && source.TargetRevision != old[i].TargetRevision {
				return next.Spec.At(paths[i].Join("targetRevision")...), true
			}
		}
	case prior.Release != nil && prior.Release.Spec.Chart != nil && next.Release.Spec.Chart != nil:
		if prior.Release.Spec.Chart.Spec.Version != next.Release.Spec.Chart.Spec.Version {
			return next.Spec.At("spec", "chart", "spec", "version"), true
		}
	case prior.Release != nil:
		old := chartSource(x.base.Home(prior), prior)
		now := chartSource(x.head.Home(next), next)
		if old != nil && now != nil && !bytes.Equal(old.JSON, now.JSON) {
			return sourceVersion(now), true
		}
	}
	return model.Ref{}, false
}

// chartSource returns the object that a release's chartRef names, or nil.
func chartSource(home *cluster.Cluster, release *model.Delivery) *model.Object {
	ref := release.Release.Spec.ChartRef
	if ref == nil || home == nil {
		return nil
	}
	namespace := ref.Namespace
	if namespace == "" {
		namespace = release.Namespace
	}
	return home.Object(model.GroupKind{Group: "source.toolkit.fluxcd.io", Kind: ref.Kind}.ID(namespace, ref.Name))
}

func sourceVersion(source *model.Object) model.Ref {
	if source.Kind == "HelmChart" {
		return source.At("spec", "version")
	}
	spec, _ := model.SpecOf[struct {
		Ref model.Values `json:"ref"`
	}](source)
	for _, field := range []string{"digest", "semver", "tag"} {
		if _, set := spec.Ref[field]; set {
			return source.At("spec", "ref", field)
		}
	}
	return source.At("spec", "ref")
}

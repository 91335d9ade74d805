package discover

import (
	"slices"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/origin"
)

// Unreached returns the complete Applications, ApplicationSets, Kustomizations
// and HelmReleases in the plain files beneath a directory that are not reached.
func (ix *Index) Unreached(dir string, isReached func(file string) bool) []*model.Object {
	var objects []*model.Object
	for _, e := range ix.files {
		isPatch := len(ix.usedBy[e.name]) > 0
		if isPatch || !tree.Within(e.name, dir) || isReached(e.name) {
			continue
		}
		declared := ix.objectsIn(e, model.ApplicationKind, model.ApplicationSetKind, model.KustomizationKind, model.HelmReleaseKind)
		objects = append(objects, slices.DeleteFunc(declared, func(o *model.Object) bool { return !isComplete(o) })...)
	}
	return objects
}

// isComplete reports whether a delivery names its source, and so is more than a patch of one.
func isComplete(o *model.Object) bool {
	switch o.GroupKind {
	case model.ApplicationKind:
		spec, _ := model.SpecOf[model.ApplicationSpec](o)
		return isCompleteApplication(spec)
	case model.ApplicationSetKind:
		spec, _ := model.SpecOf[struct {
			Generators []struct{} `json:"generators"`
			Template   *struct{}  `json:"template"`
		}](o)
		return len(spec.Generators) > 0 && spec.Template != nil
	case model.KustomizationKind:
		spec, _ := model.SpecOf[model.KustomizationSpec](o)
		// With no path and no interval, which Flux requires, it only patches the source.
		namesMore := spec.Path != "" || origin.Of(o).Text("spec", "interval") != ""
		return spec.SourceRef.Name != "" && namesMore
	case model.HelmReleaseKind:
		spec, _ := model.SpecOf[model.HelmReleaseSpec](o)
		if spec.Chart != nil {
			return spec.Chart.Spec.SourceRef.Name != ""
		}
		return spec.ChartRef != nil
	}
	return false
}

func isCompleteApplication(spec model.ApplicationSpec) bool {
	sources, _ := spec.ActiveSources()
	return len(sources) > 0 && sources[0].RepoURL != "" && spec.Destination != model.Destination{}
}

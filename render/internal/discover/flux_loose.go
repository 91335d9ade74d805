package discover

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/flux"
	"github.com/synclint/synclint/render/internal/job"
)

// looseFluxRoots serves a repository that does not show how Flux is bootstrapped.
// Its roots are where the Kustomizations stand that no other applies or, with
// none at all, the HelmReleases.
func (ix *Index) looseFluxRoots(scope string) []*Root {
	var files []entry
	applied := map[string]bool{}
	inScope := func(e entry) bool { return tree.Within(e.name, scope) && !ix.isAside(path.Dir(e.name)) }
	for e, o := range ix.each(model.KustomizationKind) {
		if spec, _ := model.SpecOf[model.KustomizationSpec](o); spec.SourceRef.Name != "" && inScope(e) {
			files, applied[job.CleanPath(spec.Path)] = append(files, e), true
		}
	}
	delete(applied, ".") // It would have made a root, were it of this repository.
	files = slices.DeleteFunc(files, func(e entry) bool {
		return slices.ContainsFunc(ix.fluxPaths(e.name), func(dir string) bool { return applied[dir] })
	})
	reason := "it holds Kustomizations that no other applies"
	if len(files) == 0 {
		reason = "it holds HelmReleases that nothing applies"
		for e, o := range ix.each(model.HelmReleaseKind) {
			spec, _ := model.SpecOf[model.HelmReleaseSpec](o)
			if inScope(e) && !ix.isLeftOut(e.name) && (spec.ChartRef != nil || spec.Chart != nil && spec.Chart.Spec.SourceRef.Name != "") {
				files = append(files, e)
			}
		}
	}

	found, loose := map[string]*Root{}, map[string]bool{}
	for _, e := range files {
		for _, top := range ix.tops(e.name) {
			found[top] = ix.kustomizationRoot(Flux, top, reason)
		}
		if ix.isLoose(e.name) {
			loose[path.Dir(e.name)] = true
		}
	}
	// Flux reads a directory with all that lies beneath it.
	manifests := map[string][]entry{}
	for _, dir := range slices.Sorted(maps.Keys(loose)) {
		top := dir
		for above := dir; above != "."; {
			if above = path.Dir(above); loose[above] {
				top = above
			}
		}
		manifests[top] = append(manifests[top], ix.looseManifests(dir)...)
	}
	for dir, files := range manifests {
		if found[dir] == nil {
			found[dir] = ix.manifestRoot(Flux, dir, files, reason)
		}
	}
	sources := Flux.Place(ix.ownSources())
	for _, root := range found {
		root.Existing = sources
	}
	return slices.Collect(maps.Values(found))
}

// ownSources returns the GitRepositories that mean this checkout wherever they
// are defined. Where no bootstrap is in sight, someone applies one by hand.
func (ix *Index) ownSources() []*model.Object {
	var own []*model.Object
	foreign := map[model.ID]bool{}
	for _, o := range ix.each(flux.GitRepositoryKind) {
		if ix.env.Local(flux.GitRef(o)) == ix.env.Tree {
			own = append(own, o)
		} else {
			foreign[o.ID] = true
		}
	}
	return slices.DeleteFunc(own, func(o *model.Object) bool { return foreign[o.ID] || o.Namespace == "" })
}

// looseManifests lists the manifests directly in a directory that nothing lists.
func (ix *Index) looseManifests(dir string) []entry {
	var files []entry
	for _, base := range ix.env.Tree.ReadDir(dir) {
		i, ok := slices.BinarySearchFunc(ix.files, path.Join(dir, base), func(e entry, name string) int { return strings.Compare(e.name, name) })
		if ok && ix.isLoose(ix.files[i].name) && (ix.isManifest(ix.files[i]) || ix.isFluxObject(ix.files[i])) {
			files = append(files, ix.files[i])
		}
	}
	return files
}

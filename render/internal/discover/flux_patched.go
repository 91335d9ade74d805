package discover

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/kustomize"
	"github.com/synclint/synclint/render/internal/origin"
	"github.com/synclint/synclint/render/internal/roots"
)

// patchedBootstraps finds the clusters that share a gotk-sync.yaml, and that
// each patch its Kustomization's path to their own directory.
func (ix *Index) patchedBootstraps() []*roots.Candidate {
	var found []*roots.Candidate
	for _, d := range ix.declared(model.KustomizationKind) {
		if path.Base(d.name) != syncFile {
			continue
		}
		paths := ix.patchedPaths(d)
		for _, dir := range slices.Sorted(maps.Keys(paths)) {
			file := path.Join(dir, kustomize.FileIn(ix.env.Tree, dir))
			place := &model.Object{Origin: origin.Everything(ix.env.Files.Line(ix.env.Tree.Entry(file), 1))}
			sync := impliedSync(d.object.Namespace, d.object.Name, paths[dir], d.object, place)
			c := bootstrap(file, paths[dir], "a patch in "+file+" points a Kustomization at it", sync)
			found = append(found, recorded(c, d.name))
		}
	}
	return found
}

// isPathPatched reports whether a kustomization points a Flux Kustomization at another path.
func (ix *Index) isPathPatched(d declaration) bool { return len(ix.patchedPaths(d)) > 0 }

// patchedPaths returns, for each kustomization that includes a Flux
// Kustomization and patches its path, the path that it sets.
func (ix *Index) patchedPaths(d declaration) map[string]string {
	paths := map[string]string{}
	for _, dir := range ix.builders(d.name, false) {
		k := ix.kustomizations[dir]
		patches := slices.Concat(k.Patches, k.PatchesJson6902)
		for _, merge := range k.PatchesStrategicMerge {
			patches = append(patches, types.Patch{Path: string(merge), Patch: string(merge)})
		}
		for _, patch := range patches {
			target := pathSetBy(ix.patchDocs(dir, patch), patch.Target, d.object.Name)
			if target != "" && !strings.Contains(target, "${") {
				paths[dir] = job.CleanPath(target)
			}
		}
	}
	return paths
}

// patchDocs returns the documents of a patch. The build reports one that does not parse.
func (ix *Index) patchDocs(dir string, patch types.Patch) []*yaml.Node {
	if e, ok := ix.entry(path.Join(dir, patch.Path)); ok {
		return ix.env.Files.Parse(e.file).Docs
	}
	docs, _ := yamldoc.Parse([]byte(patch.Patch))
	return docs
}

// pathSetBy returns the spec.path that a patch gives the Flux Kustomization of a name, or "".
func pathSetBy(docs []*yaml.Node, target *types.Selector, name string) string {
	isTargeted := target != nil && target.Kind == model.KustomizationKind.Kind && target.Name == name
	if target != nil && !isTargeted {
		return ""
	}
	set := ""
	for _, doc := range docs {
		for _, operation := range yamldoc.Items(doc) {
			if isTargeted && yamldoc.Scalar(operation, "path") == "/spec/path" {
				set = yamldoc.Scalar(operation, "value")
			}
		}
		isNamed := yamldoc.Scalar(doc, "kind") == model.KustomizationKind.Kind && yamldoc.Scalar(doc, "metadata", "name") == name
		if isTargeted || isNamed {
			set = cmp.Or(yamldoc.Scalar(doc, "spec", "path"), set)
		}
	}
	return set
}

// patchedBy returns the Kustomization in a gotk-sync.yaml that a patch is for, or nil.
func (ix *Index) patchedBy(patch declaration) *model.Object {
	for _, d := range ix.declared(model.KustomizationKind) {
		if path.Base(d.name) != syncFile || d.object.Name != patch.object.Name {
			continue
		}
		builders := ix.builders(d.name, false)
		if slices.ContainsFunc(ix.usedBy[patch.name], func(dir string) bool { return slices.Contains(builders, dir) }) {
			return d.object
		}
	}
	return nil
}

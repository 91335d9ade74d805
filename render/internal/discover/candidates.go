package discover

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/kustomize"
	"github.com/synclint/synclint/render/internal/roots"
)

// Controlled returns the candidates beneath a directory that a controller takes over from.
func (ix *Index) Controlled(dir string) []*roots.Candidate {
	bootstraps := within(ix.bootstraps(), dir)
	found := slices.Concat(bootstraps, within(ix.findUnbootstrapped(dir, bootstraps), dir), within(ix.argoCD(), dir))
	return append(found, within(ix.findBroken(found), dir)...)
}

// Unrenderable returns what beneath a directory may hold deliveries, but cannot be rendered.
func (ix *Index) Unrenderable(dir string) []*roots.Candidate {
	var found []*roots.Candidate
	for _, c := range ix.unrenderable() {
		files := slices.DeleteFunc(slices.Clone(c.Files), func(name string) bool { return !tree.Within(name, dir) })
		if len(files) > 0 {
			found = append(found, c.Only(files))
		}
	}
	return found
}

func within(candidates []*roots.Candidate, dir string) []*roots.Candidate {
	kept := slices.DeleteFunc(slices.Clone(candidates), func(c *roots.Candidate) bool { return !c.Within(dir) })
	slices.SortStableFunc(kept, func(a, b *roots.Candidate) int { return strings.Compare(a.Name, b.Name) })
	return kept
}

// Uncontrolled returns what lies beneath a directory as candidates with no
// controller: each kustomization that no other includes, each chart or, with
// neither, the plain manifests.
func (ix *Index) Uncontrolled(dir string) []*roots.Candidate {
	var found []*roots.Candidate
	for _, k := range slices.Sorted(maps.Keys(ix.kustomizations)) {
		isAsked := k == dir && ix.kustomizations[k].Kind != "Component"
		if tree.Within(k, dir) && (isAsked || ix.isTop(k)) && !ix.holdsOnlyPatches(k) {
			found = append(found, ix.kustomization(roots.None, k, "a kustomization that no other includes"))
		}
	}
	for _, chartDir := range ix.charts {
		if tree.Within(chartDir, dir) && !ix.isNotSearched(chartDir) && !ix.isSubchart(chartDir) && !ix.isLibrary(chartDir) {
			found = append(found, chart(roots.None, chartDir, "a chart"))
		}
	}
	if found != nil {
		return found
	}
	var files []entry
	for _, e := range ix.files {
		isSearched := tree.Within(e.name, dir) && !ix.isNotSearched(path.Dir(e.name))
		if isSearched && ix.isUnlisted(e.name) && ix.isManifest(e) && !ix.inBundle(e.name) {
			files = append(files, e)
		}
	}
	if files == nil {
		return nil
	}
	return []*roots.Candidate{manifests(roots.None, dir, files, "plain manifests")}
}

// holdsOnlyPatches reports whether a kustomization brings in nothing to patch.
func (ix *Index) holdsOnlyPatches(dir string) bool {
	k := ix.kustomizations[dir]
	return len(k.Includes())+len(k.Generators)+len(k.HelmCharts)+len(k.ConfigMapGenerator)+len(k.SecretGenerator) == 0 && k.Parses()
}

// isSubchart reports whether a chart is vendored in, or inflated by, something else.
func (ix *Index) isSubchart(dir string) bool {
	parent := path.Dir(dir)
	isVendored := path.Base(parent) == "charts" && ix.env.Tree.IsFile(path.Join(path.Dir(parent), "Chart.yaml"))
	return isVendored || len(ix.usedBy[dir]) > 0
}

// isLibrary reports whether a chart only lends templates to others, and cannot be installed.
func (ix *Index) isLibrary(dir string) bool {
	f, err := ix.env.Tree.Open(path.Join(dir, "Chart.yaml"))
	return err == nil && !ix.holdsAsked(dir) && ix.env.Files.Doc(f, 1).Text("type") == "library"
}

// inChart reports whether a file lies beneath a chart's directory.
func (ix *Index) inChart(name string) bool {
	for name != "." {
		name = path.Dir(name)
		if ix.env.Tree.IsFile(path.Join(name, "Chart.yaml")) {
			return true
		}
	}
	return false
}

func (ix *Index) kustomization(controller roots.Controller, dir, reason string) *roots.Candidate {
	file := path.Join(dir, kustomize.FileIn(ix.env.Tree, dir))
	return &roots.Candidate{Controller: controller, Form: roots.Kustomization, Path: dir, Name: dir, Reason: reason, Files: []string{file}}
}

// chart returns a chart with some values files or, given none, with its defaults.
func chart(controller roots.Controller, dir, reason string, valuesFiles ...string) *roots.Candidate {
	return &roots.Candidate{Controller: controller, Form: roots.Chart, Path: dir, Name: dir, Reason: reason, Files: []string{dir}, ValuesFiles: valuesFiles}
}

func manifests(controller roots.Controller, dir string, files []entry, reason string) *roots.Candidate {
	return &roots.Candidate{Controller: controller, Form: roots.Manifests, Path: dir, Name: dir, Reason: reason, Files: namesOf(files)}
}

func withoutExtension(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

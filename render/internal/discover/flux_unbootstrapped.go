package discover

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/flux"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/roots"
)

// installerToken matches a path that a script has yet to fill in.
var installerToken = regexp.MustCompile(`<[\w-]+>`)

// findUnbootstrapped finds the Flux candidates beneath a directory that no
// bootstrap points at. Where none is in sight, they are the Kustomizations that
// no other applies, and the packages that no Kustomization applies. Beside
// bootstrapped directories they are only the other clusters' Kustomizations,
// those that a bootstrap depends on, and those within that are applied by hand.
func (ix *Index) findUnbootstrapped(scope string, bootstraps []*roots.Candidate) []*roots.Candidate {
	applied := map[string]bool{} // the paths that Kustomizations apply
	var kustomizations []entry
	for _, d := range ix.declared(model.KustomizationKind) {
		// A kustomization that lists it may add the source by a patch.
		mayBeCompleted := len(ix.includedBy[d.name]) > 0 && syncPathOf(d.object) != "."
		if (isComplete(d.object) || mayBeCompleted) && ix.isSearched(d.name, scope) {
			spec, _ := model.SpecOf[model.KustomizationSpec](d.object)
			if installerToken.MatchString(spec.Path) {
				continue // It is a template, and applies nothing as it stands.
			}
			applied[job.CleanPath(spec.Path)] = true
			kustomizations = append(kustomizations, d.entry)
		}
	}
	delete(applied, ".") // It would have made a bootstrap, were it of this repository.
	for _, c := range bootstraps {
		applied[c.Path] = true
	}
	isApplied := func(e entry) bool {
		return slices.ContainsFunc(ix.fluxPaths(e.name), func(dir string) bool { return applied[dir] })
	}
	clusters := ix.clusterDirs(bootstraps, kustomizations)

	found := map[string]*roots.Candidate{}
	ix.addHolders(found, slices.DeleteFunc(kustomizations, isApplied), "it holds Kustomizations that no other applies")
	if len(found)+len(bootstraps) == 0 {
		ix.addHolders(found, ix.besideTheirSource(scope), "the Kustomizations apply each other, and it holds their source")
	}
	if len(clusters) > 0 {
		needed := ix.dependencyDirs(bootstraps)
		for _, c := range found {
			c.Host = ix.hostOf(c, clusters)
			if c.Host == c.Path {
				c.Name = c.Files[0] // The bootstrap has the directory's name.
			}
		}
		maps.DeleteFunc(found, func(dir string, c *roots.Candidate) bool {
			// A directory whose own bootstrap points elsewhere is no longer applied.
			isBootstrapIn := func(c *roots.Candidate) bool { return tree.Within(c.Files[0], dir) }
			isNear := isBeside(dir, clusters) || isLeftToPeople(dir, clusters) || isOtherCluster(dir, bootstraps)
			isCluster := isNear && !slices.ContainsFunc(bootstraps, isBootstrapIn)
			return !isCluster && !needed[dir] && c.Host == ""
		})
		ix.addOtherClusters(found, bootstraps)
	} else {
		releases := slices.DeleteFunc(ix.releaseFiles(scope), isApplied)
		ix.addHolders(found, releases, "it holds HelmReleases that nothing applies")
		ix.addPublished(found, applied)
		if len(applied) == 0 && len(ix.argoCD()) == 0 {
			ix.addPackagesBeside(found)
		}
	}
	sources := ix.ownSources()
	for _, c := range found {
		c.Existing = sources
	}
	return slices.Collect(maps.Values(found))
}

// besideTheirSource returns the files of the Kustomizations whose source is defined in
// their own directory. Where Kustomizations apply each other in a ring, people start with those.
func (ix *Index) besideTheirSource(scope string) []entry {
	var files []entry
	for _, d := range ix.declared(model.KustomizationKind) {
		if !isComplete(d.object) || !ix.isSearched(d.name, scope) {
			continue
		}
		spec, _ := model.SpecOf[model.KustomizationSpec](d.object)
		source := flux.SourceID(spec.SourceRef, d.object.Namespace)
		isBeside := func(other declaration) bool {
			return other.object.Name == source.Name && path.Dir(other.name) == path.Dir(d.name)
		}
		if slices.ContainsFunc(ix.declared(source.GroupKind), isBeside) {
			files = append(files, d.entry)
		}
	}
	return files
}

// hostOf returns the cluster's directory that holds a candidate, if that is a
// Kustomization of its own directory which the kustomization there leaves out.
// Such a file is not forgotten: it is how people start syncing the directory.
func (ix *Index) hostOf(c *roots.Candidate, clusters []string) string {
	if c.Form != roots.Manifests || ix.kustomizations[c.Path] == nil {
		return ""
	}
	startsDir := func(d declaration) bool {
		isInDir := path.Dir(d.name) == c.Path && slices.Contains(c.Files, d.name)
		return isInDir && syncPathOf(d.object) == c.Path
	}
	i := slices.IndexFunc(clusters, func(dir string) bool { return dir != "." && tree.Within(c.Path, dir) })
	if i < 0 || !slices.ContainsFunc(ix.declared(model.KustomizationKind), startsDir) {
		return ""
	}
	return clusters[i]
}

func (ix *Index) isSearched(name, scope string) bool {
	return tree.Within(name, scope) && !ix.isNotSearched(path.Dir(name))
}

// clusterDirs returns the paths of the bootstraps that are plainly clusters:
// Flux records them, or they apply more Kustomizations than their own.
func (ix *Index) clusterDirs(bootstraps []*roots.Candidate, kustomizations []entry) []string {
	files := map[string]int{} // how many files of Kustomizations each path holds
	for _, e := range slices.CompactFunc(slices.Clone(kustomizations), func(a, b entry) bool { return a.name == b.name }) {
		for _, dir := range slices.Compact(slices.Sorted(slices.Values(ix.fluxPaths(e.name)))) {
			files[dir]++
		}
	}
	var dirs []string
	for _, c := range bootstraps {
		if c.Has(roots.Recorded) || files[c.Path] > 1 {
			dirs = append(dirs, c.Path)
		}
	}
	return dirs
}

// dependencyDirs returns where the Kustomizations stand that the bootstraps depend on.
func (ix *Index) dependencyDirs(bootstraps []*roots.Candidate) map[string]bool {
	names := map[string]bool{}
	for _, c := range bootstraps {
		for _, o := range c.Objects {
			spec, _ := model.SpecOf[model.KustomizationSpec](o)
			for _, dependency := range spec.DependsOn {
				names[dependency.Name] = true
			}
		}
	}
	dirs := map[string]bool{}
	for _, d := range ix.declared(model.KustomizationKind) {
		if names[d.object.Name] {
			dirs[path.Dir(d.name)] = true
			for _, top := range ix.tops(d.name) {
				dirs[top] = true
			}
		}
	}
	return dirs
}

// isBeside reports whether a directory is a sibling of one of others, below the top.
func isBeside(dir string, others []string) bool {
	parent := path.Dir(dir)
	return parent != "." && slices.ContainsFunc(others, func(other string) bool { return other != dir && path.Dir(other) == parent })
}

// isOtherCluster reports whether a directory is for a cluster such as clusters/east, which holds
// no bootstrap, while one beside it does. It is that cluster's own directory, or lies in it
// where the bootstrap lies in the other.
func isOtherCluster(dir string, bootstraps []*roots.Candidate) bool {
	cluster := roots.ClusterDirectory(dir)
	isLike := false
	for _, c := range bootstraps {
		theirs := roots.ClusterDirectory(c.Path)
		if theirs == cluster {
			return false
		}
		isInSamePlace := dir == cluster || strings.TrimPrefix(dir, cluster) == strings.TrimPrefix(c.Path, theirs)
		isLike = isLike || (isInSamePlace && isBeside(cluster, []string{theirs}))
	}
	return isLike
}

// addOtherClusters adds the directories of other clusters that hold only HelmReleases.
func (ix *Index) addOtherClusters(found map[string]*roots.Candidate, bootstraps []*roots.Candidate) {
	for dir := range ix.kustomizations {
		if found[dir] != nil || !isOtherCluster(dir, bootstraps) || !ix.isTop(dir) {
			continue
		}
		isYielded := func(d declaration) bool { return slices.Contains(ix.builders(d.name, false), dir) }
		if slices.ContainsFunc(ix.declared(model.HelmReleaseKind), isYielded) {
			found[dir] = ix.kustomization(roots.Flux, dir, "it holds HelmReleases that nothing applies")
		}
	}
}

// isLeftToPeople reports whether a directory lies near a Flux that applies only its
// own directory, so that people apply the rest.
func isLeftToPeople(dir string, clusters []string) bool {
	return slices.ContainsFunc(clusters, func(cluster string) bool {
		parent := path.Dir(cluster)
		return path.Base(cluster) == flux.System && parent != "." && tree.Within(dir, parent) && !tree.Within(dir, cluster)
	})
}

// addPackagesBeside adds, in a repository that has only packages of HelmReleases, the
// kustomizations that have none, such as the settings for an operator.
func (ix *Index) addPackagesBeside(found map[string]*roots.Candidate) {
	if len(found) == 0 {
		return
	}
	for dir := range ix.kustomizations {
		if found[dir] == nil && ix.isTop(dir) && !ix.holdsOnlyPatches(dir) {
			c := ix.kustomization(roots.Flux, dir, "a kustomization beside packages of HelmReleases, which no other includes")
			found[dir] = c.With(roots.Evidence{Kind: roots.Part})
		}
	}
}

// releaseFiles returns the files of complete HelmReleases.
func (ix *Index) releaseFiles(scope string) []entry {
	var files []entry
	for _, d := range ix.declared(model.HelmReleaseKind) {
		if ix.isSearched(d.name, scope) && !ix.isLeftOut(d.name) && isComplete(d.object) {
			files = append(files, d.entry)
		}
	}
	return files
}

// addHolders adds a candidate for each top kustomization that yields one of
// the files, and for each directory in which nothing lists them.
func (ix *Index) addHolders(found map[string]*roots.Candidate, files []entry, reason string) {
	plain := map[string]bool{}
	for _, e := range files {
		for _, top := range ix.tops(e.name) {
			if found[top] == nil {
				found[top] = ix.kustomization(roots.Flux, top, reason)
			}
		}
		if ix.isUnlisted(e.name) {
			plain[path.Dir(e.name)] = true
		}
	}
	// Flux reads a directory with all that lies beneath it.
	beneath := map[string][]entry{}
	for _, dir := range slices.Sorted(maps.Keys(plain)) {
		top := dir
		for above := dir; above != "."; {
			above = path.Dir(above)
			if plain[above] {
				top = above
			}
		}
		beneath[top] = append(beneath[top], ix.unlistedManifests(dir)...)
	}
	for dir, entries := range beneath {
		if found[dir] == nil {
			found[dir] = manifests(roots.Flux, dir, entries, reason)
		}
	}
}

// addPublished adds the kustomizations that a workflow pushes as artifacts.
func (ix *Index) addPublished(found map[string]*roots.Candidate, applied map[string]bool) {
	for _, push := range flux.Pushes(ix.env) {
		for _, dir := range push.Dirs(ix.env.Tree) {
			if found[dir] == nil && !applied[dir] && ix.kustomizations[dir] != nil && ix.isTop(dir) {
				found[dir] = ix.kustomization(roots.Flux, dir, "it is published as an artifact")
			}
			if c := found[dir]; c != nil && !c.Has(roots.Published) {
				c.Evidence = append(c.Evidence, roots.Evidence{Kind: roots.Published, Detail: push.File})
			}
		}
	}
}

// ownSources returns the GitRepositories that mean this checkout wherever they
// are defined. Where no bootstrap is in sight, someone applies one by hand.
func (ix *Index) ownSources() []*model.Object {
	var own []*model.Object
	foreign := map[model.ID]bool{}
	for _, d := range ix.declared(flux.GitRepositoryKind) {
		if ix.env.Local(flux.GitRef(d.object)) == ix.env.Tree {
			own = append(own, clone(d.object))
		} else {
			foreign[d.object.ID] = true
		}
	}
	own = slices.DeleteFunc(own, func(o *model.Object) bool { return foreign[o.ID] || o.Namespace == "" })
	return Place(own, DefaultNamespace)
}

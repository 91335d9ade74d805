package helm

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/source"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/origin"
)

// A bound chart has its dependencies found.
type bound struct {
	*Chart
	deps []*bound
}

func bind(c *Chart) *bound {
	b := &bound{Chart: c}
	for _, sub := range c.vendored {
		b.deps = append(b.deps, bind(sub))
	}
	return b
}

// child returns the dependency that templates know by a name or an alias, or nil.
func (b *bound) child(name string) *bound {
	for _, d := range b.metadata.Dependencies {
		if cmp.Or(d.Alias, d.Name) == name {
			return cmp.Or(b.satisfying(d), b.named(d.Name))
		}
	}
	return b.named(name)
}

func (b *bound) named(name string) *bound {
	return b.find(func(dep *bound) bool { return dep.Name() == name })
}

// satisfying returns the dependency with the name and the version that an entry of
// Chart.yaml asks for. A chart may depend on several versions of another.
func (b *bound) satisfying(d *chart.Dependency) *bound {
	return b.find(func(dep *bound) bool {
		return dep.Name() == d.Name && chartutil.IsCompatibleRange(d.Version, dep.metadata.Version)
	})
}

func (b *bound) find(matches func(*bound) bool) *bound {
	if i := slices.IndexFunc(b.deps, matches); i >= 0 {
		return b.deps[i]
	}
	return nil
}

// resolve does what helm dependency build does: it adds the dependencies that
// are not vendored, one level deep. It returns what the unavailable ones imply.
func (rn *rendering) resolve() []*model.Object {
	j := rn.job
	r := rn.release
	root := rn.root
	declaration := j.Files.Doc(root.files["Chart.yaml"], 1)
	versionAt := r.VersionAt
	if versionAt == nil {
		versionAt = origin.First(declaration.At("version"), r.At)
	}
	rn.use(model.Chart{Name: root.Name(), Version: root.metadata.Version, VersionAt: versionAt, Values: r.Values.document()}, root, nil)
	if len(root.metadata.Dependencies) == 0 {
		return nil
	}

	var implied []*model.Object
	all := r.withDefaults(j.Env)
	for i, dep := range root.metadata.Dependencies {
		if !enabled(dep, all.merged) {
			continue
		}
		entry := declaration.At("dependencies", model.Index(i))
		// Helm takes any vendored chart of the right name for the dependency.
		isVendored := slices.ContainsFunc(root.vendored, func(c *Chart) bool { return c.Name() == dep.Name })
		if !isVendored && root.satisfying(dep) == nil {
			root.add(dependency(j, root.Chart, dep, origin.First(entry.At("name"), r.At)))
		}
		name := cmp.Or(dep.Alias, dep.Name)
		used := model.Chart{Name: dep.Name, Version: dep.Version, VersionAt: origin.First(entry.At("version"), versionAt), Values: all.document(name)}
		implied = append(implied, rn.use(used, root.child(name), model.Path{name})...)
	}
	return implied
}

// add makes a chart a dependency, unless it is nil or is one already.
func (b *bound) add(c *Chart) {
	if c != nil && b.find(func(dep *bound) bool { return dep.Chart == c }) == nil {
		b.deps = append(b.deps, bind(c))
	}
}

// enabled evaluates a dependency's condition and tags.
func enabled(dep *chart.Dependency, values map[string]any) bool {
	flag := func(path model.Path) (on, set bool) {
		value, depth := descend(values, path)
		on, set = value.(bool)
		return on, set && depth == len(path)
	}
	for condition := range strings.SplitSeq(dep.Condition, ",") {
		if on, set := flag(strings.Split(strings.TrimSpace(condition), ".")); set {
			return on
		}
	}
	off := false
	for _, tag := range dep.Tags {
		on, set := flag(model.Path{"tags", tag})
		if on && set {
			return true
		}
		off = off || set
	}
	return !off
}

func dependency(j *job.Job, parent *Chart, dep *chart.Dependency, at model.Place) *Chart {
	if dir, ok := strings.CutPrefix(dep.Repository, "file://"); ok {
		if !path.IsAbs(dir) {
			dir = path.Join(parent.Dir, dir)
		}
		return Load(j, parent.Tree, dir, at)
	}
	switch {
	case dep.Repository == "":
		j.Fail(at, "vendor it, or give its repository", "dependency %s has no repository and is not in the charts directory", dep.Name)
	case !strings.Contains(dep.Repository, "://"):
		j.Gap(at, "name the dependency's repository by its URL", "dependency %s comes from the repository alias %s", dep.Name, dep.Repository)
	default:
		version := dep.Version
		if locked := parent.locked[dep.Name]; locked != "" && chartutil.IsCompatibleRange(version, locked) {
			version = locked
		}
		return Remote(j, source.Ref{Kind: source.Chart, URL: dep.Repository, Name: dep.Name, Version: version}, at)
	}
	return nil
}

// Remote returns a chart from the cache, or records why it cannot.
func Remote(j *job.Job, ref source.Ref, at model.Place) *Chart {
	t := j.Fetched(at, ref)
	if t == nil {
		return nil
	}
	return load(j, chartKey{tree: t, dir: TopChart(t), packaged: true}, at)
}

// TopChart returns the directory of the one chart in an artifact.
func TopChart(t *tree.Tree) string {
	if names := t.ReadDir("."); len(names) == 1 && t.IsDir(names[0]) {
		return names[0]
	}
	return "."
}

package discover

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/kinds"
	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/flux"
	"github.com/synclint/synclint/render/internal/helm"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/kustomize"
	"github.com/synclint/synclint/render/internal/manifest"
)

// A Kind says what takes over from a root.
type Kind uint8

// The kinds of root.
const (
	Flux Kind = iota
	ArgoCD
	Bare // no controller is in sight
)

// A Root is something that is applied by hand, from which deliveries follow.
type Root struct {
	Kind Kind
	// Path is where it lies. Name is the same, but for a chart with one of
	// several values files.
	Path, Name string
	Reason     string
	// Files are what makes it a root. If other roots deliver them all, it is none.
	Files []string
	// Render fills a job with the root's objects.
	Render func(j *job.Job, kubernetes model.Version)
	// Existing are settings that stand beside the root and are taken to be applied.
	Existing []*model.Object
	// Built is true of a kustomization or a chart, whose variants may put the
	// same Applications in different namespaces.
	Built bool
	// Chart is true of a chart.
	Chart bool
	// Unlisted is true of files that the kustomization beside them leaves out,
	// which may well be retired.
	Unlisted bool
	// Parts are the root's files as roots of their own, in case they turn out
	// to be alternatives.
	Parts []*Root

	// SyncPath is what a root that bootstraps Flux makes it apply, else "".
	SyncPath string
	// Top is set if SyncPath starts from that directory, which holds the content
	// of another repository, or may.
	Top       string
	Bootstrap flux.Bootstrap
}

// Controlled returns the roots beneath a directory that a controller takes over from.
func (ix *Index) Controlled(dir string) []*Root {
	roots := within(ix.bootstrapRoots(), dir)
	if roots == nil {
		roots = within(ix.looseFluxRoots(dir), dir)
	}
	return append(roots, within(ix.argoRoots(), dir)...)
}

// Within reports whether a root lies beneath a directory, or is made by that file.
func (r *Root) Within(dir string) bool {
	return tree.Within(r.Path, dir) || slices.Contains(r.Files, dir)
}

func within(roots []*Root, dir string) []*Root {
	var kept []*Root
	for _, r := range roots {
		if r.Within(dir) {
			kept = append(kept, r)
		}
	}
	slices.SortStableFunc(kept, func(a, b *Root) int { return strings.Compare(a.Name, b.Name) })
	return kept
}

// Leftovers returns what lies beneath a directory as roots of their own: each
// kustomization that no other includes, each chart or, with neither, the plain
// manifests.
func (ix *Index) Leftovers(dir string) []*Root {
	var roots []*Root
	for _, k := range slices.Sorted(maps.Keys(ix.kustomizations)) {
		if tree.Within(k, dir) && (ix.isTop(k) || k == dir && ix.kustomizations[k].Kind != "Component") && !ix.holdsOnlyPatches(k) {
			roots = append(roots, ix.kustomizationRoot(Bare, k, "a kustomization that no other includes"))
		}
	}
	for _, chart := range ix.charts {
		if tree.Within(chart, dir) && !ix.isAside(chart) && !ix.isSubchart(chart) {
			roots = append(roots, ix.chartRoot(Bare, chart, "", "a chart"))
		}
	}
	if roots != nil {
		return roots
	}
	var files []entry
	for _, e := range ix.files {
		if tree.Within(e.name, dir) && !ix.isAside(path.Dir(e.name)) && ix.isLoose(e.name) && ix.isManifest(e) && !ix.inBundle(e.name) {
			files = append(files, e)
		}
	}
	if files == nil {
		return nil
	}
	return []*Root{ix.manifestRoot(Bare, dir, files, "plain manifests")}
}

// holdsOnlyPatches reports whether a kustomization brings in nothing to patch.
func (ix *Index) holdsOnlyPatches(dir string) bool {
	k := ix.kustomizations[dir]
	return len(k.Includes())+len(k.Generators)+len(k.HelmCharts)+len(k.ConfigMapGenerator)+len(k.SecretGenerator) == 0 && k.Parses()
}

func (ix *Index) isManifest(e entry) bool {
	return e.mentions("apiVersion") && !kustomize.IsFileName(e.name) &&
		(len(manifest.Objects(ix.env, e.file)) > 0 || manifest.LooksLikeOne(e.text) && !e.mentions("{{", "{%") && startsLine(e.text, "kind:"))
}

func startsLine(text []byte, prefix string) bool {
	return bytes.HasPrefix(text, []byte(prefix)) || bytes.Contains(text, []byte("\n"+prefix))
}

// isSubchart reports whether a chart is vendored in, or inflated by, something else.
func (ix *Index) isSubchart(dir string) bool {
	parent := path.Dir(dir)
	return len(ix.usedBy[dir]) > 0 || path.Base(parent) == "charts" && ix.env.Tree.IsFile(path.Join(path.Dir(parent), "Chart.yaml"))
}

func (ix *Index) inChart(name string) bool {
	return slices.ContainsFunc(ix.charts, func(chart string) bool { return tree.Within(name, chart) })
}

// namespace is where a root's objects go if they name no namespace.
func (k Kind) namespace() string {
	return [...]string{Flux: "default", ArgoCD: "argocd", Bare: "default"}[k]
}

// Place puts a root's objects in their namespaces.
func (k Kind) Place(objects []*model.Object) []*model.Object {
	for _, o := range objects {
		job.Describe(o, kinds.Lookup(o.GroupKind), k.namespace(), nil)
	}
	return objects
}

func (ix *Index) kustomizationRoot(kind Kind, dir, reason string) *Root {
	t := ix.env.Tree
	file := path.Join(dir, kustomize.FileIn(t, dir))
	return &Root{Kind: kind, Path: dir, Name: dir, Reason: reason, Built: true, Files: []string{file}, Render: func(j *job.Job, kubernetes model.Version) {
		j.At = j.Files.Line(t.Entry(file), 1)
		j.Objects = kustomize.Build(j, kustomize.Options{Tree: t, Dir: dir, Kubernetes: kubernetes, MayBeAbsent: ix.gitIgnores})
		job.Anchor(kind.Place(j.Objects), j.At)
	}}
}

type gitIgnoreKey struct{ tree *tree.Tree }

func (ix *Index) gitIgnores(name string) bool {
	ignored := job.Memo(ix.env, gitIgnoreKey{ix.env.Tree}, func() func(string) bool { return job.IgnoreRules(ix.env.Tree, ".gitignore", "") })
	return ignored != nil && ignored(name)
}

// chartRoot renders a chart with a values file or, given "", with its defaults.
// Which values are really passed is a guess, so only what no values could mend
// counts as a failure.
func (ix *Index) chartRoot(kind Kind, dir, valuesFile, reason string) *Root {
	t := ix.env.Tree
	root := &Root{Kind: kind, Path: dir, Name: dir, Reason: reason, Built: true, Chart: true, Files: []string{dir}}
	if valuesFile != "" {
		root.Name = path.Join(dir, strings.TrimSuffix(strings.TrimPrefix(path.Base(valuesFile), "values-"), path.Ext(valuesFile)))
	}
	root.Render = func(j *job.Job, kubernetes model.Version) {
		j.At = j.Files.Line(t.Entry(path.Join(dir, "Chart.yaml")), 1)
		chart, values := helm.Load(j, t, dir, j.At), &helm.Values{}
		if f := t.Entry(path.Join(dir, "values.yaml")); f != nil {
			values.AddAt = j.Files.Doc(f, 1).Origin()
		}
		mark := j.Mark()
		if valuesFile != "" {
			values.AddFile(j, t, valuesFile, j.At)
		}
		if chart != nil && !chart.IsLibrary() && j.CompleteSince(mark) && values.AddInstallers(j, chart, j.At) {
			j.Objects = helm.Render(j, helm.Release{Chart: chart, Values: values, At: j.At, Settings: helm.Settings{
				Release: chart.Name(), Namespace: kind.namespace(), Kubernetes: kubernetes, CRDs: true,
			}})
		}
		if kind != Bare || !j.FailedSince(mark) || j.Failures[len(j.Failures)-1].Kind != model.BadTemplate {
			j.Excuse(mark, "with the values that are in the repository", "deliver the chart from an Application or a HelmRelease")
		}
		j.Objects = slices.DeleteFunc(j.Objects, func(o *model.Object) bool {
			var applied bool
			o.Stage, applied = helm.Stage(o)
			return !applied
		})
		job.Anchor(kind.Place(j.Objects), j.At)
	}
	return root
}

// manifestRoot applies plain files as kubectl would.
func (ix *Index) manifestRoot(kind Kind, dir string, files []entry, reason string) *Root {
	root := &Root{Kind: kind, Path: dir, Name: dir, Reason: reason}
	for _, e := range files {
		root.Files = append(root.Files, e.name)
	}
	root.Render = func(j *job.Job, _ model.Version) {
		for _, e := range files {
			j.At = j.Files.Line(e.file, 1)
			j.Read(e.file)
			docs, err := manifest.Read(j.Env, e.file)
			if err != nil {
				j.FileError(nil, "file", e.name, e.file, err)
			}
			for _, doc := range docs {
				// Without a name it is a tool's configuration, not an object.
				if doc.Object.Name != "" && j.Valid(doc.Object, doc.Err) {
					j.Objects = append(j.Objects, doc.Object)
				}
			}
		}
		kind.Place(j.Objects)
	}
	return root
}

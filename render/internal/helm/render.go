package helm

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/source"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/origin"
	"github.com/synclint/synclint/render/internal/worker"
)

// A Route is how a chart's output is read, which decides the type of an
// unquoted value and whether a key may be repeated.
type Route uint8

// The routes.
const (
	Direct    Route = iota // as kubectl and Argo CD read it
	Kustomize              // as helm-controller does
	Inflated               // as the input of a Kustomize build
)

// Settings are the parts of a release that the engine needs.
type Settings struct {
	Release, Namespace string
	Kubernetes         model.Version
	// APIs are served in addition to the built-in ones and those of the view.
	APIs  []string
	Route Route
	// Helm3 is true if the controller is known to run Helm 3.
	Helm3              bool
	CRDs, SkipSchema   bool
	PostRenderers      []types.Kustomization
	PostRenderersHooks bool
}

// A Release is one use of a chart.
type Release struct {
	Settings
	// Chart is nil if the chart is not available; Name and Version then name it.
	Chart         *Chart
	Name, Version string
	Values        *Values
	// Defaults replace the chart's values.yaml.
	Defaults *Values
	// View may be nil, if the chart sees only built-in APIs.
	View job.View
	// At is where the chart is named.
	At model.Place
	// PostRenderersAt is the list of post-renderers.
	PostRenderersAt origin.Doc
}

// Render returns a release's objects, and records in j what went wrong and
// which charts were used. Of a chart that is not available it returns what the
// values imply.
func Render(j *job.Job, r Release) []*model.Object {
	if r.Chart == nil {
		return use(j, r, r.Name, r.Version, r.Values.document(), false)
	}
	mark := j.Mark()
	root, implied := resolve(j, r)
	partial := !j.CompleteSince(mark)

	mark = j.Mark()
	objects := run(j, r, root)
	if partial {
		j.Forget(mark) // A missing dependency may define what the templates lack.
	}
	r.warnOfUTF16(j)
	return append(objects, implied...)
}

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

// child returns the dependency that templates know by a name or an alias.
func (b *bound) child(name string) *bound {
	for _, d := range b.metadata.Dependencies {
		if d.Alias == name {
			name = d.Name
			break
		}
	}
	if i := slices.IndexFunc(b.deps, func(dep *bound) bool { return dep.Name() == name }); i >= 0 {
		return b.deps[i]
	}
	return nil
}

// resolve does what helm dependency build does: it adds the dependencies that
// are not vendored, one level deep.
func resolve(j *job.Job, r Release) (root *bound, implied []*model.Object) {
	root = bind(r.Chart)
	use(j, r, root.Name(), root.metadata.Version, r.Values.document(), true)
	if len(root.metadata.Dependencies) == 0 {
		return root, nil
	}
	all := r.withDefaults(j.Env)
	for i, dep := range root.metadata.Dependencies {
		if !enabled(dep, all.merged) {
			continue
		}
		at := origin.First(j.Files.Doc(root.files["Chart.yaml"], 1).At("dependencies", model.Index(i), "name"), r.At)
		if root.child(dep.Name) == nil {
			if c := dependency(j, root.Chart, dep, at); c != nil {
				root.deps = append(root.deps, bind(c))
			}
		}
		values := all.document(cmp.Or(dep.Alias, dep.Name))
		implied = append(implied, use(j, r, dep.Name, dep.Version, values, root.child(dep.Name) != nil)...)
	}
	return root, implied
}

// withDefaults returns the release's values laid over the chart's own.
func (r Release) withDefaults(env *job.Env) *Values {
	all := &Values{AddAt: r.Values.AddAt}
	if r.Defaults != nil {
		all.merged, all.layers = r.Defaults.merged, slices.Clone(r.Defaults.layers)
	} else if f := r.Chart.files["values.yaml"]; f != nil {
		defaults, _ := readValues(env, f) // Loading the chart has checked it.
		all.Add(defaults, env.Files.Doc(f, 1).Origin())
	}
	all.merged, all.layers = merge(all.merged, r.Values.merged), append(all.layers, r.Values.layers...)
	return all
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
	return Load(j, t, TopChart(t), at)
}

// TopChart returns the directory of the one chart in an artifact.
func TopChart(t *tree.Tree) string {
	if names := t.ReadDir("."); len(names) == 1 && t.IsDir(names[0]) {
		return names[0]
	}
	return "."
}

func run(j *job.Job, r Release, root *bound) []*model.Object {
	req := request{Settings: r.Settings, Values: encodeValues(r.Values.merged)}
	if r.Defaults != nil {
		req.Defaults = encodeValues(r.Defaults.merged)
	}
	charts := map[string]*Chart{}
	req.Chart = reference(root, charts)
	task := worker.NewTask(Task, req)
	task.Sensitive = r.Values.Sensitive
	result := j.Run(task, func(q worker.Query) worker.Answer { return answer(j, r.View, charts, q) })

	for _, caveat := range result.Caveats {
		j.Caveat(r.At, caveat.Remedy, "%s", caveat.Reason)
	}
	t := &tracer{env: j.Env, root: root, release: r}
	if p := result.Problem; p != nil {
		at, help := t.blame(p)
		j.Problem(at, help, p)
		return nil
	}
	var objects []*model.Object
	isUndecided := undecided(j, r, root)
	for i, doc := range result.Docs {
		o, err := result.Object(i)
		o.Origin = t.origin(o, doc.Source)
		if isCRDFile(doc.Source) {
			o.Stage = model.ChartCRD
		}
		if !isUndecided(o, doc.Source) && j.Valid(o, err) {
			objects = append(objects, o)
		}
	}
	return objects
}

func reference(b *bound, charts map[string]*Chart) chartRef {
	charts[b.digest] = b.Chart
	ref := chartRef{Digest: b.digest}
	for _, dep := range b.deps {
		ref.Deps = append(ref.Deps, reference(dep, charts))
	}
	return ref
}

func answer(j *job.Job, view job.View, charts map[string]*Chart, q worker.Query) worker.Answer {
	switch q.Op {
	case worker.Chart:
		return worker.Answer{Found: true, Files: charts[q.Name].content}
	case worker.API:
		return worker.Answer{Found: view != nil && view.Serves(q.Name)}
	case worker.URL:
		if t := j.Cached(source.Ref{Kind: source.File, URL: q.Name}); t != nil {
			if f := t.Entry(source.FileName); f != nil {
				data, err := f.Read()
				return worker.Answer{Found: err == nil, Data: data, Digest: f.Digest()}
			}
		}
	case worker.Path:
	}
	return worker.Answer{}
}

// HookAnnotation lists the events on which Helm applies an object.
const HookAnnotation = "helm.sh/hook"

// HookEvents returns the comma-separated events in an object's annotation.
func HookEvents(o *model.Object, annotation string) []string {
	return strings.FieldsFunc(o.Annotation(annotation), func(r rune) bool { return r == ',' || r == ' ' })
}

// Stage says when Helm itself applies an object. The result is false for a test.
func Stage(o *model.Object) (model.Stage, bool) {
	events := HookEvents(o, HookAnnotation)
	switch {
	case len(events) == 0 || o.Stage == model.ChartCRD:
		return o.Stage, true
	case slices.Contains(events, "pre-install"):
		return model.PreHook, true
	case slices.Contains(events, "post-install"):
		return model.PostHook, true
	}
	return model.LateHook, slices.ContainsFunc(events, func(e string) bool {
		return strings.HasPrefix(e, "pre-") || strings.HasPrefix(e, "post-")
	})
}

package helm

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"helm.sh/helm/v3/pkg/chartutil"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/synclint/synclint/internal/model"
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
	// Helm is the controller's. The zero value stands for that of today's controllers.
	Helm model.Version
	// APIs are served in addition to the built-in ones and those of the view.
	APIs  []string
	Route Route
	// KeepsNamespaces is true if a kustomization's namespace does not reach the
	// objects of an inflated chart, as from Kustomize 5.8.
	KeepsNamespaces    bool
	CRDs, SkipSchema   bool
	PostRenderers      []types.Kustomization
	PostRenderersHooks bool
}

func (s Settings) isHelm3() bool { return s.Helm.Major == 3 }

// mayLookUp reports whether lookup finds anything. Only under Flux does it.
func (s Settings) mayLookUp() bool { return s.Route == Kustomize }

// runs is the doubt about a fault that a version of Helm does not have.
func runs(helm model.Version) string { return fmt.Sprintf("the controller runs Helm %d", helm.Major) }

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
	// At is where the chart is named, and VersionAt where its version is chosen.
	// VersionAt is nil for a chart that is named by its path.
	At, VersionAt model.Place
	// PostRenderersAt is the list of post-renderers.
	PostRenderersAt origin.Doc
}

// under returns the release as a version of Helm reads it.
func (r Release) under(helm model.Version) Release {
	r.Helm = helm
	if r.isHelm3() {
		r.Values = r.Values.FirstDocuments()
	}
	return r
}

// withDefaults returns the release's values laid over the chart's own.
func (r Release) withDefaults(env *job.Env) *Values {
	defaults := r.Defaults
	if defaults == nil {
		defaults = r.Chart.defaults(env)
	}
	if r.isHelm3() {
		defaults = defaults.FirstDocuments()
	}
	return &Values{
		AddAt:  r.Values.AddAt,
		merged: merge(defaults.merged, r.Values.merged),
		layers: slices.Concat(defaults.layers, r.Values.layers),
	}
}

// CheckName reports whether Helm accepts a release's name, and records why not.
func CheckName(j *job.Job, name string, at model.Place) bool {
	const maxLength = 53
	switch {
	case model.IsUnknown(name) || chartutil.ValidateReleaseName(name) == nil:
		return true
	case len(name) > maxLength:
		j.Fail(at, "set a shorter releaseName", "the release name %s has %d characters, and Helm takes at most %d", name, len(name), maxLength)
	default:
		j.Fail(at, "set a releaseName of lower-case letters, digits, dashes and dots", "Helm refuses the release name %s", name)
	}
	return false
}

// A rendering is the parent's side of one release.
type rendering struct {
	job *job.Job
	// given is the release as the controller has it, and release as its Helm reads it.
	given, release Release
	root           *bound
	cluster        *apiRecord
	// result is nil unless the release has been rendered in full.
	result *worker.Result
	// reading waits for the CRDs that are read ahead, and hasFaultyCRDs is true if
	// a file of them turned out to have a fault.
	reading       sync.WaitGroup
	hasFaultyCRDs bool
}

// Render returns a release's objects, and records in j what went wrong and
// which charts were used. Of a chart that is not available it returns what the
// values imply.
func Render(j *job.Job, r Release) []*model.Object {
	given := r
	r = r.under(cmp.Or(r.Helm, helm4))
	rn := &rendering{job: j, given: given, release: r, cluster: &apiRecord{view: r.View}}
	if r.Chart == nil {
		used := model.Chart{Name: r.Name, Version: r.Version, VersionAt: origin.First(r.VersionAt, r.At), Values: r.Values.document()}
		return rn.use(used, nil, nil)
	}
	before := j.Mark()
	rn.root = bind(r.Chart)
	implied := rn.resolve()

	resolved := j.Mark()
	result, helm4Problem := rn.run()
	crds, areSound := rn.crdFilesOf(result)
	if !areSound {
		rn.hasFaultyCRDs = true
		rn.release = r
		result, helm4Problem = rn.run()
	}
	rn.cluster.view = nil // A view can be asked only during the walk.
	// A dependency or a file that is missing may hold what the templates lack.
	isPartial := !j.CompleteSince(before)
	objects := rn.objectsOf(crds, result, helm4Problem)
	if isPartial {
		j.Forget(resolved)
	} else if result.Problem == nil {
		rn.result = result
	}
	r.checkForHelm4(j)
	return append(objects, implied...)
}

// use records that the release uses a chart, whose values lie at prefix. c is nil
// if the chart is not available; use then returns the objects that its values imply.
func (rn *rendering) use(used model.Chart, c *bound, prefix model.Path) []*model.Object {
	used.Release = rn.release.Release
	used.Namespace = rn.release.Namespace
	if c == nil {
		rn.job.Charts = append(rn.job.Charts, used)
		return Imply(used.Name, used.Namespace, used.Values)
	}
	rn.readCRDsAhead(c.Chart)
	used.Rendered = true
	used.Keys = &keyReader{rendering: rn, chart: c, prefix: prefix}
	rn.job.Charts = append(rn.job.Charts, used)
	return nil
}

// run renders the release. If that fails, and a version is only assumed, it tries
// another. Where that is Helm 3, it also returns why Helm 4 fails.
func (rn *rendering) run() (result *worker.Result, helm4Problem *worker.Problem) {
	// latePatch is higher than any patch release of Kubernetes.
	const latePatch = 99
	r := rn.release
	result = rn.submit(rn.job, r)
	problem := result.Problem
	if problem == nil || problem.Remedy != "" || problem.Kind == model.BadTemplate {
		return result, nil
	}
	if r.Kubernetes.Patch == model.AnyPatch {
		patched := r
		patched.Kubernetes.Patch = latePatch
		if again := rn.submit(rn.job, patched); again.Problem == nil {
			rn.release = patched
			return again, nil
		}
	}
	if !r.Helm.Stated && r.isHelm3() {
		// Helm 3 is assumed only on weak signs, such as an old chart of Argo CD.
		newer := rn.given.under(helm4)
		if again := rn.submit(rn.job, newer); again.Problem == nil || again.Problem.Remedy != "" {
			rn.release = newer
			return again, nil
		}
	}
	if !r.Helm.Stated && !r.isHelm3() {
		older := r.under(helm3)
		if again := rn.submit(rn.job, older); again.Problem == nil {
			rn.release = older
			return again, problem
		}
	}
	return result, nil
}

func (rn *rendering) objectsOf(crds []crdFile, result *worker.Result, helm4Problem *worker.Problem) []*model.Object {
	j := rn.job
	for _, caveat := range result.Caveats {
		j.Caveat(rn.release.At, caveat.Remedy, "%s", caveat.Reason)
	}
	t := &tracer{env: j.Env, root: rn.root, release: rn.release}
	if p := result.Problem; p != nil {
		at, help := t.blame(p)
		j.Problem(at, help, p)
		return nil
	}
	if helm4Problem != nil {
		mark := j.Mark()
		at, help := t.blame(helm4Problem)
		j.Problem(at, help, helm4Problem)
		j.Doubt(mark, runs(helm3))
	}
	var objects []*model.Object
	probe := &probe{tracer: t, rendering: rn}
	isUndecided := undecided(j, rn.release, rn.root)
	add := func(from *worker.Result, i int, source string) {
		o, err := from.Object(i)
		o.Origin = probe.attach(o, t.origin(o, source))
		if isCRDFile(source) {
			o.Stage = model.ChartCRD
		}
		if !isUndecided(o, source) && j.Valid(o, err) {
			objects = append(objects, o)
		}
	}
	for _, file := range crds {
		for i := range file.Docs {
			add(file.Result, i, file.source)
		}
	}
	for i, doc := range result.Docs {
		add(result, i, doc.Source)
	}
	return objects
}

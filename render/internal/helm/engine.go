package helm

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	chartloader "helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"

	"github.com/synclint/synclint/internal/kinds"
	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/worker"
)

// Task is the kind of the worker task that renders a chart.
const Task = "helm"

type request struct {
	Settings
	Chart            chartRef
	Values, Defaults map[string]any
}

type chartRef struct {
	Digest string
	Deps   []chartRef
}

// Handler returns the worker's side of Render.
func Handler() worker.Handler {
	e := &renderer{charts: map[string]*chart.Chart{}, volatile: map[string]bool{}, schemas: schemas{}}
	return worker.Handle(e.render)
}

// A renderer keeps what a worker has loaded, by digest.
type renderer struct {
	charts   map[string]*chart.Chart
	volatile map[string]bool
	schemas  schemas
}

// load returns a chart that the caller may change, as ProcessDependencies does.
func (e *renderer) load(ref chartRef, ask worker.Host) (*chart.Chart, error) {
	shared := e.charts[ref.Digest]
	if shared == nil {
		var files []*chartloader.BufferedFile
		for _, f := range ask(worker.Query{Op: worker.Chart, Name: ref.Digest}).Files {
			files = append(files, &chartloader.BufferedFile{Name: f.Name, Data: f.Data})
		}
		var err error
		if shared, err = chartloader.LoadFiles(files); err != nil {
			return nil, fmt.Errorf("load chart: %w", err)
		}
		e.charts[ref.Digest], e.volatile[ref.Digest] = shared, slices.ContainsFunc(shared.Raw, isVolatile)
	}
	c, metadata := *shared, *shared.Metadata
	c.Metadata, c.Values, metadata.Dependencies = &metadata, clone(shared.Values), nil
	for _, d := range shared.Metadata.Dependencies {
		metadata.Dependencies = append(metadata.Dependencies, new(*d))
	}
	for _, dep := range ref.Deps {
		sub, err := e.load(dep, ask)
		if err != nil {
			return nil, err
		}
		c.AddDependency(sub)
	}
	return &c, nil
}

func (e *renderer) isVolatile(ref chartRef) bool {
	return e.volatile[ref.Digest] || slices.ContainsFunc(ref.Deps, e.isVolatile)
}

// An attempt is one run of a chart's templates.
type attempt struct {
	chart   *chart.Chart
	values  chartutil.Values
	files   map[string]string
	caveats []worker.Caveat
	// unserved is an API that the chart asked for in vain.
	unserved string
}

func (e *renderer) render(r request, ask worker.Host) *worker.Result {
	a, err := e.attempt(r, ask, !r.SkipSchema)
	if err != nil {
		return &worker.Result{Problem: a.explain(r, err), Caveats: a.caveats}
	}
	if e.isVolatile(r.Chart) || valuesAreVolatile(r.Values) {
		if again, err := e.attempt(r, ask, false); err == nil {
			for name, text := range a.files {
				a.files[name] = maskDifferences(text, again.files[name])
			}
		}
	}

	var printed []worker.Doc
	if r.CRDs {
		for _, crd := range a.chart.CRDObjects() {
			printed = append(printed, worker.Doc{Source: crd.Filename, Data: crd.File.Data})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(a.files)) {
		if !strings.HasSuffix(name, "NOTES.txt") {
			printed = append(printed, worker.Doc{Source: name, Data: []byte(a.files[name])})
		}
	}
	result := decode(printed, r.Settings)
	if p := result.Problem; p != nil {
		if p.Source != "" {
			p.Line = a.templateLine(p.Source, p.Line)
		}
		if !p.Certain {
			a.excuse(r, p)
		}
	}
	result.Caveats = a.caveats
	return result
}

func (e *renderer) attempt(r request, ask worker.Host, validate bool) (a *attempt, err error) {
	a = &attempt{}
	if a.chart, err = e.load(r.Chart, ask); err != nil {
		return a, err
	}
	if r.Defaults != nil {
		a.chart.Values = decodeValues(r.Defaults)
	}
	caps := a.capabilities(r, ask)
	if want := a.chart.Metadata.KubeVersion; want != "" && r.Kubernetes.Stated && !chartutil.IsCompatibleRange(want, caps.KubeVersion.Version) {
		return a, fmt.Errorf("the chart requires Kubernetes %s, not %s", want, r.Kubernetes)
	}
	if a.chart.Metadata.Type == "library" {
		return a, fmt.Errorf("%s is a library chart, which cannot be installed", a.chart.Name())
	}
	values := decodeValues(r.Values)
	if err := chartutil.ProcessDependenciesWithMerge(a.chart, values); err != nil {
		return a, err
	}
	options := chartutil.ReleaseOptions{Name: r.Release, Namespace: r.Namespace, Revision: 1, IsInstall: true}
	// Helm's own validation would fetch references and quote values.
	if a.values, err = chartutil.ToRenderValuesWithSchemaValidation(a.chart, values, options, nil, true); err != nil {
		return a, err
	}
	if coalesced, ok := a.values["Values"].(chartutil.Values); ok && validate {
		if err := e.schemas.validate(a, a.chart, coalesced, nil, ask); err != nil {
			return a, err
		}
	}
	a.values["Capabilities"] = caps
	a.files, err = engine.Render(a.chart, a.values)
	return a, err
}

// capabilities stands in for chartutil.Capabilities, so that what a chart asks
// of the cluster is known, and is part of the key under which it is cached.
type capabilities struct {
	KubeVersion *chartutil.KubeVersion
	APIVersions apiVersions
	HelmVersion helmVersion
}

type helmVersion struct{ Version, GitCommit, GitTreeState, GoVersion string }

// String prints the struct as Helm's prints. Bitnami's charts look for the
// Helm version in that text.
func (c capabilities) String() string {
	return fmt.Sprintf("&{%v %v %v}", *c.KubeVersion, c.APIVersions, c.HelmVersion)
}

// apiVersions is a list, since templates range over it. A list has nowhere to
// keep a callback but its elements, so the first one is that.
type apiVersions []any

type coreAPI func(string) bool

func (coreAPI) String() string               { return "v1" }
func (coreAPI) MarshalJSON() ([]byte, error) { return []byte(`"v1"`), nil }

// Has reports whether the cluster serves an API.
func (v apiVersions) Has(api string) bool { return v[0].(coreAPI)(api) }

func (a *attempt) capabilities(r request, ask worker.Host) capabilities {
	served := append(kinds.Served(r.Kubernetes), r.APIs...)
	versions := apiVersions{coreAPI(func(api string) bool {
		group, _, _ := strings.Cut(api, "/")
		switch {
		case slices.Contains(served, api):
			return true
		case group == "v1" || kinds.IsBuiltinGroup(group):
			return false
		case ask(worker.Query{Op: worker.API, Name: api}).Found:
			return true
		}
		a.unserved = api
		return false
	})}
	for _, api := range served[1:] {
		versions = append(versions, api)
	}
	v := r.Kubernetes
	if v.Patch == model.AnyPatch {
		v.Patch = 0
	}
	helm := chartutil.DefaultCapabilities.HelmVersion
	if r.Route == Kustomize && !r.Helm3 {
		helm.Version = "v4.2" // that of helm-controller v1.6
	}
	return capabilities{
		KubeVersion: &chartutil.KubeVersion{
			Version: fmt.Sprintf("v%d.%d.%d", v.Major, v.Minor, v.Patch), Major: strconv.Itoa(v.Major), Minor: strconv.Itoa(v.Minor),
		},
		APIVersions: versions,
		HelmVersion: helmVersion{helm.Version + strings.Repeat(".0", 2-strings.Count(helm.Version, ".")), helm.GitCommit, helm.GitTreeState, helm.GoVersion},
	}
}

var (
	errorSite    = regexp.MustCompile(`([^\s("]+/templates/[^:"]+):(\d+)`)
	helm4Only    = regexp.MustCompile(`function "(mustToYaml|mustToToml|mustToDuration|duration\w*)" not defined`)
	callsLookup  = regexp.MustCompile(`[{(|=]-?\s*(?:(?:if|with|not|range)\s+)*lookup\s`)
	nestedPrefix = regexp.MustCompile(`template: \S+ executing "[^"]*" at <[^>]*>: error calling (?:include|tpl): `)
)

// explain turns the engine's error into a problem at a template's line.
func (a *attempt) explain(r request, err error) *worker.Problem {
	message := nestedPrefix.ReplaceAllString(err.Error(), "")
	p := &worker.Problem{Message: strings.TrimPrefix(message[:min(len(message), 2000)], "template: ")}
	if misfit, ok := errors.AsType[*schemaError](err); ok {
		p.Value = misfit.value
		return p // No template has run, and unknown values have been allowed for.
	}
	if m := errorSite.FindStringSubmatch(p.Message); m != nil {
		p.Source = m[1]
		p.Line, _ = strconv.Atoi(m[2])
	}
	switch {
	case helm4Only.MatchString(p.Message) && !r.Helm3:
		p.Message, p.Remedy = "the chart needs Helm 4: "+p.Message, "avoid the functions that only Helm 4 has"
	case strings.Contains(message, "nested reference name"):
		p.Message = "a template includes itself without end"
	case strings.HasPrefix(message, "parse error"): // Helm's errors have no types.
		p.Kind = model.BadTemplate
	case a.chart != nil:
		a.excuse(r, p)
	}
	return p
}

// excuse makes a problem ours if something unknown may have caused it.
func (a *attempt) excuse(r request, p *worker.Problem) {
	because := ""
	switch {
	case hasUnknown(r.Values) || model.IsUnknown(r.Release+r.Namespace):
		because, p.Remedy = "some values are unknown", "give the unknown values in the configuration"
	case a.unserved != "":
		because, p.Remedy = "no known CRD defines "+a.unserved, "list the CRD under existing in the configuration"
	case len(a.files) == 0 && a.values != nil && usesLookup(a.chart):
		because, p.Remedy = "the chart looks objects up in the cluster", "set the values that the chart would look up"
	default:
		return
	}
	p.Message = fmt.Sprintf("%s, and rendering fails: %s", because, p.Message)
}

func hasUnknown(values map[string]any) bool {
	for _, leaf := range leaves(values) {
		if text, ok := leaf.(string); ok && model.IsUnknown(text) {
			return true
		}
	}
	return false
}

func usesLookup(c *chart.Chart) bool {
	return slices.ContainsFunc(c.Templates, func(f *chart.File) bool { return callsLookup.Match(f.Data) }) ||
		slices.ContainsFunc(c.Dependencies(), usesLookup)
}

// splitSource splits the engine's name for a file, such as
// "app/charts/db/templates/x.yaml", into subcharts and the name within the last.
func splitSource(name string) (subcharts []string, file string) {
	parts := strings.Split(name, "/")[1:]
	for len(parts) > 2 && parts[0] == "charts" {
		subcharts, parts = append(subcharts, parts[1]), parts[2:]
	}
	return subcharts, path.Join(parts...)
}

func isCRDFile(name string) bool {
	_, file := splitSource(name)
	return strings.HasPrefix(file, "crds/")
}

package helm

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	chartloader "helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"

	"github.com/synclint/synclint/render/internal/gotemplate"
	"github.com/synclint/synclint/render/internal/worker"
)

// Task is the kind of the worker task that renders a chart.
const Task = "helm"

type request struct {
	Settings
	Chart            chartRef
	Values, Defaults map[string]any
	// Secrets are the texts among the values that come from Secrets.
	Secrets []string
	// NamesCRDs asks for the names of the CRDs' files, and not for their objects.
	NamesCRDs bool
}

type chartRef struct {
	// ID tells apart the charts of one request.
	ID     string
	Digest string
	Deps   []chartRef
}

// Handler returns the worker's side of Render.
func Handler() worker.Handler { return worker.Handle(newRenderer().render) }

// A renderer keeps what the releases of one worker have in common.
type renderer struct {
	// charts are by digest.
	charts  map[string]*loadedChart
	schemas schemas
	parser  *parser
	// jsonForms and yamlForms serve fromYaml and toYaml.
	jsonForms memo[[]byte]
	yamlForms memo[string]
	// ranges serves semverCompare.
	ranges  memo[parsedRange]
	decoder decoder
}

func newRenderer() *renderer {
	return &renderer{charts: map[string]*loadedChart{}, schemas: schemas{}, parser: newParser()}
}

type loadedChart struct {
	*chart.Chart
	defaults chartDefaults
}

// chartDefaults is a chart's values.yaml, as the parent sends it.
type chartDefaults struct {
	Merged map[string]any
	// First is the first document alone, or nil if it is the only one.
	First map[string]any
}

func (e *renderer) fetch(digest string, ask worker.Host) (*loadedChart, error) {
	if loaded := e.charts[digest]; loaded != nil {
		return loaded, nil
	}
	answer := ask(worker.Query{Op: worker.Chart, Name: digest})
	var files []*chartloader.BufferedFile
	for _, f := range answer.Files {
		files = append(files, &chartloader.BufferedFile{Name: f.Name, Data: f.Data})
	}
	c, err := chartloader.LoadFiles(files)
	loaded := &loadedChart{Chart: c}
	err = errors.Join(err, json.Unmarshal(answer.Data, &loaded.defaults))
	if err != nil {
		return nil, fmt.Errorf("load chart: %w", err)
	}
	e.charts[digest] = loaded
	return loaded, nil
}

// An attempt is the rendering of one release.
type attempt struct {
	*renderer
	request
	ask   worker.Host
	trail *gotemplate.Trail

	// chart is nil until it is loaded, and values until they are merged.
	chart   *chart.Chart
	values  chartutil.Values
	files   map[string]string
	caveats []worker.Caveat
	// unserved is an API that the chart asked for in vain.
	unserved string
	// constant marks the templates that do not depend on chance, and change nothing for others.
	constant map[string]bool
}

// load returns a chart that the caller may change, as ProcessDependencies does.
func (a *attempt) load(ref chartRef) (*chart.Chart, error) {
	shared, err := a.fetch(ref.Digest, a.ask)
	if err != nil {
		return nil, err
	}
	c := *shared.Chart
	c.Raw = []*chart.File{{Name: ref.ID}} // Helm copies charts, so the ID has to travel inside.
	c.Values = clone(shared.defaults.Merged)
	if shared.defaults.First != nil && a.isHelm3() {
		c.Values = clone(shared.defaults.First)
	}
	c.Metadata = new(*shared.Metadata)
	c.Metadata.Dependencies = nil
	for _, d := range shared.Metadata.Dependencies {
		c.Metadata.Dependencies = append(c.Metadata.Dependencies, new(*d))
	}
	for _, dep := range ref.Deps {
		sub, err := a.load(dep)
		if err != nil {
			return nil, err
		}
		c.AddDependency(sub)
	}
	return &c, nil
}

func (e *renderer) render(r request, ask worker.Host) *worker.Result {
	a := &attempt{renderer: e, request: r, ask: ask, trail: gotemplate.NewTrail(r.Secrets), constant: map[string]bool{}}
	var result *worker.Result
	if err := a.print(a.execute, a.executeWithHelm); err != nil {
		result = &worker.Result{Problem: a.explain(err)}
	} else {
		result = a.decode()
	}
	result.Caveats = a.caveats
	result.Derived = a.trail.Derived()
	return result
}

// An executor runs a release's templates, for the first or the second time. The
// second result says whether another run may print something else.
type executor func(variant int) (files map[string]string, mayVary bool, err error)

// print fills a.files, with the first of the executors that succeeds.
func (a *attempt) print(executors ...executor) error {
	if err := a.prepare(); err != nil {
		return err
	}
	if values, ok := a.values["Values"].(chartutil.Values); ok && !a.SkipSchema {
		if err := a.schemas.validate(a, a.chart, values, nil); err != nil {
			return err
		}
	}
	var err error
	for i, execute := range executors {
		if i > 0 {
			_ = a.prepare() // Templates change their values. It has succeeded before.
		}
		var mayVary bool
		a.files, mayVary, err = execute(0)
		if err == nil && mayVary {
			a.maskWhatVaries(execute)
		}
		if err == nil {
			return nil
		}
	}
	return err
}

func (a *attempt) maskWhatVaries(execute executor) {
	_ = a.prepare() // It has succeeded before.
	again, _, err := execute(1)
	if err != nil {
		return
	}
	for name, text := range again {
		a.files[name] = maskDifferences(a.files[name], text)
	}
}

// prepare loads the chart and merges its values, as helm install does.
func (a *attempt) prepare() error {
	var err error
	a.chart, err = a.load(a.Chart)
	if err != nil {
		return err
	}
	if a.Defaults != nil {
		a.chart.Values = decodeValues(a.Defaults)
	}
	wanted := a.chart.Metadata.KubeVersion
	if wanted != "" && a.Kubernetes.Stated && !chartutil.IsCompatibleRange(wanted, kubeVersion(a.Kubernetes).Version) {
		return fmt.Errorf("the chart requires Kubernetes %s, not %s", wanted, a.Kubernetes)
	}
	if a.chart.Metadata.Type == "library" {
		return fmt.Errorf("%s is a library chart, which cannot be installed", a.chart.Name())
	}
	a.values, err = a.coalesce(a.chart, decodeValues(a.Values))
	return err
}

func (a *attempt) listsAPIs() bool {
	return a.parser.anyTemplate(a.chart, func(t *parsedText) bool { return t.listsAPIs })
}

func (a *attempt) execute(variant int) (map[string]string, bool, error) {
	a.values["Capabilities"] = a.capabilities(a.listsAPIs())
	x := &execution{attempt: a, chance: chance{variant: variant}}
	files, err := x.execute(a.chart, a.values)
	return files, x.chance.calls > 0, err
}

// executeWithHelm cannot tell whether a random function is called.
func (a *attempt) executeWithHelm(int) (map[string]string, bool, error) {
	a.fillFiles(a.chart, "**")
	a.values["Capabilities"] = a.capabilities(true)
	files, err := engine.Render(a.chart, a.values)
	return files, true, err
}

// decode reads the chart's CRDs, and what its templates have printed.
func (a *attempt) decode() *worker.Result {
	var printed []worker.Doc
	if a.CRDs && !a.NamesCRDs {
		a.fillFiles(a.chart, "crds/**")
		for _, crd := range a.chart.CRDObjects() {
			printed = append(printed, worker.Doc{Source: crd.Filename, Data: crd.File.Data})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(a.files)) {
		if !strings.HasSuffix(name, "NOTES.txt") {
			printed = append(printed, worker.Doc{Source: name, Data: []byte(a.files[name])})
		}
	}
	result := a.decoder.decode(printed, a.Settings)
	p := result.Problem
	if p == nil && a.NamesCRDs {
		result.CRDFiles = a.nameCRDFiles()
	}
	if p != nil && p.Source != "" {
		p.Line = a.templateLine(p.Source, p.Line)
	}
	if p != nil && !p.Certain {
		a.excuse(p)
	}
	return result
}

// splitSource splits the engine's name for a file, such as
// "app/charts/db/templates/x.yaml", into subcharts and the name within the last.
func splitSource(name string) (subcharts []string, file string) {
	parts := strings.Split(name, "/")[1:]
	for len(parts) > 2 && parts[0] == "charts" {
		subcharts = append(subcharts, parts[1])
		parts = parts[2:]
	}
	return subcharts, path.Join(parts...)
}

func isCRDFile(name string) bool {
	_, file := splitSource(name)
	return strings.HasPrefix(file, "crds/")
}

package helm

import (
	"encoding/json"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/synclint/synclint/render/internal/worker"
)

// A chart's other files, such as its CRDs, its README and the values files of
// each environment, are asked for only when a render needs them. So a change to
// one of them renders only the releases that read it.

// A fileReader asks the parent for the other files of one chart.
type fileReader struct {
	ask worker.Host
	// chart is the ID of a chartRef.
	chart string
}

func (a *attempt) readerOf(c *chart.Chart) fileReader {
	return fileReader{ask: a.ask, chart: c.Raw[0].Name}
}

func (r fileReader) read(name string) *chart.File {
	return &chart.File{Name: name, Data: r.ask(worker.Query{Op: worker.ChartFile, Name: r.chart + "/" + name}).Data}
}

func (r fileReader) names(pattern string) []string {
	return r.ask(worker.Query{Op: worker.ChartGlob, Name: r.chart + "/" + pattern}).Names
}

func (r fileReader) matching(pattern string) []*chart.File {
	var files []*chart.File
	for _, name := range r.names(pattern) {
		files = append(files, r.read(name))
	}
	return files
}

// fillFiles gives a chart and its dependencies those of their files that match a pattern.
func (a *attempt) fillFiles(top *chart.Chart, pattern string) {
	for _, c := range withDependencies(top) {
		c.Files = a.readerOf(c).matching(pattern)
	}
}

// withDependencies lists a chart and all beneath it, parents first.
func withDependencies(c *chart.Chart) []*chart.Chart {
	all := []*chart.Chart{c}
	for _, sub := range c.Dependencies() {
		all = append(all, withDependencies(sub)...)
	}
	return all
}

// lazyFiles is .Files. It is a function, since that survives a template's deepCopy.
type lazyFiles func() fileReader

func (a *attempt) filesOf(c *chart.Chart) lazyFiles {
	return func() fileReader { return a.readerOf(c) }
}

// GetBytes returns a file's content, which is empty if there is no such file.
func (f lazyFiles) GetBytes(name string) []byte { return append([]byte{}, f().read(name).Data...) }

// Get is GetBytes for text.
func (f lazyFiles) Get(name string) string { return string(f().read(name).Data) }

// Lines returns the lines of a file.
func (f lazyFiles) Lines(name string) (any, error) {
	return askHelm(".Files.Lines", name, []*chart.File{f().read(name)})
}

// Glob returns Helm's own .Files, with the files that match.
func (f lazyFiles) Glob(pattern string) (any, error) {
	return askHelm(".Files.Glob", pattern, f().matching(pattern))
}

// MarshalJSON serves a chart that prints its whole context.
func (f lazyFiles) MarshalJSON() ([]byte, error) {
	all, err := f.Glob("**")
	if err != nil {
		return nil, err
	}
	return json.Marshal(all)
}

// String keeps the function's address, which differs between runs, out of the output.
func (lazyFiles) String() string { return "map[]" }

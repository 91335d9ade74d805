// Package helm renders charts as the Helm of a controller does, and traces what
// they print back to templates and values.
package helm

import (
	"errors"
	"fmt"
	"path"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/worker"
)

// The limits on a chart with all that is vendored in it, unpacked.
const (
	maxChartBytes = 100 << 20
	maxChartFiles = 20_000
	maxChartDepth = 32
)

var errTooLarge = fmt.Errorf("exceeds the limit of %d MiB, %d files or %d levels for a chart", maxChartBytes>>20, maxChartFiles, maxChartDepth)

// A Chart is a chart's files. It is shared, and does not change.
type Chart struct {
	Tree *tree.Tree
	Dir  string

	metadata chart.Metadata
	locked   map[string]string     // versions in Chart.lock, by name
	files    map[string]*tree.File // without those of subcharts
	// content holds the files that every render reads, except values.yaml, and
	// digest identifies them and values.yaml.
	content []worker.File
	digest  string
	// others names the files that a render reads only if it needs them.
	others   []string
	vendored []*Chart
}

type chartKey struct {
	tree *tree.Tree
	dir  string
	// packaged is true if .helmignore has been applied already.
	packaged bool
}

type loaded struct {
	chart *Chart
	// name and file are what err is about.
	name string
	file *tree.File
	err  error
}

// Load returns the chart in a directory or an archive, or records why it
// cannot. at is where the chart is named.
func Load(j *job.Job, t *tree.Tree, name string, at model.Place) *Chart {
	return load(j, chartKey{tree: t, dir: name}, at)
}

func load(j *job.Job, key chartKey, at model.Place) *Chart {
	l := job.Memo(j.Env, key, func() loaded {
		l := loader{env: j.Env}
		l.chart, l.err = l.loadTop(key)
		return l.loaded
	})
	switch {
	case errors.Is(l.err, errTooLarge):
		j.Gap(at, worker.BeyondLimits, "%s %s", key.dir, l.err)
	case l.err != nil:
		j.FileError(at, "chart file", l.name, l.file, l.err)
	default:
		if dir := l.chart.SourceDir(); dir != "" {
			j.Inputs = append(j.Inputs, dir)
		}
	}
	return l.chart
}

// SourceDir returns the chart's directory in the repository, or "".
func (c *Chart) SourceDir() string {
	if file := c.files["Chart.yaml"].Source; file != "" {
		return path.Dir(file)
	}
	return ""
}

// Name returns the chart's name.
func (c *Chart) Name() string { return c.metadata.Name }

// IsLibrary reports whether the chart only lends templates to others.
func (c *Chart) IsLibrary() bool { return c.metadata.Type == "library" }

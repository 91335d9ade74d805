// Package helm renders charts with Helm's own engine, and traces what they
// print back to templates and values.
package helm

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/ignore"
	"sigs.k8s.io/yaml"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/source"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/internal/yamldoc"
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
	content  []worker.File
	digest   string
	vendored []*Chart
}

type chartKey struct {
	tree *tree.Tree
	dir  string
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
	l := job.Memo(j.Env, chartKey{t, name}, func() loaded {
		var l loader
		l.chart, l.err = l.load(t, name, 0)
		return l.loaded
	})
	switch {
	case errors.Is(l.err, errTooLarge):
		j.Gap(at, worker.BeyondLimits, "%s %s", name, l.err)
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

// A loader reads a chart as helm's pkg/chart/loader does, but from a tree, and
// with one budget for all nested archives.
type loader struct {
	loaded
	bytes, count int
}

func (l *loader) read(t *tree.Tree, name string) (*tree.File, []byte, error) {
	l.name, l.file = name, nil
	f, err := t.Open(name)
	if err != nil {
		return nil, nil, err
	}
	l.file = f
	data, err := f.Read()
	if l.bytes, l.count = l.bytes+len(data), l.count+1; l.bytes > maxChartBytes || l.count > maxChartFiles {
		return nil, nil, errTooLarge
	}
	return f, bytes.TrimPrefix(data, []byte("\ufeff")), err
}

func (l *loader) load(t *tree.Tree, dir string, depth int) (*Chart, error) {
	if depth > maxChartDepth {
		return nil, errTooLarge
	}
	if t.IsFile(dir) {
		return l.loadArchive(t, dir, depth)
	}
	c := &Chart{Tree: t, Dir: dir, files: map[string]*tree.File{}}
	if err := l.readMetadata(c); err != nil {
		return nil, err
	}
	rules := ignore.Empty()
	if data, err := t.ReadFile(path.Join(dir, ignore.HelmIgnore)); err == nil {
		if rules, err = ignore.Parse(bytes.NewReader(data)); err != nil {
			return nil, fmt.Errorf("%s: %w", path.Join(dir, ignore.HelmIgnore), err)
		}
	}
	rules.AddDefaults()
	if err := l.readDir(c, "", rules, depth); err != nil {
		return nil, err
	}
	if c.files["Chart.yaml"] == nil {
		return nil, fmt.Errorf("%s hides Chart.yaml", path.Join(dir, ignore.HelmIgnore))
	}
	hash := sha256.New()
	for _, f := range c.content {
		sum := c.files[f.Name].Digest()
		hash.Write(append([]byte(f.Name+"\x00"), sum[:]...))
	}
	c.digest = hex.EncodeToString(hash.Sum(nil))
	return c, nil
}

func (l *loader) loadArchive(t *tree.Tree, name string, depth int) (*Chart, error) {
	_, data, err := l.read(t, name)
	if err != nil {
		return nil, err
	}
	content, err := source.Untar(source.Chart, bytes.NewReader(data))
	if errors.Is(err, source.ErrTooLarge) {
		return nil, errTooLarge
	} else if err != nil {
		return nil, fmt.Errorf("unpack chart %s: %w", name, err)
	}
	return l.load(content.Tree(), ".", depth+1)
}

func (l *loader) readMetadata(c *Chart) error {
	if err := l.decode(c, "Chart.yaml", &c.metadata); err != nil {
		return err
	}
	var lock chart.Lock
	for name, into := range map[string]any{"requirements.yaml": &c.metadata, "Chart.lock": &lock} {
		if c.Tree.IsFile(path.Join(c.Dir, name)) {
			_ = l.decode(c, name, into) // Helm reports the fault.
		}
	}
	c.metadata.Dependencies = slices.DeleteFunc(c.metadata.Dependencies, func(d *chart.Dependency) bool { return d == nil })
	c.locked = map[string]string{}
	for _, d := range lock.Dependencies {
		if d != nil {
			c.locked[d.Name] = d.Version
		}
	}
	return nil
}

func (l *loader) decode(c *Chart, name string, into any) error {
	_, data, err := l.read(c.Tree, path.Join(c.Dir, name))
	if err == nil {
		_, err = yamldoc.ToJSON(data)
	}
	if err != nil {
		return err
	}
	// This decoder, like Helm's, takes a number for the string that it wants.
	if err := yaml.Unmarshal(data, into); err != nil {
		return &yamldoc.Error{Line: 1, Cause: err.Error()}
	}
	return nil
}

func (l *loader) readDir(c *Chart, rel string, rules *ignore.Rules, depth int) error {
	if depth > maxChartDepth {
		return errTooLarge
	}
	for _, base := range c.Tree.ReadDir(path.Join(c.Dir, rel)) {
		name := path.Join(rel, base)
		full := path.Join(c.Dir, name)
		isDir := c.Tree.IsDir(full)
		var err error
		switch {
		case rules.Ignore(name, fileInfo{base, isDir}):
		case rel == "charts":
			if base[0] != '_' && base[0] != '.' && (isDir || strings.HasSuffix(base, ".tgz") && !isLFSPointer(c.Tree, full)) {
				var sub *Chart
				sub, err = l.load(c.Tree, full, depth+1)
				c.vendored = append(c.vendored, sub)
			}
		case isDir:
			err = l.readDir(c, name, rules, depth+1)
		default:
			err = l.addFile(c, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isLFSPointer reports whether the checkout holds only Git LFS's stand-in for an
// archive. The dependency is then taken from its repository.
func isLFSPointer(t *tree.Tree, name string) bool {
	data, _ := t.ReadFile(name) // Loading it reports the fault.
	return bytes.HasPrefix(data, []byte("version https://git-lfs."))
}

func (l *loader) addFile(c *Chart, name string) error {
	f, data, err := l.read(c.Tree, path.Join(c.Dir, name))
	if err == nil && name == "values.yaml" {
		_, err = parseValues(data)
	}
	if err == nil {
		c.files[name], c.content = f, append(c.content, worker.File{Name: name, Data: data})
	}
	return err
}

// parseValues decodes a values file.
func parseValues(data []byte) (map[string]any, error) {
	encoded, err := yamldoc.ToJSON(data)
	if err != nil {
		return nil, err
	}
	var values map[string]any
	if json.Unmarshal(encoded, &values) != nil {
		return nil, &yamldoc.Error{Line: 1, Cause: "values must be a map"}
	}
	return values, nil
}

// fileInfo is as much of a file as .helmignore rules look at.
type fileInfo struct {
	name  string
	isDir bool
}

func (f fileInfo) Name() string     { return f.name }
func (f fileInfo) IsDir() bool      { return f.isDir }
func (fileInfo) Size() int64        { return 0 }
func (fileInfo) Mode() fs.FileMode  { return 0 }
func (fileInfo) ModTime() time.Time { return time.Time{} }
func (fileInfo) Sys() any           { return nil }

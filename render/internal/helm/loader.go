package helm

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/ignore"
	"sigs.k8s.io/yaml"

	"github.com/synclint/synclint/internal/source"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/worker"
)

// A loader reads a chart as helm's pkg/chart/loader does, but from a tree, and
// with one budget for all nested archives.
type loader struct {
	loaded
	env          *job.Env
	bytes, count int
}

// An ignorer applies the .helmignore of the chart that Helm is pointed at. Helm
// applies it to vendored directories too, and never reads theirs.
type ignorer struct {
	rules *ignore.Rules // nil ignores nothing
	top   string
}

func (i ignorer) ignores(name string, isDir bool) bool {
	if i.top != "." {
		name = strings.TrimPrefix(name, i.top+"/")
	}
	return i.rules != nil && i.rules.Ignore(name, fileInfo{path.Base(name), isDir})
}

func (l *loader) loadTop(key chartKey) (*Chart, error) {
	if key.packaged || key.tree.IsFile(key.dir) {
		return l.load(key.tree, key.dir, ignorer{}, 0)
	}
	name := path.Join(key.dir, ignore.HelmIgnore)
	data, _ := key.tree.ReadFile(name) // A chart need not have one.
	rules, err := ignore.Parse(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	rules.AddDefaults()
	return l.load(key.tree, key.dir, ignorer{rules, path.Clean(key.dir)}, 0)
}

// spend counts a file against the limits.
func (l *loader) spend(size int) error {
	l.bytes += size
	l.count++
	if l.bytes > maxChartBytes || l.count > maxChartFiles {
		return errTooLarge
	}
	return nil
}

// open finds a file, and notes it as the one that an error is about.
func (l *loader) open(t *tree.Tree, name string) (*tree.File, error) {
	var err error
	l.name = name
	l.file, err = t.Open(name)
	return l.file, err
}

func (l *loader) read(t *tree.Tree, name string) ([]byte, error) {
	f, err := l.open(t, name)
	if err != nil {
		return nil, err
	}
	data, err := f.Read()
	return withoutBOM(data), cmp.Or(l.spend(len(data)), err)
}

func withoutBOM(data []byte) []byte { return bytes.TrimPrefix(data, []byte("\ufeff")) }

func (l *loader) load(t *tree.Tree, dir string, ignored ignorer, depth int) (*Chart, error) {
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
	if err := l.readDir(c, "", ignored, depth); err != nil {
		return nil, err
	}
	if c.files["Chart.yaml"] == nil {
		return nil, fmt.Errorf("%s hides Chart.yaml", path.Join(ignored.top, ignore.HelmIgnore))
	}
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(c.files)) {
		if isAlwaysRead(name) {
			sum := c.files[name].Digest()
			hash.Write(append([]byte(name+"\x00"), sum[:]...))
		}
	}
	c.digest = hex.EncodeToString(hash.Sum(nil))
	return c, nil
}

func (l *loader) loadArchive(t *tree.Tree, name string, depth int) (*Chart, error) {
	data, err := l.read(t, name)
	if err != nil {
		return nil, err
	}
	content, err := source.Untar(source.Chart, bytes.NewReader(data))
	if errors.Is(err, source.ErrTooLarge) {
		return nil, errTooLarge
	}
	if err != nil {
		return nil, fmt.Errorf("unpack chart %s: %w", name, err)
	}
	c, err := l.load(content.Tree(), ".", ignorer{}, depth+1)
	if err != nil {
		return nil, err
	}
	// The other files are in memory too, whether or not a render reads them.
	for _, other := range c.others {
		data, _ := c.files[other].Read() // A render that needs the file reports the fault.
		l.bytes += len(data)
	}
	if l.bytes > maxChartBytes {
		return nil, errTooLarge
	}
	return c, nil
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
	data, err := l.read(c.Tree, path.Join(c.Dir, name))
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

func (l *loader) readDir(c *Chart, rel string, ignored ignorer, depth int) error {
	if depth > maxChartDepth {
		return errTooLarge
	}
	for _, base := range c.Tree.ReadDir(path.Join(c.Dir, rel)) {
		name := path.Join(rel, base)
		full := path.Join(c.Dir, name)
		isDir := c.Tree.IsDir(full)
		var err error
		switch {
		case ignored.ignores(full, isDir):
		case rel == "charts":
			if isVendoredChart(c.Tree, full) {
				var sub *Chart
				sub, err = l.load(c.Tree, full, ignored, depth+1)
				c.vendored = append(c.vendored, sub)
			}
		case isDir:
			err = l.readDir(c, name, ignored, depth+1)
		default:
			err = l.addFile(c, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isVendoredChart reports whether an entry of a charts directory is a chart. An
// archive of which the checkout holds only Git LFS's pointer is not, so that the
// dependency is taken from its repository.
func isVendoredChart(t *tree.Tree, name string) bool {
	switch base := path.Base(name); {
	case base[0] == '_' || base[0] == '.':
		return false
	case t.IsDir(name):
		return true
	case !strings.HasSuffix(base, ".tgz"):
		return false
	}
	data, err := t.ReadFile(name) // Loading it reports any other fault.
	return !errors.Is(err, tree.ErrLFS) && !bytes.HasPrefix(data, []byte("version https://git-lfs."))
}

// isAlwaysRead reports whether every render of a chart reads one of its files.
func isAlwaysRead(name string) bool {
	switch name {
	case "Chart.yaml", "Chart.lock", "requirements.yaml", "requirements.lock", "values.yaml", "values.schema.json":
		return true
	}
	return strings.HasPrefix(name, "templates/")
}

func (l *loader) addFile(c *Chart, name string) error {
	full := path.Join(c.Dir, name)
	f, err := l.open(c.Tree, full)
	if err != nil {
		return err
	}
	c.files[name] = f
	if !isAlwaysRead(name) {
		c.others = append(c.others, name)
		return l.spend(0)
	}
	data, err := l.read(c.Tree, full)
	if err != nil {
		return err
	}
	if name == "values.yaml" {
		return readValues(l.env, f).err
	}
	c.content = append(c.content, worker.File{Name: name, Data: data})
	return nil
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

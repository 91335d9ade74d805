package job

import (
	"maps"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/synclint/synclint/internal/source"
	"github.com/synclint/synclint/internal/tree"
)

type atHandKey struct{ ref source.Ref }

// atHand returns the directory that the configuration's sources give for a
// chart, an artifact or a file, or nil. Checkout.Local does so for Git.
func (j *Job) atHand(ref source.Ref) *tree.Tree {
	if len(j.AtHand) == 0 {
		return nil
	}
	return Memo(j.Env, atHandKey{ref}, func() *tree.Tree {
		url := NormalizeURL(source.Redact(ref.URL))
		switch ref.Kind {
		case source.Chart:
			return j.chartAtHand(url, ref.Name)
		case source.File:
			return j.fileAtHand(source.Redact(ref.URL))
		default:
			return j.AtHand[url]
		}
	})
}

// chartAtHand finds a chart under an entry for the chart's own URL or for its
// repository's. The second may name the chart's directory, or one above it.
func (j *Job) chartAtHand(url, name string) *tree.Tree {
	for _, t := range []*tree.Tree{j.AtHand[NormalizeURL(url+"/"+name)], j.AtHand[url]} {
		if t == nil {
			continue
		}
		for _, dir := range []string{".", name, path.Join("charts", name)} {
			if resolved, err := t.Resolve(dir); err == nil && chartName(t, resolved) == name {
				return t.Sub(resolved)
			}
		}
	}
	return nil
}

// chartName returns the name of the chart in a directory, or "".
func chartName(t *tree.Tree, dir string) string {
	var chart struct{ Name string }
	data, _ := t.ReadFile(path.Join(dir, "Chart.yaml"))
	_ = yaml.Unmarshal(data, &chart) // Without a Chart.yaml that can be read, the chart is fetched.
	return chart.Name
}

// fileAtHand finds a file under the entry with the longest URL that its own begins with.
func (j *Job) fileAtHand(url string) *tree.Tree {
	normal := NormalizeURL(url)
	for _, prefix := range slices.Backward(slices.Sorted(maps.Keys(j.AtHand))) {
		rest, ok := strings.CutPrefix(normal, prefix+"/")
		if !ok || len(rest) > len(url) {
			continue
		}
		// The normal form is in lower case, so the name is taken from the URL itself.
		name := url[len(url)-len(rest):]
		if f, err := j.AtHand[prefix].Open(name); err == nil {
			return tree.New(map[string]*tree.File{source.FileName: f})
		}
	}
	return nil
}

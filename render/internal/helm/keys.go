package helm

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/worker"
)

// A keyReader implements model.ChartKeys for one of a release's charts.
type keyReader struct {
	*rendering
	chart *bound
	// prefix is where the chart's values lie among the release's.
	prefix model.Path

	once       sync.Once
	vocabulary *vocabulary
}

// Digest implements model.ChartKeys.
func (k *keyReader) Digest() string { return k.chart.digests() }

func (b *bound) digests() string {
	all := b.digest
	for _, dep := range b.deps {
		all += dep.digests()
	}
	return all
}

// Use implements model.ChartKeys.
func (k *keyReader) Use(path model.Path) model.KeyUse {
	k.once.Do(func() { k.vocabulary = k.readVocabulary() })
	c := k.chart
	if len(k.prefix) == 0 && c.declares(path[0]) {
		return model.KeyTakenWhole // The dependency has a keyReader of its own.
	}
	within := path
	for c.child(within[0]) != nil {
		if len(within) == 1 {
			return model.KeySelected
		}
		c = c.child(within[0])
		within = within[1:]
	}
	isHelms := within[0] == "global" || within[0] == "tags" || within[0] == "exports"
	isSOPS := path[0] == "sops" // It stays in a values file that a plugin decrypts.
	switch {
	case isHelms || isSOPS || c.declares(within[0]) || k.vocabulary.takesWhole(within):
		return model.KeyTakenWhole
	case k.vocabulary.words[lastOf(within)] || c.defaults(k.job.Env).Has(within...) || c.schemaNames(lastOf(within)):
		return model.KeySelected
	}
	return model.KeyUnknown
}

// declares reports whether Chart.yaml lists a dependency under a name or an alias.
func (b *bound) declares(name string) bool {
	for _, d := range b.metadata.Dependencies {
		if d.Alias == name || (d.Alias == "" && d.Name == name) {
			return true
		}
	}
	return false
}

// schemaNames reports whether the chart's schema holds a key anywhere.
func (c *Chart) schemaNames(key string) bool {
	f := c.files["values.schema.json"]
	if f == nil {
		return false
	}
	data, _ := f.Read() // Loading the chart has read it.
	return bytes.Contains(data, []byte(`"`+key+`"`))
}

// Declared implements model.ChartKeys.
func (k *keyReader) Declared(parent model.Path) []string {
	value, depth := descend(k.chart.defaults(k.job.Env).merged, parent)
	entries, _ := value.(map[string]any)
	if depth < len(parent) {
		return nil
	}
	return slices.Sorted(maps.Keys(entries))
}

// Written implements model.ChartKeys.
func (k *keyReader) Written(path model.Path) (model.Site, bool) {
	full := k.prefix.Join(path...)
	for _, l := range slices.Backward(k.release.withDefaults(k.job.Env).layers) {
		if _, depth := descend(l.values, full); depth < len(full) {
			continue
		}
		site := l.origin.Locate(full)
		if site.Key.Line > 0 {
			site.Position = site.Key
		}
		return site, site.File != ""
	}
	return model.Site{}, false
}

// Matters implements model.ChartKeys.
func (k *keyReader) Matters(path model.Path) model.Verdict {
	if k.result == nil {
		return model.Unknown
	}
	full := k.prefix.Join(path...)
	r := k.release
	r.Values = &Values{Sensitive: r.Values.Sensitive, merged: without(r.Values.merged, full)}
	if len(k.prefix) > 0 {
		// What a chart's own values pass to a dependency is judged too.
		own := Release{Settings: r.Settings, Chart: r.Chart, Defaults: r.Defaults, Values: &Values{}}.withDefaults(k.job.Env)
		r.Defaults = &Values{merged: without(own.merged, full)}
	}
	result := k.try(r)
	if result.Problem != nil && result.Problem.Remedy != "" {
		return model.Unknown
	}
	isSame := slices.EqualFunc(result.Docs, k.result.Docs, func(a, b worker.Doc) bool { return bytes.Equal(a.Data, b.Data) })
	hasSameCRDs := slices.Equal(result.CRDFiles, k.result.CRDFiles)
	return model.VerdictOf(result.Problem != nil || !isSame || !hasSameCRDs)
}

// without returns values less one key, sharing what it does not have to change.
func without(values map[string]any, path model.Path) map[string]any {
	rest := maps.Clone(values)
	inner, isMap := values[path[0]].(map[string]any)
	switch {
	case len(path) == 1:
		delete(rest, path[0])
	case isMap:
		rest[path[0]] = without(inner, path[1:])
	}
	return rest
}

// anchor matches a YAML anchor where a value begins.
var anchor = regexp.MustCompile(`(?:^|[:\-\[,])\s*&[^\s&]`)

// HoldsAnchor implements model.ChartKeys. It goes by the text, since values may
// stand within a string.
func (k *keyReader) HoldsAnchor(key model.Position) bool {
	data, _ := k.job.Tree.ReadFile(k.pathOf(key.File)) // A file that is not at hand shows no anchor.
	lines := yamldoc.Lines(data)
	if key.Line < 1 || key.Line > len(lines) {
		return false
	}
	indentOf := func(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }
	own := indentOf(lines[key.Line-1])
	for i, line := range lines[key.Line-1:] {
		// A list's items may stand level with its key.
		isItem := strings.HasPrefix(line[indentOf(line):], "- ")
		isBeneath := indentOf(line) > own || (indentOf(line) == own && isItem)
		if i > 0 && !isBeneath && !isBlank([]byte(line)) {
			return false
		}
		if anchor.MatchString(line) {
			return true
		}
	}
	return false
}

// pathOf returns the name in the job's tree of a file of the repository. They
// differ if the project lies in a directory of the repository.
func (k *keyReader) pathOf(source string) string {
	for name := source; name != ""; _, name, _ = strings.Cut(name, "/") {
		if f := k.job.Tree.Entry(name); f != nil && f.Source == source {
			return name
		}
	}
	return source
}

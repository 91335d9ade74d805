package helm

import (
	"bytes"
	"encoding/json"
	"errors"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v3/pkg/strvals"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/origin"
)

// Values collects what a release passes to its chart, weakest first.
type Values struct {
	// AddAt is the block in which a new value belongs if no layer suits it.
	AddAt model.Origin
	// Sensitive is true if some of the values come from a Secret.
	Sensitive bool

	merged map[string]any
	layers []layer
	// files are those that AddFile has read.
	files []*tree.File
}

// A layer is one source of values. Its map is shared, and must not be changed.
type layer struct {
	values map[string]any
	origin model.Origin
}

// Add merges a map over the values so far, as Helm does with a values file.
func (v *Values) Add(values map[string]any, from model.Origin) {
	v.merged = merge(v.merged, values)
	v.layers = append(v.layers, layer{values, from})
}

// AddJSON is Add for a map in JSON. Anything else is ignored.
func (v *Values) AddJSON(data []byte, from model.Origin) {
	var values map[string]any
	if json.Unmarshal(data, &values) == nil && values != nil {
		v.Add(values, from)
	}
}

// AddYAML is Add for a map in YAML text.
func (v *Values) AddYAML(text string, from model.Origin) error {
	values, err := parseValues([]byte(text))
	if err == nil {
		v.Add(values, from)
	}
	return err
}

type valuesKey struct{ file *tree.File }

type parsedValues struct {
	values map[string]any
	err    error
}

func readValues(env *job.Env, f *tree.File) (map[string]any, error) {
	p := job.Memo(env, valuesKey{f}, func() (p parsedValues) {
		data, err := f.Read()
		if p.err = err; err == nil {
			p.values, p.err = parseValues(data)
		}
		return p
	})
	return p.values, p.err
}

// AddFile is Add for a file of a tree, named at at. It records a fault.
func (v *Values) AddFile(j *job.Job, t *tree.Tree, name string, at model.Place) {
	if j.Unknown(at, "the values file", name) {
		return
	}
	f, _, ok := j.Open(t, at, "values file", name)
	if !ok {
		return
	}
	values, err := readValues(j.Env, f)
	if err != nil {
		j.FileError(at, "values file", name, f, err)
		return
	}
	v.Add(values, j.Files.Doc(f, 1).Origin())
	v.files = append(v.files, f)
}

// warnOfUTF16 finds the values files that Helm 3 reads and Helm 4 does not. It
// cuts them into lines first, which breaks little-endian UTF-16.
func (r Release) warnOfUTF16(j *job.Job) {
	files := r.Values.files
	if own := r.Chart.files["values.yaml"]; own != nil && r.Defaults == nil {
		files = append([]*tree.File{own}, files...)
	}
	mark := j.Mark()
	for _, f := range files {
		if data, err := f.Read(); err == nil && bytes.HasPrefix(data, []byte("\xff\xfe")) && f.Source != "" && !r.Helm3 {
			j.Fail(j.Files.Line(f, 1), "save the file as UTF-8", "%s is in UTF-16, which Helm 4 cannot read", f.Source)
		}
	}
	j.Doubt(mark, "the controller runs Helm 3")
}

// Set applies an assignment in the syntax of helm --set, or of --set-string.
func (v *Values) Set(assignment string, asString bool, at model.Place) error {
	parse := strvals.ParseInto
	if asString {
		parse = strvals.ParseIntoString
	}
	own, merged := map[string]any{}, clone(v.merged)
	if err := errors.Join(parse(assignment, own), parse(assignment, merged)); err != nil {
		return errors.New("it is not in the syntax of helm --set") // The library would quote the value.
	}
	v.merged, v.layers = merged, append(v.layers, layer{own, origin.Everything(at)})
	return nil
}

// Has reports whether the values so far hold a path.
func (v *Values) Has(path ...string) bool {
	_, depth := descend(v.merged, path)
	return depth == len(path)
}

// Conceal marks the latest layer as a Secret's.
func (v *Values) Conceal(env *job.Env) {
	v.Sensitive = true
	for _, leaf := range leaves(v.layers[len(v.layers)-1].values) {
		if text, ok := leaf.(string); ok {
			env.Conceal(text)
		}
	}
}

// merge returns top laid over bottom, sharing what it does not have to change.
func merge(bottom, top map[string]any) map[string]any {
	out := make(map[string]any, len(bottom)+len(top))
	maps.Copy(out, bottom)
	for key, value := range top {
		upper, isMap := value.(map[string]any)
		if lower, both := out[key].(map[string]any); isMap && both {
			value = merge(lower, upper)
		}
		out[key] = value
	}
	return out
}

func clone(values map[string]any) map[string]any {
	return mapLeaves(values, func(leaf any) any { return leaf }).(map[string]any)
}

// mapLeaves returns a deep copy of a value with each scalar passed through f.
func mapLeaves(value any, f func(any) any) any {
	switch value := value.(type) {
	case map[string]any:
		out := make(map[string]any, len(value))
		for key, child := range value {
			out[key] = mapLeaves(child, f)
		}
		return out
	case []any:
		out := make([]any, len(value))
		for i, child := range value {
			out[i] = mapLeaves(child, f)
		}
		return out
	}
	return f(value)
}

// leaves yields each scalar with its path, in order.
func leaves(value any) iter.Seq2[model.Path, any] {
	var walk func(any, model.Path, func(model.Path, any) bool) bool
	walk = func(value any, path model.Path, yield func(model.Path, any) bool) bool {
		switch value := value.(type) {
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				if !walk(value[key], path.Join(key), yield) {
					return false
				}
			}
		case []any:
			for i, item := range value {
				if !walk(item, path.Join(model.Index(i)), yield) {
					return false
				}
			}
		default:
			return yield(path, value)
		}
		return true
	}
	return func(yield func(model.Path, any) bool) { walk(value, nil, yield) }
}

// descend returns the last value on the way to path, and how far along it is.
func descend(value any, path model.Path) (any, int) {
	for depth, name := range path {
		var next any
		found := false
		switch parent := value.(type) {
		case map[string]any:
			next, found = parent[name]
		case []any:
			if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(parent) {
				next, found = parent[i], true
			}
		}
		if !found {
			return value, depth
		}
		value = next
	}
	return value, len(path)
}

// Locate implements model.Origin: the strongest layer that holds a path, or
// else the one that comes closest.
func (v *Values) Locate(path model.Path) model.Site {
	var best model.Site
	bestDepth := -1
	for _, l := range slices.Backward(v.layers) {
		if _, depth := descend(l.values, path); depth > bestDepth {
			// A --set can be pointed at, but nothing can be added to it.
			if site := l.origin.Locate(path); site.File != "" && (depth == len(path) || site.Field != nil || depth > 0) {
				best, bestDepth = site, depth
			}
		}
	}
	if best.File == "" && v.AddAt != nil {
		return v.AddAt.Locate(path)
	}
	return best
}

// document returns the values beneath a key, or all of them, as an object.
func (v *Values) document(under ...string) *model.Object {
	value, depth := descend(v.merged, under)
	data, err := json.Marshal(value)
	if _, isMap := value.(map[string]any); err != nil || !isMap || depth < len(under) {
		data = []byte("{}")
	}
	return &model.Object{JSON: data, Origin: origin.Func(func(field model.Path) model.Site {
		return v.Locate(model.Path(under).Join(field...))
	})}
}

// JSON turns every number into a float, as a values file does, but --set makes
// integers, which templates print differently. They cross as marked strings.
const integerMark = "\x00integer:"

func encodeValues(values map[string]any) map[string]any {
	return mapLeaves(values, func(leaf any) any {
		if n, ok := leaf.(int64); ok {
			return integerMark + strconv.FormatInt(n, 10)
		}
		return leaf
	}).(map[string]any)
}

func decodeValues(values map[string]any) map[string]any {
	return mapLeaves(values, func(leaf any) any {
		if text, ok := leaf.(string); ok && strings.HasPrefix(text, integerMark) {
			n, _ := strconv.ParseInt(text[len(integerMark):], 10, 64)
			return n
		}
		return leaf
	}).(map[string]any)
}

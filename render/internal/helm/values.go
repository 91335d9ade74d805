package helm

import (
	"encoding/json"
	"errors"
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
	// firstOnly is merged without the later documents of any file. It is nil if
	// no file has several.
	firstOnly map[string]any
	layers    []layer
	// files are those that AddFile has read.
	files []*tree.File
}

// A layer is one source of values. Its map is shared, and must not be changed.
type layer struct {
	values map[string]any
	origin model.Origin
	// isLater is true for a document that is not the first of its file.
	isLater bool
}

// Add merges a map over the values so far, as Helm does with a values file.
func (v *Values) Add(values map[string]any, from model.Origin) {
	v.addLayer(layer{values: values, origin: from})
}

func (v *Values) addLayer(l layer) {
	switch {
	case l.isLater && v.firstOnly == nil:
		v.firstOnly = merge(v.merged, nil)
	case !l.isLater && v.firstOnly != nil:
		v.firstOnly = merge(v.firstOnly, l.values)
	}
	v.merged = merge(v.merged, l.values)
	v.layers = append(v.layers, l)
}

// FirstDocuments returns the values as Helm 3 reads them, which is only the first
// document of each file.
func (v *Values) FirstDocuments() *Values {
	if v.firstOnly == nil {
		return v
	}
	first := *v
	first.merged = v.firstOnly
	first.firstOnly = nil
	first.layers = slices.DeleteFunc(slices.Clone(v.layers), func(l layer) bool { return l.isLater })
	return &first
}

// AddJSON is Add for a map in JSON. Anything else is ignored.
func (v *Values) AddJSON(data []byte, from model.Origin) {
	var values map[string]any
	if json.Unmarshal(data, &values) == nil && values != nil {
		v.Add(values, from)
	}
}

// AddYAML is Add for the first document of a YAML text.
func (v *Values) AddYAML(text string, from model.Origin) error {
	values, err := parseValues([]byte(text))
	if err == nil {
		v.Add(values, from)
	}
	return err
}

// AddText is Add for a text that Helm is given as a values file.
func (v *Values) AddText(text string, from model.Origin) error {
	file := parseValuesFile([]byte(text))
	if file.err == nil {
		v.addDocuments(file, func(int) model.Origin { return from })
	}
	return file.err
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
	if err := readValues(j.Env, f).err; err != nil {
		j.FileError(at, "values file", name, f, err)
		return
	}
	v.addFile(j.Env, f)
}

func (v *Values) addFile(env *job.Env, f *tree.File) {
	v.addDocuments(readValues(env, f), func(line int) model.Origin { return env.Files.Doc(f, line).Origin() })
	v.files = append(v.files, f)
}

func (v *Values) addDocuments(file valuesFile, originAt func(line int) model.Origin) {
	v.Add(file.first, originAt(1))
	for _, doc := range file.later {
		v.addLayer(layer{values: doc.values, origin: originAt(doc.line), isLater: true})
	}
}

// errSetSyntax stands for the library's errors, which would quote the value.
var errSetSyntax = errors.New("it is not in the syntax of helm --set")

// Set applies an assignment in the syntax of helm --set, or of --set-string.
func (v *Values) Set(assignment string, asString bool, at model.Place) error {
	parse := strvals.ParseInto
	if asString {
		parse = strvals.ParseIntoString
	}
	own := map[string]any{}
	if parse(assignment, own) != nil {
		return errSetSyntax
	}
	merged := merge(v.merged, nil)
	for key := range own {
		if value, ok := merged[key]; ok {
			merged[key] = mapLeaves(value, func(leaf any) any { return leaf }) // The parser writes in place.
		}
	}
	if parse(assignment, merged) != nil {
		return errSetSyntax
	}
	if v.firstOnly != nil {
		v.firstOnly = clone(v.firstOnly)
		_ = parse(assignment, v.firstOnly) // It has been parsed twice.
	}
	v.merged = merged
	v.layers = append(v.layers, layer{values: own, origin: origin.Everything(at)})
	return nil
}

// SetLiteral is Set for a text in which no character has a meaning.
func (v *Values) SetLiteral(path, text string, at model.Place) error {
	escaped := strings.NewReplacer(`\`, `\\`, ",", `\,`, "{", `\{`).Replace(text)
	return v.Set(path+"="+escaped, true, at)
}

// Has reports whether the values so far hold a path.
func (v *Values) Has(path ...string) bool {
	_, depth := descend(v.merged, path)
	return depth == len(path)
}

// Conceal marks the latest layer as a Secret's. What is encrypted or unknown there is no secret.
func (v *Values) Conceal(env *job.Env) {
	for _, leaf := range leaves(v.layers[len(v.layers)-1].values) {
		if text := leafText(leaf); text != "" && !model.IsWhollyUnknown(text) {
			v.Sensitive = true
			env.Conceal(text)
		}
	}
}

// secrets lists the texts among the values that come from Secrets, also by way
// of a variable.
func (v *Values) secrets(env *job.Env) []string {
	if env.Secrets.IsEmpty() {
		return nil
	}
	var found []string
	for leaf := range scalars(v.merged) {
		found = append(found, env.Secrets.Within(leafText(leaf))...)
	}
	slices.Sort(found)
	return found
}

// leafText returns a string or a number as it is written, and otherwise "".
func leafText(leaf any) string {
	switch leaf := leaf.(type) {
	case string:
		return leaf
	case int64:
		return strconv.FormatInt(leaf, 10)
	case float64:
		return strconv.FormatFloat(leaf, 'f', -1, 64)
	}
	return ""
}

// Locate implements model.Origin: the strongest layer that holds a path, or
// else the one that comes closest.
func (v *Values) Locate(path model.Path) model.Site {
	var best model.Site
	bestDepth := -1
	for _, l := range slices.Backward(v.layers) {
		if _, depth := descend(l.values, path); depth > bestDepth {
			// A --set can be pointed at, but nothing can be added to it.
			site := l.origin.Locate(path)
			if site.File != "" && (depth == len(path) || site.Field != nil || depth > 0) {
				best = site
				bestDepth = depth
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
	data, err := model.EncodeJSON(value)
	if _, isMap := value.(map[string]any); err != nil || !isMap || depth < len(under) {
		data = []byte("{}")
	}
	return &model.Object{JSON: data, Origin: origin.Func(func(field model.Path) model.Site {
		return v.Locate(model.Path(under).Join(field...))
	})}
}

package argocd

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/gotemplate"
	"github.com/synclint/synclint/render/internal/origin"
	"github.com/synclint/synclint/render/internal/worker"
)

// maxParamSets bounds a matrix, which multiplies.
const maxParamSets = 50_000

type generator struct {
	List     *listGenerator        `json:"list"`
	Git      *gitGenerator         `json:"git"`
	Clusters *clusterGenerator     `json:"clusters"`
	Matrix   *combination          `json:"matrix"`
	Merge    *combination          `json:"merge"`
	Selector *metav1.LabelSelector `json:"selector"`

	// fields holds each field undecoded, by name.
	fields map[string]json.RawMessage
	// named lists cluster names that a sibling in a merge mentions.
	named []string
}

type listGenerator struct {
	Elements     []gotemplate.Params `json:"elements"`
	ElementsYaml string              `json:"elementsYaml"`
}

type combination struct {
	Generators []json.RawMessage `json:"generators"`
	MergeKeys  []string          `json:"mergeKeys"`
}

func (s *set) decode(raw json.RawMessage, at origin.Doc) (generator, bool) {
	var g generator
	err := (&model.Object{JSON: raw}).Decode(&g)
	if err != nil {
		s.WrongType(at, "a generator", err)
	}
	_ = json.Unmarshal(raw, &g.fields) // Decode has seen to its shape.
	delete(g.fields, "selector")
	return g, err == nil
}

// template returns the generator's kind and its own template, if it has one.
func (g generator) template() (kind string, template json.RawMessage) {
	for _, kind := range slices.Sorted(maps.Keys(g.fields)) {
		var own struct {
			Template json.RawMessage `json:"template"`
		}
		if json.Unmarshal(g.fields[kind], &own) == nil {
			return kind, own.Template
		}
	}
	return "", nil
}

func (s *set) generate(g generator, at origin.Doc) []paramSet {
	var sets []paramSet
	switch kind, _ := g.template(); {
	case g.List != nil:
		sets = s.list(g.List, at.At("list"))
	case g.Git != nil:
		sets = s.git(g.Git, at.At("git"))
	case g.Clusters != nil:
		sets = s.clusters(g.Clusters, g.named, at.At("clusters"))
	case g.Matrix != nil:
		sets = s.matrix(g.Matrix, at.At("matrix"))
	case g.Merge != nil:
		sets = s.merge(g.Merge, at.At("merge"))
	default:
		s.Gap(at.At(kind), "check what it generates by other means", "the output of its %s generator is not known offline", cmp.Or(kind, "empty"))
	}
	if g.Selector == nil {
		return sets
	}
	return slices.DeleteFunc(sets, func(p paramSet) bool { return !selects(g.Selector, flatten(p.values)) })
}

// selects evaluates a selector without validating it as one for labels, since
// parameters can be any text.
func selects(selector *metav1.LabelSelector, values labels.Set) bool {
	for key, want := range selector.MatchLabels {
		if got, ok := values[key]; !ok || got != want {
			return false
		}
	}
	return !slices.ContainsFunc(selector.MatchExpressions, func(e metav1.LabelSelectorRequirement) bool {
		got, present := values[e.Key]
		listed := present && slices.Contains(e.Values, got)
		return !map[metav1.LabelSelectorOperator]bool{
			metav1.LabelSelectorOpIn: listed, metav1.LabelSelectorOpNotIn: !listed,
			metav1.LabelSelectorOpExists: present, metav1.LabelSelectorOpDoesNotExist: !present,
		}[e.Operator]
	})
}

func (s *set) list(g *listGenerator, at origin.Doc) []paramSet {
	var sets []paramSet
	for i, element := range g.Elements {
		s.checkStrings(element, at.At("elements", model.Index(i)))
		sets = append(sets, paramSet{values: s.shape(element), from: []origin.Doc{at.At("elements", model.Index(i))}})
	}
	var more []gotemplate.Params
	data, err := yamldoc.ToJSON([]byte(g.ElementsYaml))
	if err != nil || json.Unmarshal(data, &more) != nil {
		if !s.Unknown(at.At("elementsYaml"), "elementsYaml", g.ElementsYaml) {
			s.Fail(at.At("elementsYaml"), "make it a YAML list of maps", "elementsYaml is not a list of elements")
		}
	}
	for _, element := range more {
		sets = append(sets, paramSet{values: s.shape(element)})
	}
	return sets
}

// checkStrings follows applicationset/generators/list.go, which without
// goTemplate takes only strings, and a map of them under values.
func (s *set) checkStrings(element gotemplate.Params, at origin.Doc) {
	for _, key := range slices.Sorted(maps.Keys(element)) {
		switch value := element[key].(type) {
		case bool, int64, float64:
			if !s.spec.GoTemplate {
				s.Fail(at.At(key), "quote the value, or set goTemplate: true", "the parameter %s is %v, and without goTemplate a list takes only strings", key, value)
			}
		case gotemplate.Params:
			if key == "values" {
				s.checkStrings(value, at.At(key))
			}
		}
	}
}

func (s *set) child(raw json.RawMessage, named []string, at origin.Doc) []paramSet {
	g, ok := s.decode(raw, at)
	if !ok {
		return nil
	}
	g.named = named
	return s.generate(g, at)
}

func (s *set) matrix(g *combination, at origin.Doc) []paramSet {
	if len(g.Generators) != 2 {
		s.Fail(at.At("generators"), "nest one matrix in another to combine three", "a matrix takes exactly two generators, not %d", len(g.Generators))
		return nil
	}
	firsts, secondAt := s.child(g.Generators[0], nil, at.At("generators", "0")), at.At("generators", "1")
	second, kind, values := withoutValues(g.Generators[1])
	interpolated, ok := s.fill(second, firsts, secondAt)
	if !ok {
		return nil
	}
	var sets, leads []paramSet
	seconds := map[string][]paramSet{}
	for i, first := range firsts {
		key := string(interpolated[i])
		if _, ok := seconds[key]; !ok {
			seconds[key] = s.child(interpolated[i], nil, secondAt)
		}
		for _, second := range seconds[key] {
			if clash := s.clash(first, second); clash != "" {
				s.Fail(at, "set goTemplate: true, or give one generator a pathParamPrefix", "both generators of a matrix set the parameter %s", clash)
				return nil
			}
			sets, leads = append(sets, second.add(first)), append(leads, first)
		}
		if len(sets) > maxParamSets {
			s.Gap(at, worker.BeyondLimits, "its matrix exceeds the limit of %d Applications", maxParamSets)
			return nil
		}
	}
	if len(values) == 0 {
		return sets
	}
	sets = s.withValues(sets, values, secondAt.At(kind, "values"))
	for i := range sets {
		sets[i] = sets[i].add(leads[i])
	}
	return sets
}

// withoutValues takes the values out of a matrix's second generator. They may
// use the parameters of both generators, so they are filled in last.
func withoutValues(raw json.RawMessage) (rest json.RawMessage, kind string, values model.Values) {
	var fields map[string]map[string]json.RawMessage
	if json.Unmarshal(raw, &fields) != nil || fields["selector"] != nil {
		return raw, "", nil
	}
	for _, kind := range []string{"git", "clusters"} {
		if own := fields[kind]; own["flatList"] == nil && json.Unmarshal(own["values"], &values) == nil {
			delete(own, "values")
			rest, _ = json.Marshal(fields) // It came from JSON.
			return rest, kind, values
		}
	}
	return raw, "", nil
}

func (s *set) clash(a, b paramSet) string {
	for _, key := range slices.Sorted(maps.Keys(a.values)) {
		if other, ok := b.values[key]; ok && !s.spec.GoTemplate && other != a.values[key] && !a.symbolic && !b.symbolic {
			return key
		}
	}
	return ""
}

func (s *set) merge(g *combination, at origin.Doc) []paramSet {
	if len(g.Generators) < 2 || len(g.MergeKeys) == 0 {
		s.Fail(at, "add the second generator and mergeKeys", "a merge takes mergeKeys and at least two generators")
		return nil
	}
	keyOf := func(p paramSet) string {
		flat := flatten(p.values)
		var parts []string
		for _, key := range g.MergeKeys {
			parts = append(parts, flat[key])
		}
		return strings.Join(parts, "\x00")
	}
	mark := s.Mark()
	var later []paramSet
	var named []string
	for i, raw := range g.Generators[1:] {
		later = append(later, s.child(raw, nil, at.At("generators", model.Index(i+1)))...)
	}
	if !s.CompleteSince(mark) {
		return nil // Unknown parameters may override any.
	}
	overrides := map[string][]paramSet{}
	for _, p := range later {
		overrides[keyOf(p)] = append(overrides[keyOf(p)], p)
		for _, key := range []string{"name", "nameNormalized"} {
			if name, ok := p.values[key]; ok && slices.Contains(g.MergeKeys, key) && !p.symbolic && !slices.Contains(named, fmt.Sprint(name)) {
				named = append(named, fmt.Sprint(name))
			}
		}
	}
	sets := s.child(g.Generators[0], named, at.At("generators", "0"))
	seen := map[string]bool{}
	for i, base := range sets {
		key := keyOf(base)
		if seen[key] && !base.symbolic && !model.IsUnknown(key) { // applicationset/generators/merge.go
			s.Fail(at.At("mergeKeys"), "add a key that tells them apart", "the first generator of a merge gives the keys %q twice", strings.ReplaceAll(key, "\x00", ", "))
			return nil
		}
		seen[key] = true
		for _, override := range overrides[key] {
			sets[i] = sets[i].add(override)
		}
	}
	return sets
}

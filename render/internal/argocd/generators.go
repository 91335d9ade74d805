package argocd

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/gotemplate"
	"github.com/synclint/synclint/render/internal/origin"
)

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
	for _, expression := range selector.MatchExpressions {
		if !satisfies(values, expression) {
			return false
		}
	}
	return true
}

func satisfies(values labels.Set, e metav1.LabelSelectorRequirement) bool {
	got, present := values[e.Key]
	listed := present && slices.Contains(e.Values, got)
	switch e.Operator {
	case metav1.LabelSelectorOpIn:
		return listed
	case metav1.LabelSelectorOpNotIn:
		return !listed
	case metav1.LabelSelectorOpExists:
		return present
	case metav1.LabelSelectorOpDoesNotExist:
		return !present
	}
	return false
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

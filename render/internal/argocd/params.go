package argocd

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/gotemplate"
	"github.com/synclint/synclint/render/internal/origin"
)

// A paramSet is the parameters of one Application. They are nested under
// goTemplate, and otherwise flat, with dotted keys.
type paramSet struct {
	values gotemplate.Params
	// from is where the values were written.
	from []origin.Doc
	// symbolic is true if they describe a cluster that is only presumed.
	symbolic bool
}

// add returns the union of two sets, top winning.
func (p paramSet) add(top paramSet) paramSet {
	return paramSet{mergeParams(p.values, top.values), slices.Concat(top.from, p.from), p.symbolic || top.symbolic}
}

func mergeParams(bottom, top gotemplate.Params) gotemplate.Params {
	out := maps.Clone(bottom)
	if out == nil {
		out = gotemplate.Params{}
	}
	for key, value := range top {
		upper, isMap := value.(gotemplate.Params)
		if lower, both := out[key].(gotemplate.Params); isMap && both {
			value = mergeParams(lower, upper)
		}
		out[key] = value
	}
	return out
}

// shape returns nested parameters in the form that the set's templates use.
func (s *set) shape(nested gotemplate.Params) gotemplate.Params {
	if s.spec.GoTemplate {
		return nested
	}
	return anyValues(flatten(nested))
}

func flatten(nested gotemplate.Params) map[string]string {
	flat := map[string]string{}
	var walk func(key string, value any)
	walk = func(key string, value any) {
		switch value := value.(type) {
		case gotemplate.Params:
			for name, child := range value {
				walk(strings.TrimPrefix(key+"."+name, "."), child)
			}
		case []any:
			for i, child := range value {
				walk(key+"."+model.Index(i), child)
			}
		default:
			flat[key] = fmt.Sprint(value)
		}
	}
	walk("", nested)
	return flat
}

func anyValues(m map[string]string) gotemplate.Params {
	out := make(gotemplate.Params, len(m))
	for key, value := range m {
		out[key] = value
	}
	return out
}

// jsonString matches a string in JSON, so that each can be filled in alone, as
// Argo CD does, keys included.
var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// fill returns a JSON document with its templates filled in, for each set.
func (s *set) fill(doc json.RawMessage, sets []paramSet, at origin.Doc) ([]json.RawMessage, bool) {
	var spans [][]int
	var templates []string
	for _, span := range jsonString.FindAllIndex(doc, -1) {
		var text string
		if json.Unmarshal(doc[span[0]:span[1]], &text) == nil && strings.Contains(text, "{{") {
			spans, templates = append(spans, span), append(templates, text)
		}
	}
	texts, ok := s.evaluate(templates, sets, at)
	filled := make([]json.RawMessage, len(texts))
	for i, row := range texts {
		end := 0
		for k, span := range spans {
			quoted, _ := json.Marshal(row[k]) // Strings always encode.
			filled[i], end = append(append(filled[i], doc[end:span[0]]...), quoted...), span[1]
		}
		filled[i] = append(filled[i], doc[end:]...)
	}
	return filled, ok
}

var flatTag = regexp.MustCompile(`\{\{(.*?)\}\}`)

func (s *set) evaluate(templates []string, sets []paramSet, at origin.Doc) ([][]string, bool) {
	if s.spec.GoTemplate {
		return s.evaluateGo(templates, sets, at)
	}
	texts := make([][]string, len(sets))
	for i, params := range sets {
		for _, template := range templates {
			texts[i] = append(texts[i], flatTag.ReplaceAllStringFunc(template, func(tag string) string {
				if value, ok := params.values[strings.TrimSpace(tag[2:len(tag)-2])]; ok {
					return fmt.Sprint(value)
				}
				return tag
			}))
		}
	}
	return texts, true
}

func (s *set) evaluateGo(templates []string, sets []paramSet, at origin.Doc) ([][]string, bool) {
	r := gotemplate.Request{Templates: templates, Options: s.spec.GoTemplateOptions}
	for _, params := range sets {
		r.Params = append(r.Params, params.values)
	}
	texts, problem := gotemplate.Evaluate(s.Job, r)
	if problem == nil {
		return texts, true
	}
	if found, ok := at.Search(func(text string) bool { return text == templates[problem.Line] }); ok {
		at = found
	}
	mark := s.Mark()
	s.Problem(at, "correct the template, or give every generator that parameter", problem)
	if slices.ContainsFunc(sets, func(p paramSet) bool { return p.symbolic }) {
		s.Excuse(mark, "with its clusters unknown", clustersRemedy)
	}
	return nil, false
}

// withValues adds a generator's values, which are templates too, to each set.
func (s *set) withValues(sets []paramSet, values model.Values, at origin.Doc) []paramSet {
	if len(values) == 0 {
		return sets
	}
	doc, _ := json.Marshal(values.Strings()) // Strings always encode.
	filled, ok := s.fill(doc, sets, at)
	if !ok {
		return nil
	}
	for i := range sets {
		var own gotemplate.Params
		_ = json.Unmarshal(filled[i], &own) // It is doc with other strings.
		sets[i] = sets[i].add(paramSet{values: s.shape(gotemplate.Params{"values": own}), from: []origin.Doc{at}})
	}
	return sets
}

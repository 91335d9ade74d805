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
	return paramSet{
		values:   mergeParams(p.values, top.values),
		from:     slices.Concat(top.from, p.from),
		symbolic: p.symbolic || top.symbolic,
	}
}

func mergeParams(bottom, top gotemplate.Params) gotemplate.Params {
	out := make(gotemplate.Params, len(bottom)+len(top))
	maps.Copy(out, bottom)
	for key, value := range top {
		out[key] = mergeValues(out[key], value)
	}
	return out
}

// mergeValues merges two maps, and otherwise returns top. A map of strings stays
// one as long as only strings are merged into it.
func mergeValues(bottom, top any) any {
	lower, lowerIsMap := asParams(bottom)
	upper, upperIsMap := asParams(top)
	if !lowerIsMap || !upperIsMap {
		return top
	}
	merged := mergeParams(lower, upper)
	if _, isStrings := bottom.(gotemplate.Strings); !isStrings {
		return merged
	}
	texts := gotemplate.Strings{}
	for key, value := range merged {
		text, isText := value.(string)
		if !isText {
			return merged
		}
		texts[key] = text
	}
	return texts
}

func asParams(value any) (gotemplate.Params, bool) {
	if texts, ok := value.(gotemplate.Strings); ok {
		return anyValues(texts), true
	}
	params, ok := value.(gotemplate.Params)
	return params, ok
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
		case gotemplate.Strings:
			walk(key, anyValues(value))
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
	return s.fillAs(gotemplate.Request{}, doc, sets, at)
}

// fillWhatIsKnown is fill, but leaves a template that needs another parameter as it is.
func (s *set) fillWhatIsKnown(doc json.RawMessage, sets []paramSet, at origin.Doc) ([]json.RawMessage, bool) {
	return s.fillAs(gotemplate.Request{KeepUnresolved: true}, doc, sets, at)
}

func (s *set) fillAs(r gotemplate.Request, doc json.RawMessage, sets []paramSet, at origin.Doc) ([]json.RawMessage, bool) {
	var spans [][]int
	for _, span := range jsonString.FindAllIndex(doc, -1) {
		var text string
		err := json.Unmarshal(doc[span[0]:span[1]], &text)
		if err == nil && strings.Contains(text, "{{") {
			spans = append(spans, span)
			r.Templates = append(r.Templates, text)
		}
	}
	texts, ok := s.evaluate(r, sets, at)
	filled := make([]json.RawMessage, len(texts))
	for i, row := range texts {
		end := 0
		for k, span := range spans {
			quoted, _ := json.Marshal(row[k]) // Strings always encode.
			filled[i] = append(filled[i], doc[end:span[0]]...)
			filled[i] = append(filled[i], quoted...)
			end = span[1]
		}
		filled[i] = append(filled[i], doc[end:]...)
	}
	return filled, ok
}

var flatTag = regexp.MustCompile(`\{\{(.*?)\}\}`)

// evaluate returns, for each set, the text of each of the request's templates.
func (s *set) evaluate(r gotemplate.Request, sets []paramSet, at origin.Doc) ([][]string, bool) {
	if s.spec.GoTemplate {
		return s.evaluateGo(r, sets, at)
	}
	texts := make([][]string, len(sets))
	for i, params := range sets {
		for _, template := range r.Templates {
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

func (s *set) evaluateGo(r gotemplate.Request, sets []paramSet, at origin.Doc) ([][]string, bool) {
	r.Options = s.spec.GoTemplateOptions
	for _, params := range sets {
		r.Params = append(r.Params, params.values)
	}
	texts, problem := gotemplate.Evaluate(s.Job, r)
	if problem == nil {
		return texts, true
	}
	if found, ok := at.Search(func(text string) bool { return text == r.Templates[problem.Line] }); ok {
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
		var own map[string]string
		_ = json.Unmarshal(filled[i], &own) // It is doc with other strings.
		// They replace a parameter called values whole (generators/value_interpolation.go).
		sets[i].values = maps.Clone(sets[i].values)
		delete(sets[i].values, "values")
		added := s.shape(gotemplate.Params{"values": gotemplate.Strings(own)})
		sets[i] = sets[i].add(paramSet{values: added, from: []origin.Doc{at}})
	}
	return sets
}

package helm

import (
	"slices"
	"strings"
	"text/template/parse"

	"helm.sh/helm/v3/pkg/chart"
)

// A parsedText is a template file, or a text that a chart hands to tpl.
type parsedText struct {
	// trees holds the body under bodyName, and the helpers that the text defines.
	trees map[string]*parse.Tree
	err   error
	// listsAPIs is true if it uses .Capabilities.APIVersions other than by Has.
	listsAPIs   bool
	callsLookup bool
}

// bodyName is no name that a chart would give a helper.
const bodyName = "\x00body"

// builtinFunctions are those of text/template. The parser only checks that a
// function's entry is not nil.
var builtinFunctions = map[string]any{
	"and": true, "call": true, "html": true, "index": true, "slice": true, "js": true, "len": true,
	"not": true, "or": true, "print": true, "printf": true, "println": true, "urlquery": true,
	"eq": true, "ge": true, "gt": true, "le": true, "lt": true, "ne": true,
}

// A parser parses each template once, however many releases use it.
type parser struct {
	functions map[string]any
	files     map[*chart.File]*parsedText
	texts     memo[*parsedText]
}

func newParser() *parser {
	return &parser{functions: new(execution).functions(), files: map[*chart.File]*parsedText{}}
}

func (p *parser) file(f *chart.File) *parsedText {
	if p.files[f] == nil {
		p.files[f] = p.parse(string(f.Data))
	}
	return p.files[f]
}

func (p *parser) text(text string) *parsedText { return p.texts.get(text, p.parse) }

func (p *parser) parse(text string) *parsedText {
	parsed := &parsedText{}
	parsed.trees, parsed.err = parse.Parse(bodyName, text, "", "", p.functions, builtinFunctions)
	if !strings.Contains(text, "APIVersions") && !strings.Contains(text, "lookup") {
		return parsed
	}
	for _, t := range parsed.trees {
		for _, a := range appendActions(nil, t.Root) {
			for word := range a.words {
				fields := fieldNames(word)
				endsAtList := len(fields) > 0 && lastOf(fields) == "APIVersions"
				parsed.listsAPIs = parsed.listsAPIs || endsAtList
				parsed.callsLookup = parsed.callsLookup || functionName(word) == "lookup"
			}
		}
	}
	return parsed
}

// anyTemplate reports whether a template of a chart or of its dependencies passes a test.
func (p *parser) anyTemplate(c *chart.Chart, test func(*parsedText) bool) bool {
	inOwn := slices.ContainsFunc(c.Templates, func(f *chart.File) bool { return test(p.file(f)) })
	return inOwn || slices.ContainsFunc(c.Dependencies(), func(sub *chart.Chart) bool { return p.anyTemplate(sub, test) })
}

// A memo keeps what a worker has computed from texts. It starts afresh when the
// texts grow too large. The zero value is ready.
type memo[V any] struct {
	values map[string]V
	size   int
}

func (m *memo[V]) get(text string, compute func(string) V) V {
	const maxSize = 16 << 20
	if value, ok := m.values[text]; ok {
		return value
	}
	if m.values == nil || m.size > maxSize {
		*m = memo[V]{values: map[string]V{}}
	}
	value := compute(text)
	m.values[text] = value
	m.size += len(text)
	return value
}

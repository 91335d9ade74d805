package helm

import (
	"cmp"
	"errors"
	"path"
	"reflect"
	"slices"
	"strings"
	"text/template"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
)

// Helm's engine parses a chart anew for each release, reads all its files, and
// takes no functions from its caller. An execution runs templates that are parsed
// already, and is the usual way to render. Whenever it fails, for whatever reason,
// the engine renders the release instead and has the last word.

// errLeftToHelm is the failure of an execution on something rare that it does not do.
var errLeftToHelm = errors.New("only Helm's engine does this")

// An execution is one run of a release's templates.
type execution struct {
	*attempt
	set    *template.Template
	chance chance
	// depth counts the calls of each helper that are under way.
	depth map[string]int
}

// A step is a template file, and the context in which it runs.
type step struct {
	name, basePath string
	parsed         *parsedText
	context        chartutil.Values
}

// execute returns what each template prints, by the name that Helm gives it. The
// second run leaves out the templates that are sure to print the same again.
func (x *execution) execute(c *chart.Chart, top chartutil.Values) (map[string]string, error) {
	_, steps := x.plan(c, top)
	// Helm takes the deepest files first, so that a parent's helpers replace its dependencies'.
	slices.SortFunc(steps, func(a, b step) int {
		return cmp.Or(strings.Count(b.name, "/")-strings.Count(a.name, "/"), strings.Compare(b.name, a.name))
	})
	functions := x.functions()
	x.trail.Watch(functions)
	x.set = template.New("gotpl").Option("missingkey=zero").Funcs(functions)
	x.depth = map[string]int{}
	for _, s := range steps {
		if err := x.add(s); err != nil {
			return nil, err
		}
	}

	printed := make(map[string]string, len(steps))
	for _, s := range steps {
		printsTheSame := x.chance.variant > 0 && x.constant[s.name] && !x.chance.mayBeStored
		if isHelper(s.name) || printsTheSame {
			continue
		}
		x.chance.step = effects{}
		s.context["Template"] = chartutil.Values{"Name": s.name, "BasePath": s.basePath}
		text, err := x.include(s.name, s.context)
		if err != nil {
			return nil, err
		}
		printed[s.name] = withoutNoValue(text)
		x.constant[s.name] = x.chance.step == effects{} && !x.chance.mayBeStored
	}
	return printed, nil
}

func isHelper(name string) bool { return strings.HasPrefix(path.Base(name), "_") }

// withoutNoValue removes what text/template prints for a key that a map lacks.
func withoutNoValue(text string) string { return strings.ReplaceAll(text, "<no value>", "") }

func (x *execution) add(s step) error {
	if s.parsed.err != nil {
		return s.parsed.err
	}
	for name, tree := range s.parsed.trees {
		if name == bodyName {
			name = s.name
		}
		if _, err := x.set.AddParseTree(name, tree); err != nil {
			return err
		}
	}
	return nil
}

// plan returns a chart's context, and the steps of the chart and its dependencies.
func (x *execution) plan(c *chart.Chart, parent chartutil.Values) (map[string]any, []step) {
	subcharts := map[string]any{}
	context := map[string]any{
		"Chart":        x.describe(c),
		"Files":        x.filesOf(c),
		"Release":      parent["Release"],
		"Capabilities": parent["Capabilities"],
		"Subcharts":    subcharts,
		"Values":       parent["Values"],
	}
	if !c.IsRoot() {
		own, err := parent.Table("Values." + c.Name())
		if err != nil {
			own = chartutil.Values{}
		}
		context["Values"] = own
	}

	var steps []step
	for _, sub := range c.Dependencies() {
		subContext, subSteps := x.plan(sub, context)
		subcharts[sub.Name()] = subContext
		steps = append(steps, subSteps...)
	}
	dir := c.ChartFullPath()
	isLibrary := strings.EqualFold(c.Metadata.Type, "library")
	for _, f := range c.Templates {
		if !isLibrary || isHelper(f.Name) {
			steps = append(steps, step{path.Join(dir, f.Name), path.Join(dir, "templates"), x.parser.file(f), context})
		}
	}
	return context, steps
}

// describe returns .Chart. It is a struct in Helm 3 and a map in Helm 4, where a
// misspelt field is therefore empty and no error.
func (x *execution) describe(c *chart.Chart) any {
	if !x.Helm.AtLeast(4, 0) {
		return struct {
			chart.Metadata
			IsRoot bool
		}{*c.Metadata, c.IsRoot()}
	}
	fields := fieldsOf(reflect.ValueOf(*c.Metadata))
	fields["IsRoot"] = c.IsRoot()
	return fields
}

// fieldsOf returns a struct's fields by name, and does the same for those in its lists.
func fieldsOf(v reflect.Value) map[string]any {
	fields := map[string]any{}
	for field, value := range v.Fields() {
		if value.Kind() != reflect.Slice {
			fields[field.Name] = value.Interface()
			continue
		}
		items := make([]any, value.Len())
		for i := range items {
			items[i] = value.Index(i).Interface()
			if item := reflect.Indirect(value.Index(i)); item.Kind() == reflect.Struct {
				items[i] = fieldsOf(item)
			}
		}
		fields[field.Name] = items
	}
	return fields
}

func (x *execution) include(name string, data any) (string, error) {
	const maxDepth = 1000 // as in Helm
	if x.depth[name] > maxDepth {
		return "", errLeftToHelm
	}
	x.depth[name]++
	defer func() { x.depth[name]-- }()
	var out strings.Builder
	err := x.set.ExecuteTemplate(&out, name, data)
	return out.String(), err
}

func (x *execution) tpl(text string, data any) (string, error) {
	if !strings.Contains(text, "{{") {
		return withoutNoValue(text), nil
	}
	parsed := x.parser.text(text)
	if parsed.err != nil {
		return "", parsed.err
	}
	if len(parsed.trees) > 1 {
		// The helpers that the text defines last only as long as this call.
		outer := x.set
		defer func() { x.set = outer }()
		x.set, _ = outer.Clone() // It does not fail.
		if err := x.add(step{name: bodyName, parsed: parsed}); err != nil {
			return "", err
		}
	}
	body := x.set.New(bodyName)
	body.Tree = parsed.trees[bodyName]
	var out strings.Builder
	err := body.Execute(&out, data)
	return withoutNoValue(out.String()), err
}

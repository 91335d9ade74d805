// Package gotemplate evaluates the Go templates of ApplicationSets and
// ResourceSets, in a worker, since a template can run for ever.
package gotemplate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/worker"
)

// Task is the kind of the worker task.
const Task = "template"

// Params are what a template is given. Their shape is the user's.
type Params = map[string]any

// A Request asks for each template to be evaluated with each set of parameters.
type Request struct {
	Templates []string
	Params    []Params
	// Options are those of text/template.
	Options []string
	// Flux selects ResourceSet's dialect: << >> and an inputs function.
	Flux bool
	// KeepUnresolved leaves a template as it is if it uses a missing key.
	KeepUnresolved bool
}

// A task is a Request, and the texts in it that come from Secrets.
type task struct {
	Request
	Secrets []string
}

// Evaluate returns, for each set of parameters, the text of each template. A
// problem's Line is the index of the template at fault.
func Evaluate(j *job.Job, r Request) ([][]string, *worker.Problem) {
	if len(r.Templates) == 0 || len(r.Params) == 0 {
		return make([][]string, len(r.Params)), nil
	}
	work := worker.NewTask(Task, task{Request: r})
	if j.Secrets.In(work.Body) {
		work = worker.NewTask(Task, task{r, j.Secrets.Within(fmt.Sprint(r))})
	}
	// The output is not made of objects, so a Secret in it would go unnoticed.
	work.Private = bytes.Contains(work.Body, []byte("Secret"))
	result := j.Run(work, func(worker.Query) worker.Answer { return worker.Answer{} })
	texts := make([][]string, len(result.Docs))
	for i, doc := range result.Docs {
		_ = json.Unmarshal(doc.Data, &texts[i]) // The handler encoded it.
	}
	return texts, result.Problem
}

// Handler returns the worker's side of Evaluate.
func Handler() worker.Handler { return worker.Handle(evaluate) }

func evaluate(r task, _ worker.Host) *worker.Result {
	var current Params
	trail := NewTrail(r.Secrets)
	watched := functions()
	trail.Watch(watched)
	base := template.New("template").Funcs(watched)
	if r.Flux {
		base.Delims("<<", ">>").Funcs(template.FuncMap{"inputs": func() Params { return current }})
	}
	for _, option := range r.Options {
		if !strings.HasPrefix(option, "missingkey=") {
			return worker.Failed(fmt.Errorf("unknown template option %q", option))
		}
		base.Option(option)
	}
	for _, params := range r.Params {
		restoreStrings(params)
	}
	if r.KeepUnresolved {
		base.Option("missingkey=error")
	}
	texts := make([][]string, len(r.Params))
	for index, text := range r.Templates {
		t, err := base.New("template").Parse(text)
		for i := 0; err == nil && i < len(r.Params); i++ {
			var out strings.Builder
			current = r.Params[i]
			if strings.TrimSpace(text) != "" {
				err = t.Execute(&out, current)
			}
			if r.KeepUnresolved && isMissingKey(err) {
				err = nil
				out.Reset()
				out.WriteString(text)
			}
			texts[i] = append(texts[i], out.String())
		}
		if err != nil {
			problem := &worker.Problem{Message: errorPrefix.ReplaceAllString(err.Error(), "the template "), Line: index}
			if trail != nil {
				problem.Key = problem.Message
				problem.Message = "the template fails; its error is not shown, as it may quote values that come from a Secret"
			}
			return &worker.Result{Problem: problem}
		}
	}
	result := &worker.Result{Derived: trail.Derived()}
	for _, row := range texts {
		data, _ := json.Marshal(row) // Strings always encode.
		result.Docs = append(result.Docs, worker.Doc{Data: data})
	}
	return result
}

var errorPrefix = regexp.MustCompile(`^template: template:[\d:]+ (?:executing "template" )?`)

// functions are those of Argo CD v3.5.1, applicationset/utils/utils.go.
func functions() template.FuncMap {
	f := sprig.TxtFuncMap()
	for _, name := range []string{"env", "expandenv", "getHostByName"} {
		delete(f, name)
	}
	for _, name := range []string{"randAlpha", "randAlphaNum", "randAscii", "randNumeric", "randBytes", "uuidv4", "date"} {
		f[name] = func(...any) string { return model.Varying }
	}
	f["now"] = func() time.Time { return time.Time{} }
	f["keys"] = SortedKeys
	f["values"] = SortedValues
	f["normalize"] = Normalize
	f["slugify"] = slugify
	f["toYaml"] = func(v any) (string, error) {
		text, err := yaml.Marshal(v)
		return strings.TrimSuffix(string(text), "\n"), err
	}
	f["mustToYaml"] = f["toYaml"]
	f["fromYaml"] = func(text string) (m map[string]any, err error) {
		err = yaml.Unmarshal([]byte(text), &m)
		return m, err
	}
	f["fromYamlArray"] = func(text string) (list []any, err error) {
		err = yaml.Unmarshal([]byte(text), &list)
		return list, err
	}
	return f
}

var (
	notInName = regexp.MustCompile(`[^-a-z0-9.]`)
	notInSlug = regexp.MustCompile(`[^a-z0-9]+`)
)

// Normalize makes a DNS name of text, as Argo CD does.
func Normalize(text string) string {
	name := notInName.ReplaceAllString(strings.ToLower(text), "-")
	return strings.Trim(name[:min(len(name), 253)], "-.")
}

// slugify takes an optional length, an optional choice to cut at a word's end,
// and last the text.
func slugify(args ...any) string {
	slug := ""
	limit := 50
	wholeWords := true
	for _, arg := range args {
		switch arg := arg.(type) {
		case string:
			slug = strings.Trim(notInSlug.ReplaceAllString(strings.ToLower(arg), "-"), "-")
		case int:
			limit = max(arg, 0)
		case bool:
			wholeWords = arg
		}
	}
	if len(slug) <= limit {
		return slug
	}
	if end := strings.LastIndexByte(slug[:limit+1], '-'); wholeWords && end > 0 {
		limit = end
	}
	return strings.TrimRight(slug[:limit], "-")
}

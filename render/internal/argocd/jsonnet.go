package argocd

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-jsonnet"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/manifest"
	"github.com/synclint/synclint/render/internal/origin"
	"github.com/synclint/synclint/render/internal/worker"
)

// JsonnetTask is the kind of the worker task that evaluates a Jsonnet file.
const JsonnetTask = "jsonnet"

type jsonnetOptions struct {
	ExtVars []jsonnetVariable `json:"extVars"`
	TLAs    []jsonnetVariable `json:"tlas"`
	Libs    []string          `json:"libs"`
}

type jsonnetVariable struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	Code  bool   `json:"code"`
}

type jsonnetRequest struct {
	File    string
	Options jsonnetOptions
}

func (a *application) jsonnet(s *appSource, name string, opts jsonnetOptions) []*model.Object {
	r := jsonnetRequest{name, jsonnetOptions{ExtVars: a.expandAll(s, opts.ExtVars), TLAs: a.expandAll(s, opts.TLAs), Libs: []string{s.dir}}}
	for _, lib := range opts.Libs {
		r.Options.Libs = append(r.Options.Libs, job.CleanPath(lib))
	}
	result := a.Run(worker.NewTask(JsonnetTask, r), func(q worker.Query) worker.Answer {
		f, err := s.repo.Open(q.Name)
		if err != nil {
			return worker.Answer{}
		}
		a.Read(f)
		data, err := f.Read()
		return worker.Answer{Found: err == nil, Data: data, Digest: f.Digest()}
	})
	if p := result.Problem; p != nil {
		a.Problem(origin.First(a.Files.Line(s.repo.Entry(p.Source), p.Line), a.Files.Line(s.repo.Entry(name), 1)), "correct the Jsonnet", p)
		return nil
	}
	var objects []*model.Object
	for i := range result.Docs {
		o, err := result.Object(i)
		o.Origin = origin.Everything(a.Files.Line(s.repo.Entry(name), 1))
		if a.Valid(o, err) {
			objects = append(objects, o)
		}
	}
	return objects
}

func (a *application) expandAll(s *appSource, variables []jsonnetVariable) []jsonnetVariable {
	var out []jsonnetVariable
	for _, v := range variables {
		v.Value = a.expand(s, v.Value)
		out = append(out, v)
	}
	return out
}

// JsonnetHandler returns the worker's side of a Jsonnet source.
func JsonnetHandler() worker.Handler { return worker.Handle(evaluateJsonnet) }

var jsonnetSite = regexp.MustCompile(`([^\s:]+\.(?:j|lib)sonnet):\(?(\d+)`)

func evaluateJsonnet(r jsonnetRequest, ask worker.Host) *worker.Result {
	vm := jsonnet.MakeVM()
	vm.Importer(&importer{ask, r.Options.Libs, map[string]jsonnet.Contents{}})
	define := func(variables []jsonnetVariable, text, code func(name, value string)) {
		for _, v := range variables {
			if v.Code {
				code(v.Name, v.Value)
			} else {
				text(v.Name, v.Value)
			}
		}
	}
	define(r.Options.ExtVars, vm.ExtVar, vm.ExtCode)
	define(r.Options.TLAs, vm.TLAVar, vm.TLACode)

	text, err := vm.EvaluateFile(r.File)
	if err != nil {
		first, _, _ := strings.Cut(err.Error(), "\n")
		p := &worker.Problem{Message: fmt.Sprintf("%s: %s", r.File, strings.TrimPrefix(first, "RUNTIME ERROR: "))}
		if m := jsonnetSite.FindStringSubmatch(err.Error()); m != nil {
			p.Source = m[1]
			p.Line, _ = strconv.Atoi(m[2])
		}
		if strings.Contains(first, errNotImported.Error()) {
			p.Remedy = "commit the Jsonnet libraries, or check the source by other means"
		}
		return &worker.Result{Problem: p}
	}
	var list []json.RawMessage
	if json.Unmarshal([]byte(text), &list) != nil {
		list = []json.RawMessage{[]byte(text)}
	}
	result := &worker.Result{}
	for _, item := range list {
		docs, err := manifest.Decode(item)
		if err != nil {
			return worker.Failed(fmt.Errorf("%s yields something that is no Kubernetes object", r.File))
		}
		for _, doc := range docs {
			result.Docs = append(result.Docs, worker.Doc{Data: doc.Object.JSON})
		}
	}
	return result
}

// Libraries are often vendored by a step that runs before Argo CD's.
var errNotImported = errors.New("is not in the repository")

type importer struct {
	ask   worker.Host
	libs  []string
	known map[string]jsonnet.Contents
}

// Import looks beside the importing file, then in the libraries, the last first.
func (im *importer) Import(from, name string) (jsonnet.Contents, string, error) {
	dirs := append(slices.Clone(im.libs), path.Dir(from))
	for _, dir := range slices.Backward(dirs) {
		found := path.Join(dir, name)
		if _, ok := im.known[found]; !ok {
			if a := im.ask(worker.Query{Op: worker.Path, Name: found}); a.Found {
				im.known[found] = jsonnet.MakeContentsRaw(a.Data)
			}
		}
		if contents, ok := im.known[found]; ok {
			return contents, found, nil
		}
	}
	return jsonnet.Contents{}, "", fmt.Errorf("%s %w", name, errNotImported)
}

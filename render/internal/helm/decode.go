package helm

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/manifest"
	"github.com/synclint/synclint/render/internal/worker"
)

// decode splits what the templates printed into documents, and reads them by
// the release's route.
func decode(printed []worker.Doc, s Settings) *worker.Result {
	var docs, rerendered []worker.Doc
	for _, file := range printed {
		if yamldoc.IsUTF16(file.Data) && !isCRDFile(file.Source) {
			_, name := splitSource(file.Source)
			return &worker.Result{Problem: &worker.Problem{Source: file.Source, Line: 1, Message: name + " is in UTF-16, and Helm reads templates as UTF-8"}}
		}
		for _, chunk := range split(file) {
			decoded, viaKustomize, err := decodeChunk(chunk.Text, file.Source, s)
			if err != nil {
				return &worker.Result{Problem: unreadable(file.Source, chunk, err)}
			}
			for _, data := range decoded {
				if doc := (worker.Doc{Source: file.Source, Data: data}); viaKustomize {
					rerendered = append(rerendered, doc)
				} else {
					docs = append(docs, doc)
				}
			}
		}
	}
	for i, k := range s.PostRenderers {
		var err error
		if rerendered, err = postRender(rerendered, k); err != nil {
			return &worker.Result{Problem: &worker.Problem{Message: fmt.Sprintf("post-renderer %d: %s", i+1, err), PostRenderer: i + 1}}
		}
	}
	return &worker.Result{Docs: append(docs, rerendered...)}
}

func decodeChunk(text []byte, source string, s Settings) (decoded [][]byte, viaKustomize bool, err error) {
	if isBlank(text) {
		return nil, false, nil
	}
	if err := yamldoc.Check(text); err != nil {
		return nil, false, err
	}
	viaKustomize = s.Route == Inflated || s.Route == Kustomize && !isCRDFile(source)
	if !viaKustomize || s.Route == Kustomize && bytes.Contains(text, []byte(HookAnnotation)) {
		docs, err := manifest.Decode(text)
		for _, doc := range docs {
			decoded = append(decoded, doc.Object.JSON)
			if stage, applied := Stage(doc.Object); stage.IsHook() && (!applied || !s.PostRenderersHooks) {
				viaKustomize = false
			}
		}
		if err != nil || !viaKustomize {
			return decoded, false, err
		}
	}
	resources, err := provider.NewDefaultDepProvider().GetResourceFactory().SliceFromBytes(text)
	if err != nil {
		return nil, false, err
	}
	for _, r := range resources {
		// This keeps the namespace transformer off a chart's objects, as in Kustomize 5.8.
		if s.Route == Inflated && err == nil {
			err = r.PipeE(kyaml.SetAnnotation(konfig.HelmGeneratedAnnotation, "true"))
		}
	}
	if err == nil {
		decoded, err = marshal(resources)
	}
	return decoded, true, err
}

func marshal(resources []*resource.Resource) (docs [][]byte, err error) {
	docs = make([][]byte, len(resources))
	for i, r := range resources {
		if docs[i], err = yamldoc.Marshal(r.YNode()); err != nil {
			return nil, err
		}
	}
	return docs, nil
}

func isBlank(text []byte) bool {
	for line := range bytes.Lines(text) {
		if line = bytes.TrimSpace(line); len(line) > 0 && line[0] != '#' {
			return false
		}
	}
	return true
}

// unreadable explains why a template's output cannot be read, without quoting
// it. The line is the output's.
func unreadable(source string, chunk yamldoc.Chunk, err error) *worker.Problem {
	p := &worker.Problem{Source: source, Line: chunk.Line}
	_, file := splitSource(source)
	docs, syntax := yamldoc.Parse(chunk.Text)
	if syntax != nil {
		err = syntax
	}
	if fault, ok := errors.AsType[*yamldoc.Error](err); ok {
		p.Line += fault.Line - 1
		p.Message = fmt.Sprintf("line %d of what %s prints is not valid: %s", p.Line, file, fault.Cause)
		if fault.Limit {
			p.Remedy = worker.BeyondLimits
		}
		return p
	}
	for _, doc := range docs {
		if key := yamldoc.RepeatedKey(doc); key != nil {
			p.Line += key.Line - 1
			p.Message = fmt.Sprintf("%s prints the key %s twice in one map, and Kustomize, through which it passes, refuses that", file, key.Value)
			p.Certain = true
			return p
		}
	}
	p.Message = file + " prints a document that is no Kubernetes object with a kind and a name"
	return p
}

// postRender applies one of a HelmRelease's Kustomize post-renderers.
func postRender(docs []worker.Doc, k types.Kustomization) ([]worker.Doc, error) {
	if len(docs) == 0 {
		return nil, nil
	}
	var input bytes.Buffer
	sources := map[string]string{}
	for _, doc := range docs {
		fmt.Fprintf(&input, "---\n%s\n", doc.Data)
		sources[identify(doc.Data)] = doc.Source
	}
	k.Resources = []string{"chart.yaml"}
	config, err := json.Marshal(k)
	files := filesys.MakeFsInMemory()
	if err := errors.Join(err, files.WriteFile("/kustomization.yaml", config), files.WriteFile("/chart.yaml", input.Bytes())); err != nil {
		return nil, err
	}
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, "/")
	if err != nil {
		return nil, err
	}
	decoded, err := marshal(built.Resources())
	out := make([]worker.Doc, 0, len(decoded))
	for _, data := range decoded {
		out = append(out, worker.Doc{Source: sources[identify(data)], Data: data})
	}
	return out, err
}

func identify(data []byte) string {
	o, _ := model.ParseObject(data)
	return o.Kind + "/" + o.Name
}

package helm

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resource"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/manifest"
	"github.com/synclint/synclint/render/internal/worker"
)

// A decoder reads what templates print. It keeps the large documents, which are
// mostly CRDs and the same in every release of a chart.
type decoder struct {
	direct, viaKustomize, marked memo[decodedChunk]
}

type decodedChunk struct {
	// docs are the JSON forms of the objects.
	docs [][]byte
	err  error
}

// decode splits what the templates printed into documents, and reads them by
// the release's route.
func (d *decoder) decode(printed []worker.Doc, s Settings) *worker.Result {
	var docs, rerendered []worker.Doc
	for _, file := range printed {
		if yamldoc.IsUTF16(file.Data) && !isCRDFile(file.Source) {
			_, name := splitSource(file.Source)
			return &worker.Result{Problem: &worker.Problem{Source: file.Source, Line: 1, Message: name + " is in UTF-16, and Helm reads templates as UTF-8"}}
		}
		for _, chunk := range split(file, s.Helm) {
			decoded, viaKustomize := d.decodeChunk(chunk.Text, file.Source, s)
			if decoded.err != nil {
				return &worker.Result{Problem: unreadable(file.Source, chunk, decoded.err)}
			}
			for _, data := range decoded.docs {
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
		rerendered, err = postRender(rerendered, k)
		if err != nil {
			name := fmt.Sprintf("post-renderer %d: ", i+1)
			problem := &worker.Problem{Message: name + withoutQuotations(err), Key: name + err.Error(), PostRenderer: i + 1}
			return &worker.Result{Problem: problem}
		}
	}
	return &worker.Result{Docs: append(docs, rerendered...)}
}

func (d *decoder) decodeChunk(text []byte, source string, s Settings) (decoded decodedChunk, viaKustomize bool) {
	switch {
	case isBlank(text):
		return decodedChunk{}, false
	case s.Route == Inflated && s.KeepsNamespaces:
		return readOnce(&d.marked, text, readMarked), true
	case s.Route == Inflated:
		return readOnce(&d.viaKustomize, text, readAsKustomize), true
	case s.Route == Direct || isCRDFile(source):
		return readOnce(&d.direct, text, readAsKubectl), false
	}
	if bytes.Contains(text, []byte(HookAnnotation)) {
		decoded = readAsKubectl(text)
		if decoded.err != nil || escapesPostRenderers(decoded.docs, s) {
			return decoded, false
		}
	}
	return readOnce(&d.viaKustomize, text, readAsKustomize), true
}

// escapesPostRenderers reports whether the objects are hooks that helm-controller
// does not pass through Kustomize.
func escapesPostRenderers(docs [][]byte, s Settings) bool {
	return slices.ContainsFunc(docs, func(data []byte) bool {
		o, _ := model.ParseObject(data) // The parent reports a fault.
		stage, applied := Stage(o)
		return stage.IsHook() && (!applied || !s.PostRenderersHooks)
	})
}

func readOnce(m *memo[decodedChunk], text []byte, read func([]byte) decodedChunk) decodedChunk {
	const large = 8 << 10
	if len(text) < large {
		return read(text)
	}
	return m.get(string(text), func(string) decodedChunk { return read(text) })
}

// isOneObject reports whether a document, which may be nil, has a kind and a name
// and is no list of objects.
func isOneObject(doc *yaml.Node) bool {
	kind := yamldoc.Scalar(doc, "kind")
	return kind != "" && !strings.HasSuffix(kind, "List") && yamldoc.Scalar(doc, "metadata", "name") != ""
}

func readAsKubectl(text []byte) decodedChunk {
	if data, ok := yamldoc.BlockJSON(text, isOneObject); ok {
		return decodedChunk{docs: [][]byte{data}}
	}
	objects, err := manifest.Decode(text)
	decoded := decodedChunk{err: err}
	for _, doc := range objects {
		decoded.docs = append(decoded.docs, doc.Object.JSON)
	}
	return decoded
}

// resourcesIn reads a document as Kustomize does. Kustomize copies every map to
// expand anchors, which an ordinary object is spared.
func resourcesIn(text []byte) ([]*resource.Resource, error) {
	if object := yamldoc.ParseBlock(text); isOneObject(object) {
		return []*resource.Resource{{RNode: *kyaml.NewRNode(object)}}, nil
	}
	if err := yamldoc.Check(text); err != nil {
		return nil, err
	}
	return provider.NewDefaultDepProvider().GetResourceFactory().SliceFromBytes(text)
}

func readAsKustomize(text []byte) decodedChunk {
	resources, err := resourcesIn(text)
	if err != nil {
		return decodedChunk{err: err}
	}
	return marshal(resources)
}

// readMarked adds the annotation by which Kustomize 5.8 keeps a kustomization's
// namespace off the objects of a chart.
func readMarked(text []byte) decodedChunk {
	resources, err := resourcesIn(text)
	for _, r := range resources {
		err = errors.Join(err, r.PipeE(kyaml.SetAnnotation(konfig.HelmGeneratedAnnotation, "true")))
	}
	if err != nil {
		return decodedChunk{err: err}
	}
	return marshal(resources)
}

func marshal(resources []*resource.Resource) decodedChunk {
	var decoded decodedChunk
	for _, r := range resources {
		data, err := yamldoc.Marshal(r.YNode())
		if err != nil {
			return decodedChunk{err: err}
		}
		decoded.docs = append(decoded.docs, data)
	}
	return decoded
}

func isBlank(text []byte) bool {
	for line := range bytes.Lines(text) {
		line = bytes.TrimSpace(line)
		if len(line) > 0 && line[0] != '#' {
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
		opening := fmt.Sprintf("line %d of what %s prints is not valid: ", p.Line, file)
		p.Message = opening + fault.Cause
		p.Key = opening + fault.Unmasked().Cause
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

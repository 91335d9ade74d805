// Package manifest decodes plain manifests as kubectl and Argo CD's directory
// sources do: by YAML 1.1, the last of repeated keys winning.
package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/origin"
)

// A Doc is one decoded document, or one item of a List.
type Doc struct {
	Object *model.Object
	// Err is what parsing the object returned.
	Err  error
	line int
	item model.Path
	// lost is the manifest that it overwrites, or nil.
	lost *overwritten
}

// Decode returns the documents of a file up to its first fault, which is a
// *yamldoc.Error. A document without a kind is a fault.
func Decode(data []byte) ([]Doc, error) {
	text, err := yamldoc.Text(data)
	if err != nil {
		return nil, err
	}
	var docs []Doc
	for _, chunk := range yamldoc.Split(text) {
		encoded, err := toJSON(chunk.Text)
		if fault, ok := errors.AsType[*yamldoc.Error](err); ok {
			fault.Line += chunk.Line - 1
		}
		if err != nil {
			return docs, err
		}
		if string(encoded) == "null" {
			continue
		}
		o, err := model.ParseObject(encoded)
		if o.Kind == "" {
			const cause = "the document is no Kubernetes object, as it has no kind"
			return docs, &yamldoc.Error{Line: chunk.Line + leadingComments(chunk.Text), Cause: cause}
		}
		docs = append(docs, flatten(Doc{Object: o, Err: err, line: chunk.Line})...)
	}
	return docs, nil
}

// decodeParsed is Decode for a file that is parsed already. It returns false if
// the file has a fault, or anything else that only Decode handles.
func decodeParsed(data []byte, parsed *origin.ParsedFile) ([]Doc, bool) {
	if !parsed.Separable || !yamldoc.ParsersAgree(data) {
		return nil, false
	}
	var docs []Doc
	for _, n := range parsed.Docs {
		if n.Style&yaml.FlowStyle != 0 {
			return nil, false // It may be JSON, which keeps its spelling.
		}
		encoded, ok := yamldoc.KubernetesJSON(n)
		if !ok {
			return nil, false
		}
		o, err := model.ParseObject(encoded)
		if o.Kind == "" {
			return nil, false
		}
		docs = append(docs, flatten(Doc{Object: o, Err: err, line: n.Line})...)
	}
	return docs, true
}

func toJSON(text []byte) ([]byte, error) {
	// JSON allows escapes, such as \/, that YAML 1.1 does not.
	if trimmed := bytes.TrimSpace(text); bytes.HasPrefix(trimmed, []byte("{")) && json.Valid(trimmed) {
		var compact bytes.Buffer
		err := json.Compact(&compact, trimmed)
		return compact.Bytes(), err
	}
	return yamldoc.ToJSON(text)
}

func leadingComments(text []byte) (n int) {
	for line := range bytes.Lines(text) {
		line = bytes.TrimSpace(line)
		if len(line) > 0 && line[0] != '#' {
			break
		}
		n++
	}
	return n
}

func flatten(doc Doc) []Doc {
	var list struct {
		Items []json.RawMessage `json:"items"`
	}
	if !strings.HasSuffix(doc.Object.Kind, "List") || doc.Object.Decode(&list) != nil {
		return []Doc{doc}
	}
	if list.Items == nil && doc.Object.Name != "" {
		return []Doc{doc} // An object whose kind only ends in "List".
	}
	var docs []Doc
	for i, item := range list.Items {
		o, err := model.ParseObject(item)
		docs = append(docs, flatten(Doc{Object: o, Err: err, line: doc.line, item: doc.item.Join("items", model.Index(i))})...)
	}
	return docs
}

type fileKey struct{ file *tree.File }

type decoded struct {
	docs []Doc
	err  error
}

// Read is Decode for a file. Each call returns fresh objects, with their origins.
func Read(env *job.Env, f *tree.File) ([]Doc, error) {
	shared := job.Memo(env, fileKey{f}, func() decoded {
		data, err := f.Read()
		if err != nil {
			return decoded{err: err}
		}
		if docs, ok := decodeParsed(data, env.Files.Parse(f)); ok {
			return decoded{docs: docs}
		}
		docs, err := Decode(data)
		for i, doc := range docs {
			if doc.item == nil {
				docs[i].lost = overwrittenIn(env, f, doc.line)
			}
		}
		return decoded{docs, err}
	})
	docs := make([]Doc, len(shared.docs))
	for i, doc := range shared.docs {
		o := *doc.Object
		o.Origin = env.Files.Doc(f, doc.line).At(doc.item...).Origin()
		if lost := doc.lost; lost != nil {
			o.Overwrites = &model.Overwritten{Kind: lost.kind, Name: lost.name, NextAt: env.Files.Line(f, lost.nextLine)}
		}
		docs[i] = Doc{Object: &o, Err: doc.Err}
	}
	return docs, shared.err
}

// Objects returns the well-formed objects of a file that may hold anything.
func Objects(env *job.Env, f *tree.File) []*model.Object {
	docs, _ := Read(env, f)
	var objects []*model.Object
	for _, doc := range docs {
		if doc.Err == nil && doc.Object.Name != "" && doc.Object.Version != "" {
			objects = append(objects, doc.Object)
		}
	}
	return objects
}

// LooksLikeOne is Argo CD's test of whether a file that cannot be decoded was
// meant as a manifest.
func LooksLikeOne(data []byte) bool {
	text, _ := yamldoc.Text(data)
	return bytes.Contains(text, []byte("apiVersion:")) && bytes.Contains(text, []byte("kind:")) && bytes.Contains(text, []byte("metadata:"))
}

// IsYAML reports whether a file is named like YAML.
func IsYAML(name string) bool {
	return strings.HasSuffix(name, ".yaml") || strings.HasSuffix(name, ".yml")
}

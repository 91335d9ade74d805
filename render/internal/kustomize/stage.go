package kustomize

import (
	"regexp"
	"slices"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/origin"
)

// A stage is what one kustomization, or a controller's edits, does to objects.
type stage struct {
	spec *types.Kustomization
	// everywhere applies to all objects, strongest first.
	everywhere []origin.Layer
	patches    []patch
}

type patch struct {
	doc    origin.Doc
	target *types.Selector
}

// newStage reads a kustomization. n is nil for edits, which have no files.
func newStage(t *trace, n *node, k *types.Kustomization, doc origin.Doc, namespaceKey string) *stage {
	s := &stage{spec: k}
	docsOf := func(entry string, inline origin.Doc) []origin.Doc {
		if entry == "" || isInline(entry) || n == nil {
			return []origin.Doc{inline}
		}
		f, err := n.tree.Open(n.join(entry).name)
		if err != nil {
			return nil
		}
		docs, _ := t.plan.job.Files.Docs(f)
		return docs
	}
	addPatches := func(docs []origin.Doc, target *types.Selector) {
		for _, doc := range docs {
			s.patches = append(s.patches, patch{doc, target})
		}
	}
	for i, p := range k.PatchesStrategicMerge {
		addPatches(docsOf(string(p), doc.At("patchesStrategicMerge", model.Index(i))), nil)
	}
	for i, p := range k.Patches {
		addPatches(docsOf(p.Path, doc.At("patches", model.Index(i), "patch")), p.Target)
	}
	for i, p := range k.PatchesJson6902 {
		addPatches(docsOf(p.Path, doc.At("patchesJson6902", model.Index(i), "patch")), p.Target)
	}

	for i, entry := range k.Transformers {
		for _, config := range docsOf(entry, doc.At("transformers", model.Index(i))) {
			s.addTransformer(config, docsOf)
		}
	}
	s.everywhere = append(s.everywhere,
		origin.Section(model.Annotations, doc.At("commonAnnotations"), false),
		origin.Section(model.Labels, doc.At("commonLabels"), false),
		origin.Field(doc.At(namespaceKey), "metadata", "namespace"),
	)
	for i, l := range k.Labels {
		ownOnly := !l.IncludeSelectors && !l.IncludeTemplates && len(l.FieldSpecs) == 0
		s.everywhere = append(s.everywhere, origin.Section(model.Labels, doc.At("labels", model.Index(i), "pairs"), ownOnly))
	}
	return s
}

func (s *stage) addTransformer(config origin.Doc, docsOf func(string, origin.Doc) []origin.Doc) {
	switch config.Text("kind") {
	case "LabelTransformer":
		s.everywhere = append(s.everywhere, origin.Section(model.Labels, config.At("labels"), false))
	case "AnnotationsTransformer":
		s.everywhere = append(s.everywhere, origin.Section(model.Annotations, config.At("annotations"), false))
	case "PatchTransformer":
		target := &types.Selector{}
		target.Kind, target.Name = config.Text("target", "kind"), config.Text("target", "name")
		for _, doc := range docsOf(config.Text("path"), config.At("patch")) {
			s.patches = append(s.patches, patch{doc, target})
		}
	}
}

// layers returns what the stage may have written to a document, strongest first.
func (s *stage) layers(d *document) []origin.Layer {
	layers := slices.Clone(s.everywhere)
	for _, p := range slices.Backward(s.patches) {
		if p.applies(d) {
			layers = append(layers, origin.Patch(p.doc))
		}
	}
	return layers
}

// applies leaves label selectors aside, since a layer is credited only with
// values that it holds.
func (p patch) applies(d *document) bool {
	if p.target == nil {
		namespace := p.doc.Text("metadata", "namespace")
		return p.doc.Text("kind") == d.kind && slices.Contains(d.names, p.doc.Text("metadata", "name")) &&
			(namespace == "" || namespace == d.namespace || namespace == d.written)
	}
	return matches(p.target.Kind, d.kind) && slices.ContainsFunc(d.names, func(name string) bool { return matches(p.target.Name, name) })
}

func matches(pattern, text string) bool {
	if pattern == "" || pattern == text {
		return true
	}
	if regexp.QuoteMeta(pattern) == pattern {
		return false
	}
	ok, _ := regexp.MatchString("^(?:"+pattern+")$", text) // Kustomize has compiled it.
	return ok
}

// PatchLayers returns what the patches of a kustomization that is applied to
// rendered objects, such as a post-renderer, may have written to one of them.
func PatchLayers(k *types.Kustomization, doc origin.Doc, id model.ID) []origin.Layer {
	d := &document{kind: id.Kind, names: []string{id.Name}, namespace: id.Namespace}
	return newStage(nil, nil, k, doc, "namespace").layers(d)
}

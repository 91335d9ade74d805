package kustomize

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/utils"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/kustomize/fast"
	"github.com/synclint/synclint/render/internal/origin"
)

// A stage is what one kustomization, or a controller's edits, does to objects.
type stage struct {
	trace *trace
	node  *node // nil for edits, which have no files
	spec  *types.Kustomization
	doc   origin.Doc
	// namespaceKey is the name of doc's field for the namespace.
	namespaceKey string
	// everywhere applies to all objects, strongest first.
	everywhere []origin.Layer
	patches    []patch
	// byName holds the indices of the patches that are for one name, and under ""
	// those of the others.
	byName       map[string][]int
	renames      []patch
	replacements []origin.Doc
}

type patch struct {
	// entry is where the patch is listed, and doc its text.
	entry, doc origin.Doc
	target     *types.Selector
	// text is the inline patch or the whole file, as Kustomize is given it.
	text []byte
	// kind, name and namespace are those that a patch without a target spells.
	kind, name, namespace string
	// newName is the name that a JSON patch gives its target, if any.
	newName string
}

func newStage(t *trace, n *node, k *types.Kustomization, doc origin.Doc, namespaceKey string) *stage {
	s := &stage{trace: t, node: n, spec: k, doc: doc, namespaceKey: namespaceKey, byName: map[string][]int{}}
	for i, p := range k.PatchesStrategicMerge {
		entry := doc.At("patchesStrategicMerge", model.Index(i))
		s.addPatches(entry, s.read(string(p), entry), nil)
	}
	for i, p := range k.Patches {
		entry := doc.At("patches", model.Index(i))
		s.addPatches(entry, s.read(p.Path, entry.At("patch")), p.Target)
	}
	for i, p := range k.PatchesJson6902 {
		entry := doc.At("patchesJson6902", model.Index(i))
		s.addPatches(entry, s.read(p.Path, entry.At("patch")), p.Target)
	}
	for i, r := range k.Replacements {
		for _, one := range s.read(r.Path, doc.At("replacements", model.Index(i))) {
			s.replacements = append(append(s.replacements, one), one.Items()...) // A file may hold a list.
		}
	}
	for i, entry := range k.Transformers {
		for _, config := range s.read(entry, doc.At("transformers", model.Index(i))) {
			s.addTransformer(config)
		}
	}
	s.everywhere = append(s.everywhere,
		origin.Section(model.Annotations, doc.At("commonAnnotations"), false),
		origin.Section(model.Labels, doc.At("commonLabels"), false),
		origin.Field(doc.At(namespaceKey), "metadata", "namespace"),
		imagesLayer(doc.At("images")),
	)
	for i, l := range k.Labels {
		ownOnly := !l.IncludeSelectors && !l.IncludeTemplates && len(l.FieldSpecs) == 0
		s.everywhere = append(s.everywhere, origin.Section(model.Labels, doc.At("labels", model.Index(i), "pairs"), ownOnly))
	}
	return s
}

// read returns the documents of an entry: a file's, those in the files that a
// directory's kustomization lists, or the inline one.
func (s *stage) read(entry string, inline origin.Doc) []origin.Doc {
	if entry == "" || isInline(entry) || s.node == nil {
		return []origin.Doc{inline}
	}
	at := s.node.join(entry)
	files := []location{at}
	if f, err := at.tree.Open(at.join(FileIn(at.tree, at.name)).name); err == nil && at.tree.IsDir(at.name) {
		files = nil
		for _, resource := range Parse(s.trace.plan.job.Env, f).Resources {
			files = append(files, at.join(resource))
		}
	}
	var all []origin.Doc
	for _, file := range files {
		if f, err := file.tree.Open(file.name); err == nil {
			docs, _ := s.trace.plan.job.Files.Docs(f) // The build reports a fault.
			all = append(all, docs...)
		}
	}
	return all
}

func (s *stage) addPatches(entry origin.Doc, docs []origin.Doc, target *types.Selector) {
	text := []byte(strings.TrimSpace(entry.Text("patch")))
	if name := entry.Text("path"); name != "" && s.node != nil {
		text, _ = s.node.tree.ReadFile(s.node.join(name).name) // The build reports a fault.
	}
	for _, doc := range docs {
		content := doc.Content()
		p := patch{
			entry: entry, doc: doc, target: target, text: text, kind: yamldoc.Scalar(content, "kind"),
			name: yamldoc.Scalar(content, "metadata", "name"), namespace: yamldoc.Scalar(content, "metadata", "namespace"),
		}
		for _, op := range yamldoc.Items(content) {
			if yamldoc.Scalar(op, "path") == "/metadata/name" {
				p.newName = cmp.Or(yamldoc.Scalar(op, "value"), p.newName)
			}
		}
		name := p.name
		if target != nil {
			name = target.Name
		}
		if target != nil && regexp.QuoteMeta(name) != name {
			name = ""
		}
		s.byName[name] = append(s.byName[name], len(s.patches))
		s.patches = append(s.patches, p)
		if p.newName != "" {
			s.renames = append(s.renames, p)
		}
	}
}

// patchesFor returns the patches that apply to a document, in their order.
func (s *stage) patchesFor(d *document) []patch {
	indices := slices.Clone(s.byName[""])
	for _, name := range d.names {
		indices = append(indices, s.byName[name]...)
	}
	slices.Sort(indices)
	var patches []patch
	for _, i := range slices.Compact(indices) {
		if s.patches[i].applies(d) {
			patches = append(patches, s.patches[i])
		}
	}
	return patches
}

func (s *stage) addTransformer(config origin.Doc) {
	switch config.Text("kind") {
	case "LabelTransformer":
		s.everywhere = append(s.everywhere, origin.Section(model.Labels, config.At("labels"), false))
	case "AnnotationsTransformer":
		s.everywhere = append(s.everywhere, origin.Section(model.Annotations, config.At("annotations"), false))
	case "PatchTransformer":
		s.addPatches(config, s.read(config.Text("path"), config.At("patch")), selectorOf(config.At("target")))
	}
}

func selectorOf(doc origin.Doc) *types.Selector {
	if doc.Node() == nil {
		return nil
	}
	s := &types.Selector{LabelSelector: doc.Text("labelSelector"), AnnotationSelector: doc.Text("annotationSelector")}
	s.Kind = doc.Text("kind")
	s.Name = doc.Text("name")
	s.Namespace = doc.Text("namespace")
	return s
}

// layers returns what the stage may have written to a document, strongest first.
func (s *stage) layers(d *document) []origin.Layer {
	var layers []origin.Layer
	for _, r := range slices.Backward(s.replacements) {
		layers = append(layers, s.replaced(r, d)...)
	}
	layers = append(layers, s.everywhere...)
	for _, p := range slices.Backward(s.patchesFor(d)) {
		layers = append(layers, p.layer(d))
	}
	return layers
}

// replaced returns a layer for each field of a document that a replacement fills.
func (s *stage) replaced(replacement origin.Doc, d *document) []origin.Layer {
	var layers []origin.Layer
	for _, target := range replacement.At("targets").Items() {
		if selector := selectorOf(target.At("select")); selector == nil || !d.isNamedBy(selector) {
			continue
		}
		value := s.replacementValue(replacement)
		for _, field := range target.At("fieldPaths").Items() {
			layers = append(layers, origin.Field(value, utils.SmarterPathSplitter(field.Text(), ".")...))
		}
	}
	return layers
}

func (s *stage) replacementValue(replacement origin.Doc) origin.Doc {
	selector := selectorOf(replacement.At("source"))
	if selector == nil {
		return replacement.At("sourceValue")
	}
	for _, d := range s.trace.sources() {
		if d.isNamedBy(selector) {
			return d.text.At(utils.SmarterPathSplitter(cmp.Or(replacement.Text("source", "fieldPath"), "metadata.name"), ".")...)
		}
	}
	return origin.Doc{}
}

func (p patch) applies(d *document) bool {
	if p.target != nil {
		return d.isNamedBy(p.target)
	}
	inNamespace := p.namespace == "" || p.namespace == d.namespace || p.namespace == d.written
	return inNamespace && p.kind == d.kind && slices.Contains(d.names, p.name)
}

// isNamedBy reports whether a selector fits a name that the document has on its way.
func (d *document) isNamedBy(s *types.Selector) bool {
	inNamespace := d.written == "" || fast.Matches(s.Namespace, d.written) || fast.Matches(s.Namespace, d.namespace)
	return inNamespace && fast.Matches(s.Kind, d.kind) && slices.ContainsFunc(d.names, func(name string) bool { return fast.Matches(s.Name, name) })
}

// layer returns what the patch writes. The labels that its target saw are not
// known, so it is enough that it selects those written or those rendered.
func (p patch) layer(d *document) origin.Layer {
	layer := origin.Patch(p.doc)
	if p.target == nil || p.target.LabelSelector+p.target.AnnotationSelector == "" {
		return layer
	}
	selects := func(object *yaml.Node) bool {
		return object != nil && selectsSection(p.target.LabelSelector, object, model.Labels) && selectsSection(p.target.AnnotationSelector, object, model.Annotations)
	}
	return func(field model.Path, rendered *yaml.Node) origin.Doc {
		if !selects(rendered) && !selects(d.text.Node()) {
			return origin.Doc{}
		}
		return layer(field, rendered)
	}
}

func selectsSection(selector string, object *yaml.Node, section model.Section) bool {
	set := labels.Set{}
	if block := yamldoc.Get(object, "metadata", string(section)); block != nil {
		for i := 0; i+1 < len(block.Content); i += 2 {
			set[block.Content[i].Value] = yamldoc.Scalar(block.Content[i+1])
		}
	}
	parsed, err := labels.Parse(selector)
	return err != nil || parsed.Matches(set)
}

// PatchLayers returns what the patches of a kustomization that is applied to
// rendered objects, such as a post-renderer, may have written to one of them.
func PatchLayers(k *types.Kustomization, doc origin.Doc, id model.ID) []origin.Layer {
	d := &document{kind: id.Kind, names: []string{id.Name}, namespace: id.Namespace}
	return newStage(nil, nil, k, doc, "namespace").layers(d)
}

package kustomize

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/origin"
)

// A trace matches a build's objects with the documents that they came from, by
// working out the name that each document ends up with. Kustomize can record
// origins itself, but at nearly three times the cost of a build, and without
// the patches.
type trace struct {
	plan    *plan
	sources func() []*document
	// index holds documents by their kind and final name, both with their final
	// namespace and with anyNamespace.
	index func() map[placed][]*document

	mu     sync.Mutex
	stages map[*node]*stage
}

type placed struct{ kind, name, namespace string }

const anyNamespace = "*"

// A document is a source of one object.
type document struct {
	kind string
	// text is what a file says, and empty if no file holds the object.
	text origin.Doc
	// names holds each name that it has on the way, the final one last.
	names []string
	// written is its namespace in the file, and namespace the final one.
	written, namespace string
	// base returns its origin, given the rendered object.
	base func(rendered []byte) model.Origin
	// stages is what transforms it, innermost first.
	stages []*stage
	// merges is true of a generator that adds to an earlier object.
	merges bool
}

// maxDocuments bounds the work on kustomizations that include a base many times.
const maxDocuments = 100_000

func newTrace(p *plan) *trace {
	t := &trace{plan: p, stages: map[*node]*stage{}}
	t.sources = sync.OnceValue(func() []*document {
		var all []*document
		budget := maxDocuments
		t.collect(p.top, t.edits(), &all, &budget)
		return all
	})
	t.index = sync.OnceValue(func() map[placed][]*document {
		index := map[placed][]*document{}
		for _, d := range t.sources() {
			for _, namespace := range []string{d.namespace, anyNamespace} {
				key := placed{d.kind, d.names[len(d.names)-1], namespace}
				index[key] = append(index[key], d)
			}
		}
		return index
	})
	return t
}

// edits returns the stage of the controller's own edits, if it makes any.
func (t *trace) edits() []*stage {
	if e := t.plan.opts.Edits; e != nil {
		return []*stage{newStage(t, nil, &e.Kustomization, e.Doc, e.NamespaceKey)}
	}
	return nil
}

func (t *trace) stageOf(n *node) *stage {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.stages[n] == nil {
		t.stages[n] = newStage(t, n, &n.file.Kustomization, n.doc, "namespace")
	}
	return t.stages[n]
}

// own returns what a node does to the objects in it: its components, then itself.
func (t *trace) own(n *node, budget *int) []*stage {
	var stages []*stage
	for _, c := range n.components {
		*budget--
		if *budget > 0 {
			stages = append(stages, t.own(c, budget)...)
		}
	}
	return append(stages, t.stageOf(n))
}

func (t *trace) collect(n *node, outer []*stage, all *[]*document, budget *int) {
	*budget--
	if *budget < 0 {
		return
	}
	stages := slices.Concat(t.own(n, budget), outer)
	add := func(d document, name string) {
		d.stages = stages
		d.names = []string{name}
		d.written = d.namespace
		t.rename(&d)
		*all = append(*all, &d)
		*budget--
	}
	for _, f := range slices.Concat(n.files, n.decryptedFiles) {
		docs, _ := t.plan.job.Files.Docs(f.file)
		for _, doc := range flatten(docs) {
			base := func(rendered []byte) model.Origin { return origin.Aligned(doc, rendered) }
			root := doc.Node()
			d := document{kind: yamldoc.Scalar(root, "kind"), text: doc, namespace: yamldoc.Scalar(root, "metadata", "namespace"), base: base}
			add(d, yamldoc.Scalar(root, "metadata", "name"))
		}
	}
	for _, doc := range n.decryptedSecrets {
		base := func([]byte) model.Origin { return doc.Origin() }
		add(document{kind: "Secret", namespace: doc.Text("metadata", "namespace"), base: base}, doc.Text("metadata", "name"))
	}
	for _, o := range n.charts {
		add(document{kind: o.Kind, namespace: o.Namespace, base: func([]byte) model.Origin { return o.Origin }}, o.Name)
	}
	for _, base := range n.bases {
		t.collect(base, stages, all, budget)
	}
	for i, g := range n.file.generators() {
		kind := "ConfigMap"
		entry := n.doc.At("configMapGenerator", model.Index(i))
		if i >= len(n.file.ConfigMapGenerator) {
			kind = "Secret"
			entry = n.doc.At("secretGenerator", model.Index(i-len(n.file.ConfigMapGenerator)))
		}
		base := func([]byte) model.Origin { return t.generated(n, g, entry) }
		add(document{kind: kind, namespace: g.Namespace, base: base, merges: mergesInto(g.Behavior)}, g.Name)
	}
	for _, c := range n.components {
		t.collect(c, stages[slices.Index(stages, t.stageOf(c))+1:], all, budget)
	}
}

func mergesInto(behavior string) bool { return behavior == "merge" || behavior == "replace" }

func flatten(docs []origin.Doc) []origin.Doc {
	var flat []origin.Doc
	for _, doc := range docs {
		if strings.HasSuffix(doc.Text("kind"), "List") && len(doc.At("items").Items()) > 0 {
			flat = append(flat, flatten(doc.At("items").Items())...)
		} else {
			flat = append(flat, doc)
		}
	}
	return flat
}

func (t *trace) rename(d *document) {
	for _, s := range d.stages {
		for _, r := range s.renames {
			if r.applies(d) {
				d.names = append(d.names, r.newName)
			}
		}
		name := d.names[len(d.names)-1]
		if s.spec.Namespace != "" {
			d.namespace = s.spec.Namespace
		}
		switch {
		case d.kind == "Namespace" && s.spec.Namespace != "":
			name = s.spec.Namespace
		case d.kind != "Namespace" && d.kind != "CustomResourceDefinition" && d.kind != "APIService":
			name = s.spec.NamePrefix + name + s.spec.NameSuffix
		}
		if name != d.names[len(d.names)-1] {
			d.names = append(d.names, name)
		}
	}
}

// generated returns the origin of a generator's ConfigMap or Secret.
func (t *trace) generated(n *node, g types.GeneratorArgs, entry origin.Doc) model.Origin {
	return origin.Func(func(field model.Path) model.Site {
		if field.HasPrefix("metadata", "labels") || field.HasPrefix("metadata", "annotations") {
			own := entry.At("options").At(field[1:]...)
			shared := n.doc.At("generatorOptions").At(field[1:]...)
			if own.Node() == nil && shared.Node() != nil {
				return shared.Locate()
			}
			return own.Locate()
		}
		if len(field) >= 2 && field[0] == "data" {
			for _, source := range g.FileSources {
				key, name := splitFileSource(source)
				if f, err := n.tree.Open(n.join(name).name); key == field[1] && err == nil {
					if len(field) == 2 {
						return t.plan.job.Files.Line(f, 1).Locate()
					}
					return t.plan.job.Files.Doc(f, 1).At(field[2:]...).Locate()
				}
			}
			if i := slices.IndexFunc(g.LiteralSources, func(l string) bool { return strings.HasPrefix(l, field[1]+"=") }); i >= 0 {
				return origin.Inexact(entry.At("literals", model.Index(i)).Locate())
			}
		}
		return origin.Inexact(entry.At("name").Locate())
	})
}

// attach gives a built object its origin.
func (t *trace) attach(o *model.Object) {
	id := o.ID
	rendered := o.JSON
	o.Origin = origin.Stack(rendered, func() (model.Origin, []origin.Layer) {
		d := t.match(id)
		if d == nil {
			return origin.Everything(origin.First(t.plan.top.doc, t.plan.job.At)), nil
		}
		var layers []origin.Layer
		for _, s := range slices.Backward(d.stages) {
			layers = append(layers, s.layers(d)...)
		}
		return d.base(rendered), layers
	})
}

var hashSuffix = regexp.MustCompile(`-[2456789bcdfghkmt]{10}$`)

// match returns the document that an object came from: one with its name and
// namespace if there is one. Among several, a likeness of names counts most,
// then the namespace, then being the generator with the last word.
func (t *trace) match(id model.ID) *document {
	index := t.index()
	unhashed := hashSuffix.ReplaceAllString(id.Name, "")
	var candidates []*document
	for _, namespace := range []string{id.Namespace, anyNamespace} {
		if len(candidates) == 0 {
			candidates = slices.Concat(index[placed{id.Kind, id.Name, namespace}], index[placed{id.Kind, unhashed, namespace}])
		}
	}
	if len(candidates) == 0 { // A transformer, a replacement or a merge patch renamed it.
		candidates = t.sources()
	}
	var best *document
	bestScore := -1
	for _, d := range candidates {
		score := 0
		if strings.Contains(id.Name, d.names[0]) {
			score += 4
		}
		if d.namespace == id.Namespace {
			score += 2
		}
		if d.merges {
			score++
		}
		if d.kind == id.Kind && score > bestScore {
			best = d
			bestScore = score
		}
	}
	return best
}

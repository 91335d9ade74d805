package kustomize

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/manifest"
	"github.com/synclint/synclint/render/internal/origin"
	"github.com/synclint/synclint/render/internal/worker"
)

// A plan is the graph of kustomizations in a build, with everything that
// Kustomize would download or execute replaced by files.
type plan struct {
	job  *job.Job
	opts Options
	top  *node
	// nodes is in the order of discovery; byPath also holds those being loaded.
	nodes  []*node
	byPath map[string]*node
	// hopeless is true if what is unavailable would have changed the rest.
	hopeless bool

	mounts  map[string]*tree.Tree
	overlay map[string]*tree.File
	// mu guards the job and the following while pieces are built.
	mu      sync.Mutex
	refused map[string]bool
	absent  string // the last path that Kustomize asked for in vain
}

// A node is one kustomization.
type node struct {
	location
	fileName string
	// file is the kustomization as written, and doc its text. spec is what
	// Kustomize is given.
	file    *File
	doc     origin.Doc
	spec    types.Kustomization
	changed bool
	loading bool
	// namespace is the nearest one set here or above, which charts inherit.
	namespace string

	files             []resourceFile
	bases, components []*node
	// inflations are the charts that it names, and charts what they print.
	inflations []inflation
	charts     []*model.Object
}

type resourceFile struct {
	entry, name string
	file        *tree.File
}

func newPlan(j *job.Job, opts Options) *plan {
	p := &plan{
		job: j, opts: opts, byPath: map[string]*node{},
		mounts: map[string]*tree.Tree{}, overlay: map[string]*tree.File{}, refused: map[string]bool{},
	}
	p.top = p.load(p.mount(checkoutMount, opts.Tree).join(opts.Dir), j.At, nil)
	return p
}

func (p *plan) load(dir location, at model.Place, parent *node) *node {
	if resolved, err := dir.tree.Resolve(dir.name); err == nil {
		dir.name = resolved
	}
	if n := p.byPath[dir.path()]; n != nil {
		if n.loading {
			p.job.Fail(at, "remove the entry", "kustomization %s includes itself", dir.name)
			return nil
		}
		return n
	}
	n := &node{location: dir, fileName: FileIn(dir.tree, dir.name), loading: true}
	if !p.read(n, at, parent == nil) {
		return nil
	}
	p.byPath[dir.path()], p.nodes = n, append(p.nodes, n)
	if parent == nil {
		p.edit(n)
	}
	if n.namespace = n.spec.Namespace; n.namespace == "" && parent != nil {
		n.namespace = parent.namespace
	}

	mark := p.job.Mark()
	n.spec.Resources = p.follow(n, n.spec.Resources, p.resource)
	n.spec.Components = p.follow(n, n.spec.Components, p.component)
	n.spec.Generators = p.follow(n, n.spec.Generators, p.generator)
	n.spec.Transformers = p.follow(n, n.spec.Transformers, p.transformer)
	n.spec.Validators = p.follow(n, n.spec.Validators, p.generator)
	p.checkRestrictions(n)
	p.localize(n)
	p.inflate(n)
	p.checkInline(n)
	p.checkTargets(n)
	if n.changed && n.spec.CheckEmpty() != nil && !p.job.CompleteSince(mark) {
		// All that it lists is unavailable, and Kustomize refuses an empty file.
		n.spec.MetaData = &types.ObjectMeta{Name: "emptied"}
	}
	if n.changed && parent != nil {
		p.overlay[path.Join(n.path(), n.fileName)] = tree.Bytes("", encode(n.spec))
	}
	n.loading = false
	return n
}

func (p *plan) read(n *node, at model.Place, top bool) bool {
	if n.fileName == "" && top && p.opts.Flux {
		n.fileName, n.changed = konfig.DefaultKustomizationFileName(), true
		n.file = &File{Kustomization: types.Kustomization{Resources: scan(n.tree, n.name, "", 0)}}
		n.spec = n.file.Kustomization
		return true
	} else if n.fileName == "" {
		p.job.Fail(at, "add a kustomization.yaml there, or list the files", "directory %s has no kustomization file", n.name)
		return false
	}
	name := path.Join(n.name, n.fileName)
	f, _, ok := p.job.Open(n.tree, at, "kustomization", name)
	if !ok {
		return false
	}
	n.file, n.doc = Parse(p.job.Env, f), p.job.Files.Doc(f, 1)
	if n.file.err != nil {
		p.job.FileError(at, "kustomization", name, f, n.file.err)
		p.hopeless = true
		return false
	}
	if err := n.file.unknown; err != nil && (!top || !p.opts.Flux || !isUnknownField(err)) {
		p.badField(n, name, err)
		return false
	}
	n.spec, n.changed = n.file.Kustomization, n.file.unknown != nil
	return true
}

// scan lists what kustomize-controller puts in the kustomization that it
// writes (fluxcd/pkg kustomize v1.39.0, scanManifests).
func scan(t *tree.Tree, top, rel string, depth int) []string {
	var entries []string
	for _, base := range t.ReadDir(path.Join(top, rel)) {
		name := path.Join(rel, base)
		switch full := path.Join(top, name); {
		case t.Entry(full) != nil:
			if manifest.IsYAML(base) {
				entries = append(entries, "./"+name)
			}
		case FileIn(t, full) != "":
			entries = append(entries, "./"+name)
		case depth < 100: // top may be reached through links that lead in a circle.
			entries = append(entries, scan(t, top, name, depth+1)...)
		}
	}
	return entries
}

func (p *plan) edit(n *node) {
	e := p.opts.Edits
	if e == nil || string(encode(e.Kustomization)) == "{}" {
		return
	}
	k := &n.spec
	n.changed = true
	k.Namespace = cmp.Or(e.Namespace, k.Namespace)
	k.NamePrefix, k.NameSuffix = cmp.Or(e.NamePrefix, k.NamePrefix), cmp.Or(e.NameSuffix, k.NameSuffix)
	k.Components = slices.Concat(k.Components, e.Components)
	k.Patches = slices.Concat(k.Patches, e.Patches)
	k.PatchesStrategicMerge = slices.Concat(k.PatchesStrategicMerge, e.PatchesStrategicMerge)
	k.Labels = slices.Concat(k.Labels, e.Labels)
	k.CommonLabels, k.CommonAnnotations = union(k.CommonLabels, e.CommonLabels), union(k.CommonAnnotations, e.CommonAnnotations)
	k.Images = replaceByName(k.Images, e.Images, func(i types.Image) string { return i.Name })
	k.Replicas = replaceByName(k.Replicas, e.Replicas, func(r types.Replica) string { return r.Name })
}

func union(bottom, top map[string]string) map[string]string {
	out := map[string]string{}
	maps.Copy(out, bottom)
	maps.Copy(out, top)
	return out
}

func replaceByName[T any](old, added []T, name func(T) string) []T {
	return append(slices.DeleteFunc(slices.Clone(old), func(item T) bool {
		return slices.ContainsFunc(added, func(other T) bool { return name(other) == name(item) })
	}), added...)
}

func encode(k types.Kustomization) []byte {
	data, _ := json.Marshal(k) // It came from JSON.
	return data
}

// follow visits each entry of a list, and returns the list as Kustomize is to
// see it. visit returns the entry, another in its place, or "" to drop it.
func (p *plan) follow(n *node, entries []string, visit func(n *node, entry string) string) []string {
	var kept []string
	for _, entry := range entries {
		replacement := visit(n, entry)
		n.changed = n.changed || replacement != entry
		if replacement != "" {
			kept = append(kept, replacement)
		}
	}
	return kept
}

// entryAt returns the place where a node lists an entry.
func (p *plan) entryAt(n *node, entry string) model.Place {
	return origin.Lazy(func() model.Site {
		docs := []origin.Doc{n.doc}
		if n == p.nodes[0] && p.opts.Edits != nil {
			docs = append(docs, p.opts.Edits.Doc)
		}
		for _, doc := range docs {
			if found, ok := doc.Search(func(text string) bool { return text == entry || strings.HasSuffix(text, "="+entry) }); ok {
				return found.Locate()
			}
		}
		return model.Site{}
	})
}

// find resolves an entry, local or remote. It returns what to list in its
// place, or "" after recording why it leads nowhere.
func (p *plan) find(n *node, what, entry string) (location, string) {
	target := n.join(entry)
	_, err := target.tree.Resolve(target.name)
	switch {
	case err == nil:
		return target, entry
	case isRemote(entry):
		return p.remote(n, entry)
	case errors.Is(err, fs.ErrNotExist):
		p.missing(p.entryAt(n, entry), what, target.name)
	default:
		p.job.FileError(p.entryAt(n, entry), what, target.name, nil, err)
	}
	return target, ""
}

func (p *plan) missing(at model.Place, what, name string) {
	if p.opts.MayBeAbsent != nil && p.opts.MayBeAbsent(name) {
		p.job.Gap(at, "lint after the step that makes the file, outside Git's ignore rules", "%s %s is ignored by Git", what, name)
	} else if !p.job.Unknown(at, what, name) {
		p.job.FileError(at, what, name, nil, fs.ErrNotExist)
	}
}

func (p *plan) resource(n *node, entry string) string {
	target, listed := p.find(n, "resource", entry)
	if listed == "" {
		return ""
	}
	if f, err := target.tree.Open(target.name); err == nil {
		n.files = append(n.files, resourceFile{listed, target.name, f})
		p.job.Read(f)
	} else if base := p.load(target, p.entryAt(n, entry), n); base != nil {
		n.bases = append(n.bases, base)
	}
	return listed
}

func (p *plan) component(n *node, entry string) string {
	target, listed := p.find(n, "component", entry)
	if listed == "" {
		p.hopeless = true
	} else if c := p.load(target, p.entryAt(n, entry), n); c != nil {
		n.components = append(n.components, c)
	}
	return listed
}

// generator keeps an entry unless it configures a plugin.
func (p *plan) generator(n *node, entry string) string {
	listed, text := entry, []byte(entry)
	var file *tree.File
	if !isInline(entry) {
		var target location
		if target, listed = p.find(n, "file", entry); listed == "" {
			return ""
		}
		if target.tree.IsDir(target.name) {
			p.load(target, p.entryAt(n, entry), n)
			return listed
		}
		file, text, _ = p.job.Open(target.tree, p.entryAt(n, entry), "file", target.name)
	}
	docs, _ := yamldoc.Parse(text)
	for _, doc := range docs {
		kind := yamldoc.Scalar(doc, "kind")
		if api := yamldoc.Scalar(doc, "apiVersion"); api != "" && api != konfig.BuiltinPluginApiVersion || kind == inflator && (file == nil || len(docs) > 1) {
			p.job.Gap(p.entryAt(n, entry), pluginRemedy, "the Kustomize plugin %s is not run", kind)
			return ""
		}
		if kind == inflator {
			p.addInflator(n, p.job.Files.Doc(file, 1))
			return ""
		}
	}
	return listed
}

const pluginRemedy = "commit the plugin's output, or check it by other means"

func (p *plan) transformer(n *node, entry string) string {
	listed := p.generator(n, entry)
	p.hopeless = p.hopeless || listed == ""
	return listed
}

// checkRestrictions applies Kustomize's default load restriction. Doing so here
// lets controllers that differ in it share one build.
func (p *plan) checkRestrictions(n *node) {
	for _, entry := range slices.Concat(n.file.Resources, n.file.Uses()) {
		name, err := n.tree.Resolve(n.join(entry).name)
		if err != nil || tree.Within(name, n.name) || n.tree.IsDir(name) {
			continue
		}
		if setting := p.forbids(FilesAbove); setting != "" {
			p.job.Fail(p.entryAt(n, entry), "list a directory with a kustomization of its own, or build with --load-restrictor LoadRestrictionsNone",
				"%s lies outside the kustomization in %s, and %s", name, n.name, setting)
		}
		return
	}
}

// checkTargets gives up on a build in which a patch could be for any object.
func (p *plan) checkTargets(n *node) {
	for _, patch := range n.spec.Patches {
		if t := patch.Target; t != nil {
			for _, text := range []string{t.Kind, t.Name, t.Namespace, t.LabelSelector, t.AnnotationSelector} {
				p.hopeless = p.job.Unknown(p.entryAt(n, text), "a patch's target", text) || p.hopeless
			}
		}
	}
}

// checkInline holds inline patches to the limits of files.
func (p *plan) checkInline(n *node) {
	texts := []string{}
	for _, patch := range slices.Concat(n.spec.Patches, n.spec.PatchesJson6902) {
		texts = append(texts, patch.Patch)
	}
	for _, patch := range n.spec.PatchesStrategicMerge {
		texts = append(texts, string(patch))
	}
	for _, text := range texts {
		if fault, ok := errors.AsType[*yamldoc.Error](yamldoc.Check([]byte(text))); ok {
			p.job.Gap(p.entryAt(n, text), worker.BeyondLimits, "an inline patch: %s", fault.Cause)
			p.hopeless = true
		}
	}
}

package discover

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/flux"
	"github.com/synclint/synclint/render/internal/helm"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/kustomize"
	"github.com/synclint/synclint/render/internal/origin"
	"github.com/synclint/synclint/render/internal/roots"
)

// The files that flux bootstrap writes into a cluster's directory flux-system.
const (
	// syncFile holds its source and its Kustomization.
	syncFile = "gotk-sync.yaml"
	// componentsFile holds the controllers.
	componentsFile = "gotk-components.yaml"
)

// IsWrittenByBootstrap reports whether flux bootstrap writes a file of this path.
func IsWrittenByBootstrap(name string) bool {
	base := path.Base(name)
	return path.Base(path.Dir(name)) == flux.System && (base == syncFile || base == componentsFile)
}

// findBootstraps finds the directories that Flux is pointed at, one for each cluster.
func (ix *Index) findBootstraps() []*roots.Candidate {
	found := map[string]*roots.Candidate{}
	add := func(c *roots.Candidate) {
		if c == nil || ix.isNotSearched(c.Path) || ix.isNotSearched(path.Dir(c.Files[0])) {
			return
		}
		if first := found[c.Path]; first == nil {
			found[c.Path] = c
		} else if !first.Has(roots.Recorded) {
			first.Evidence = c.Evidence
		}
	}
	for _, e := range ix.files {
		for _, o := range ix.instancesIn(e) {
			add(ix.instanceBootstrap(e, o))
		}
	}
	for _, d := range ix.declared(model.KustomizationKind) {
		add(ix.selfApplying(d))
	}
	for _, c := range ix.patchedBootstraps() {
		add(c)
	}
	for _, e := range ix.files {
		if strings.HasSuffix("/"+e.name, "/"+flux.System+"/"+syncFile) {
			add(ix.syncFileBootstrap(e))
		}
	}
	if len(found) == 0 {
		for _, d := range ix.declared(model.KustomizationKind) {
			add(ix.systemBootstrap(d))
		}
	}
	return slices.Collect(maps.Values(found))
}

// systemBootstrap returns the candidate of a Kustomization that is written like
// Flux's own, and that applies itself only by way of others.
func (ix *Index) systemBootstrap(d declaration) *roots.Candidate {
	o := d.object
	spec, _ := model.SpecOf[model.KustomizationSpec](o)
	dir := job.CleanPath(spec.Path)
	isFluxOwn := o.Name == flux.System && spec.SourceRef.Name == flux.System
	isDelivered := func(other declaration) bool { return ix.isAppliedFrom(syncPathOf(other.object), d.name) }
	if !isFluxOwn || dir == "." || !ix.env.Tree.IsDir(dir) || !slices.ContainsFunc(ix.declared(model.KustomizationKind), isDelivered) {
		return nil
	}
	return bootstrap(d.name, dir, "Kustomization "+o.Name+" in "+d.name+" applies it", o)
}

// bootstrap returns the candidate of objects, declared in a file, that point Flux at a directory.
func bootstrap(file, dir, reason string, objects ...*model.Object) *roots.Candidate {
	return &roots.Candidate{
		Controller: roots.Flux,
		Form:       roots.Bootstrap,
		Path:       dir,
		Name:       dir,
		Reason:     reason,
		Files:      []string{file},
		Namespace:  flux.System,
		Objects:    objects,
		SyncPath:   dir,
	}
}

// recorded returns a candidate with the evidence that a file is Flux's own record of it.
func recorded(c *roots.Candidate, file string) *roots.Candidate {
	return c.With(roots.Evidence{Kind: roots.Recorded, Detail: file})
}

// instancesIn returns a file's FluxInstances, and those that values for the
// flux-instance chart imply, whether in a HelmRelease or a file of their own.
func (ix *Index) instancesIn(e entry) []*model.Object {
	if !e.mentions("sync") {
		return nil
	}
	instances := ix.objectsIn(e, model.FluxInstanceKind)
	if !e.mentions("instance:") || !e.mentions("sync:") || !e.mentions("url:") {
		return instances
	}
	docs, _ := ix.env.Files.Docs(e.file)
	for _, doc := range docs {
		if doc.Text("kind") == model.HelmReleaseKind.Kind {
			doc = doc.At("spec", "values")
		}
		if doc.Text("instance", "sync", "url") != "" {
			instances = append(instances, helm.Imply(helm.FluxInstanceChart, flux.System, valuesObject(doc))...)
		}
	}
	return instances
}

// valuesObject returns a part of a file as a document of its own.
func valuesObject(doc origin.Doc) *model.Object {
	return &model.Object{JSON: yamldoc.NodeJSON(doc.Node()), Origin: doc.Origin()}
}

func (ix *Index) instanceBootstrap(e entry, instance *model.Object) *roots.Candidate {
	syncPath, syncs := flux.SyncPath(instance)
	top, found := flux.ArtifactTop(ix.env.Tree, syncPath)
	pushedDir, isPushed := flux.InstanceDir(ix.env, instance)
	if isPushed {
		top = pushedDir
		found = true
	}
	isKubectlOutput := origin.Of(instance).Text("metadata", "uid") != ""
	if !syncs || !found || isKubectlOutput {
		return nil
	}
	ownTop := ""
	if dir := path.Dir(e.name); !isPushed && syncPath == "." && path.Base(dir) == flux.System && flux.SyncsArtifact(instance) {
		top = path.Dir(dir)
		ownTop = top
	}
	instance.Implied = true
	// A cluster may well deliver another's instance, so no file stands for this
	// root: only the directory, which nothing reads as a whole.
	dir := path.Join(top, syncPath)
	c := bootstrap(dir, dir, "the FluxInstance in "+e.name+" syncs it", instance)
	c.SyncPath = syncPath
	c.Top = ownTop
	return recorded(c, e.name)
}

// selfApplying returns the candidate of a Kustomization, or a patch of one,
// whose path renders that same file.
func (ix *Index) selfApplying(d declaration) *roots.Candidate {
	o := d.object
	spec, _ := model.SpecOf[model.KustomizationSpec](o)
	dir := job.CleanPath(spec.Path)
	if !ix.isAppliedFrom(dir, d.name) {
		return nil
	}
	isPatch := !isComplete(o) || len(ix.usedBy[d.name]) > 0
	// Any file lies beneath ".", so that path says nothing without its source.
	if dir == "." && (isPatch || !ix.isOwnSource(spec.SourceRef) || ix.isPathPatched(d)) {
		return nil
	}
	isFluxOwn := o.Name == flux.System || path.Base(d.name) == syncFile
	// Another repository may have a directory of the same name.
	if !isFluxOwn && ix.readsAnotherRepository(spec.SourceRef, flux.TargetsOtherNamespace(o)) {
		return nil
	}
	c := bootstrap(d.name, dir, "Kustomization "+o.Name+" in "+d.name+" applies itself", o)
	if isPatch {
		c = bootstrap(d.name, dir, "a patch in "+d.name+" points a Kustomization at it", impliedSync(o.Namespace, o.Name, dir, ix.patchedBy(d), o))
	}
	if isFluxOwn || ix.bringsSource(d, dir, spec.SourceRef) {
		return recorded(c, d.name)
	}
	return c
}

// readsAnotherRepository reports whether a GitRepository is shown not to be this
// checkout. Another URL alone does not show that, as repositories are forked and
// renamed. It does if a source here has the checkout's own URL, or if the
// Kustomization would put its own file into another namespace (movesItself).
func (ix *Index) readsAnotherRepository(ref model.Reference, movesItself bool) bool {
	var isDeclared, knowsOwnURL bool
	for _, d := range ix.declared(flux.GitRepositoryKind) {
		url := flux.GitRef(d.object).URL
		isOwn := ix.env.IsOwnURL(url)
		knowsOwnURL = knowsOwnURL || isOwn
		if d.object.Name != ref.Name || ref.Kind != d.object.Kind {
			continue
		}
		if isOwn || strings.Contains(url, "${") {
			return false
		}
		isDeclared = true
	}
	return isDeclared && (knowsOwnURL || movesItself)
}

// bringsSource reports whether a Kustomization's source is declared beside it, or within its path.
func (ix *Index) bringsSource(d declaration, dir string, ref model.Reference) bool {
	id := flux.SourceID(ref, d.object.Namespace)
	return slices.ContainsFunc(ix.declared(id.GroupKind), func(source declaration) bool {
		if source.object.Name != id.Name {
			return false
		}
		return path.Dir(source.name) == path.Dir(d.name) || ix.isAppliedFrom(dir, source.name)
	})
}

// isOwnSource reports whether a reference means all of this checkout.
func (ix *Index) isOwnSource(ref model.Reference) bool {
	if ref.Name == flux.System {
		return true
	}
	return slices.ContainsFunc(ix.declared(flux.GitRepositoryKind), func(d declaration) bool {
		return d.object.Name == ref.Name && ix.env.Local(flux.GitRef(d.object)) == ix.env.Tree && !flux.LeavesOut(d.object)
	})
}

func (ix *Index) syncFileBootstrap(e entry) *roots.Candidate {
	const reason = "it holds flux-system/gotk-sync.yaml"
	dir := path.Dir(path.Dir(e.name))
	isForeign := ix.namesAnotherRepository(e)
	isShared := len(ix.builders(path.Dir(e.name), false)) > 1
	declared := ix.objectsIn(e, model.KustomizationKind)
	for _, o := range declared {
		if ix.isPathPatched(declaration{e, o}) {
			return nil // The patches tell where it points.
		}
		spec, _ := model.SpecOf[model.KustomizationSpec](o)
		target := job.CleanPath(spec.Path)
		// Each cluster that shares the file has its own path, unless the one that
		// the file names is among them.
		isMeant := !isShared || ix.isAppliedFrom(target, e.name)
		if ix.env.Tree.IsDir(target) && isMeant {
			// Whoever applies the file applies all that it holds.
			others := slices.DeleteFunc(slices.Clone(declared), func(other *model.Object) bool {
				theirs, _ := model.SpecOf[model.KustomizationSpec](other)
				return other.ID == o.ID || theirs.SourceRef != spec.SourceRef
			})
			objects := append([]*model.Object{o}, others...)
			c := bootstrap(e.name, target, "Kustomization "+o.Name+" in "+e.name+" applies it", objects...)
			c.Existing = ix.renamedSourcesIn(e)
			return recorded(c, e.name)
		}
		if top, isNested := strings.CutSuffix(dir, "/"+target); isNested && isForeign {
			c := bootstrap(e.name, dir, reason+", of a repository that is kept in "+top, o)
			c.SyncPath = target
			c.Top = top
			return recorded(c, e.name)
		}
	}
	place := &model.Object{Origin: origin.Everything(ix.env.Files.Line(e.file, 1))}
	if top, isKept := ix.topOfPaths(dir); isKept && len(declared) == 0 {
		syncPath := strings.TrimPrefix(dir, top+"/")
		c := bootstrap(e.name, dir, reason+", of a repository that is kept in "+top, impliedSync(flux.System, flux.System, syncPath, nil, place))
		c.SyncPath = syncPath
		c.Top = top
		return recorded(c, e.name)
	}
	c := bootstrap(e.name, dir, reason, impliedSync(flux.System, flux.System, dir, nil, place))
	if isForeign {
		c.Top = "." // It may be a template, whose paths are not this checkout's.
	}
	return recorded(c, e.name)
}

// renamedSourcesIn returns the GitRepositories of a sync file that are not called
// flux-system. One of that name is taken to exist wherever Flux is bootstrapped.
func (ix *Index) renamedSourcesIn(e entry) []*model.Object {
	sources := ix.objectsIn(e, flux.GitRepositoryKind)
	sources = slices.DeleteFunc(sources, func(o *model.Object) bool { return o.Name == flux.System })
	return Place(sources, flux.System)
}

// topOfPaths returns the directory above a cluster's from which all the paths of
// its Kustomizations start, if none of them starts from the top of the checkout.
func (ix *Index) topOfPaths(dir string) (string, bool) {
	var paths []string
	for _, e := range ix.entriesIn(dir) {
		for _, o := range ix.objectsIn(e, model.KustomizationKind) {
			if spec, _ := model.SpecOf[model.KustomizationSpec](o); spec.SourceRef.Name == flux.System {
				paths = append(paths, job.CleanPath(spec.Path))
			}
		}
	}
	if len(paths) == 0 || slices.ContainsFunc(paths, ix.env.Tree.IsDir) {
		return "", false
	}
	for top := path.Dir(dir); top != "."; top = path.Dir(top) {
		isMissing := func(name string) bool { return !ix.env.Tree.IsDir(path.Join(top, name)) }
		if !slices.ContainsFunc(paths, isMissing) {
			return top, true
		}
	}
	return "", false
}

// namesAnotherRepository reports whether a file has a GitRepository whose URL is
// none of the checkout's.
func (ix *Index) namesAnotherRepository(e entry) bool {
	return len(ix.env.URLs) > 0 && slices.ContainsFunc(ix.objectsIn(e, flux.GitRepositoryKind), func(o *model.Object) bool {
		return !slices.Contains(ix.env.URLs, job.NormalizeURL(flux.GitRef(o).URL))
	})
}

// impliedSync returns the Kustomization that bootstrapping makes for a
// directory, with the specs of base, which may be nil, and of patch laid over it.
func impliedSync(namespace, name, dir string, base, patch *model.Object) *model.Object {
	spec := map[string]json.RawMessage{"prune": []byte("true"), "sourceRef": []byte(`{"kind":"GitRepository","name":"flux-system"}`)}
	for _, layer := range []*model.Object{base, patch} {
		if layer != nil {
			fields, _ := model.SpecOf[map[string]json.RawMessage](layer)
			maps.Copy(spec, fields)
		}
	}
	spec["path"], _ = json.Marshal(dir) // Strings always encode.
	id := model.KustomizationKind.ID(cmp.Or(namespace, flux.System), name)
	return job.Implied(id.Group+"/v1", id, map[string]any{"spec": spec}, patch.Origin)
}

var versionHeader = regexp.MustCompile(`(?m)^# Flux Version: (\S+)`)

// Bootstrap returns what the files that flux bootstrap wrote for a root tell of its controllers.
func (ix *Index) Bootstrap(c *roots.Candidate) flux.Bootstrap {
	const headerSize = 1000
	var b flux.Bootstrap
	if c.Form != roots.Bootstrap {
		return b
	}
	t := ix.env.Tree
	dir := path.Join(c.Path, flux.System)
	text, _ := t.ReadFile(path.Join(dir, componentsFile))
	if m := versionHeader.FindSubmatch(text[:min(len(text), headerSize)]); m != nil {
		b.Version, _ = model.ParseVersion(string(m[1]))
	}
	if f, err := t.Open(path.Join(dir, kustomize.FileIn(t, dir))); err == nil {
		b.Patches = kustomize.Parse(ix.env, f).Patches
		b.PatchesAt = ix.env.Files.Doc(f, 1).At("patches")
	}
	return b
}

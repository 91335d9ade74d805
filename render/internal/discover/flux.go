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
)

// bootstrapRoots finds the directories that Flux is pointed at, one for each cluster.
func (ix *Index) bootstrapRoots() []*Root {
	found := map[string]*Root{}
	add := func(r *Root) {
		if r != nil && found[r.Path] == nil && !ix.isAside(r.Path) && !ix.isAside(path.Dir(r.Files[0])) {
			r.Kind, r.Name = Flux, r.Path
			found[r.Path] = r
		}
	}
	for _, e := range ix.files {
		for _, o := range ix.instancesIn(e) {
			add(ix.instanceRoot(e, o))
		}
	}
	for e, o := range ix.each(model.KustomizationKind) {
		add(ix.selfRoot(e, o))
	}
	for _, e := range ix.files {
		if strings.HasSuffix("/"+e.name, "/flux-system/gotk-sync.yaml") {
			add(ix.syncFileRoot(e))
		}
	}
	roots := slices.Collect(maps.Values(found))
	for _, r := range roots {
		r.Bootstrap = ix.bootstrap(path.Join(r.Path, flux.System))
	}
	return roots
}

// instancesIn returns a file's FluxInstances, and those that values for the
// flux-instance chart imply, whether in a HelmRelease or a file of their own.
func (ix *Index) instancesIn(e entry) []*model.Object {
	instances := ix.objectsIn(e, model.FluxInstanceKind)
	if !e.mentions("instance:") || !e.mentions("sync:") {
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

func (ix *Index) instanceRoot(e entry, o *model.Object) *Root {
	syncPath, ok := flux.SyncPath(o)
	top, found := flux.ArtifactTop(ix.env.Tree, syncPath)
	if !ok || !found || origin.Of(o).Text("metadata", "uid") != "" { // With one it is kubectl's output.
		return nil
	}
	ownTop := ""
	if dir := path.Dir(e.name); syncPath == "." && path.Base(dir) == flux.System && flux.SyncsArtifact(o) {
		top, ownTop = path.Dir(dir), path.Dir(dir)
	}
	// A cluster may well deliver another's instance, so no file stands for this
	// root: only the directory, which nothing reads as a whole.
	return &Root{
		Path: path.Join(top, syncPath), SyncPath: syncPath, Top: ownTop,
		Reason: "the FluxInstance in " + e.name + " syncs it", Files: []string{path.Join(top, syncPath)},
		Render: func(j *job.Job, _ model.Version) {
			instance := *o
			instance.Namespace, instance.Implied = cmp.Or(o.Namespace, flux.System), true
			j.Objects = Flux.Place([]*model.Object{&instance})
		},
	}
}

// selfRoot returns the root of a Kustomization, or a patch of one, whose path
// renders that same file.
func (ix *Index) selfRoot(e entry, o *model.Object) *Root {
	spec, _ := model.SpecOf[model.KustomizationSpec](o)
	dir := job.CleanPath(spec.Path)
	// Any file lies beneath ".", so that path says nothing without its source.
	isPatch := spec.SourceRef.Name == "" || len(ix.usedBy[e.name]) > 0
	if !ix.appliedFrom(dir, e.name) || dir == "." && (isPatch || !ix.isOwnSource(spec.SourceRef)) {
		return nil
	}
	if isPatch {
		return ix.seedRoot(e, dir, "a patch in "+e.name+" points a Kustomization at it", impliedSync(o.Namespace, o.Name, dir, o))
	}
	return ix.seedRoot(e, dir, "Kustomization "+o.Name+" in "+e.name+" applies itself", o)
}

func (ix *Index) isOwnSource(ref model.Reference) bool {
	if ref.Name == flux.System {
		return true
	}
	for _, o := range ix.each(flux.GitRepositoryKind) {
		if o.Name == ref.Name && ix.env.Local(flux.GitRef(o)) == ix.env.Tree && !flux.LeavesOut(o) {
			return true
		}
	}
	return false
}

// appliedFrom reports whether a Flux Kustomization with a path reads a file.
func (ix *Index) appliedFrom(dir, name string) bool {
	return slices.Contains(ix.fluxPaths(name), dir)
}

// fluxPaths lists the paths under which Flux would read a file: the
// kustomizations that do, and the directories without one that lie above.
func (ix *Index) fluxPaths(name string) []string {
	dirs := ix.builders(name, true)
	for _, item := range append(slices.Clip(dirs), name) {
		for item != "." {
			if item = path.Dir(item); ix.kustomizations[item] != nil {
				break
			}
			dirs = append(dirs, item)
		}
	}
	return dirs
}

func (ix *Index) syncFileRoot(e entry) *Root {
	dir, reason := path.Dir(path.Dir(e.name)), "it holds flux-system/gotk-sync.yaml"
	isForeign := ix.namesAnotherRepository(e)
	for _, o := range ix.objectsIn(e, model.KustomizationKind) {
		spec, _ := model.SpecOf[model.KustomizationSpec](o)
		if target := job.CleanPath(spec.Path); ix.env.Tree.IsDir(target) && len(ix.builders(path.Dir(e.name), false)) <= 1 {
			// Whoever applies the file applies all that it holds.
			others := slices.DeleteFunc(ix.objectsIn(e, model.KustomizationKind), func(other *model.Object) bool {
				theirs, _ := model.SpecOf[model.KustomizationSpec](other)
				return other.ID == o.ID || theirs.SourceRef != spec.SourceRef
			})
			return ix.seedRoot(e, target, "Kustomization "+o.Name+" in "+e.name+" applies it", append([]*model.Object{o}, others...)...)
		} else if top, nested := strings.CutSuffix(dir, "/"+target); nested && isForeign {
			root := ix.seedRoot(e, dir, reason+", of a repository that is kept in "+top, o)
			root.SyncPath, root.Top = target, top
			return root
		}
	}
	sync := impliedSync(flux.System, flux.System, dir, &model.Object{Origin: origin.Everything(ix.env.Files.Line(e.file, 1))})
	root := ix.seedRoot(e, dir, reason, sync)
	if isForeign {
		root.Top = "." // It may be a template, whose paths are not this checkout's.
	}
	return root
}

// namesAnotherRepository reports whether a file has a GitRepository whose URL is
// none of the checkout's.
func (ix *Index) namesAnotherRepository(e entry) bool {
	return len(ix.env.URLs) > 0 && slices.ContainsFunc(ix.objectsIn(e, flux.GitRepositoryKind), func(o *model.Object) bool {
		return !slices.Contains(ix.env.URLs, job.NormalizeURL(flux.GitRef(o).URL))
	})
}

// impliedSync returns the Kustomization that bootstrapping makes, with the spec
// of patch laid over it.
func impliedSync(namespace, name, dir string, patch *model.Object) *model.Object {
	spec := map[string]json.RawMessage{"prune": []byte("true"), "sourceRef": []byte(`{"kind":"GitRepository","name":"flux-system"}`)}
	own, _ := model.SpecOf[map[string]json.RawMessage](patch)
	maps.Copy(spec, own)
	spec["path"], _ = json.Marshal(dir) // Strings always encode.
	id := model.KustomizationKind.ID(cmp.Or(namespace, flux.System), name)
	return job.Implied(id.Group+"/v1", id, map[string]any{"spec": spec}, patch.Origin)
}

func (ix *Index) seedRoot(e entry, dir, reason string, seeds ...*model.Object) *Root {
	return &Root{Path: dir, SyncPath: dir, Reason: reason, Files: []string{e.name}, Render: func(j *job.Job, _ model.Version) {
		for _, seed := range seeds {
			o := *seed
			o.Namespace = cmp.Or(o.Namespace, flux.System)
			j.Objects = append(j.Objects, &o)
		}
		Flux.Place(j.Objects)
	}}
}

var versionHeader = regexp.MustCompile(`(?m)^# Flux Version: (\S+)`)

func (ix *Index) bootstrap(dir string) (b flux.Bootstrap) {
	t := ix.env.Tree
	text, _ := t.ReadFile(path.Join(dir, "gotk-components.yaml"))
	if m := versionHeader.FindSubmatch(text[:min(len(text), 1000)]); m != nil {
		b.Version, _ = model.ParseVersion(string(m[1]))
	}
	if f, err := t.Open(path.Join(dir, kustomize.FileIn(t, dir))); err == nil {
		b.Patches, b.PatchesAt = kustomize.Parse(ix.env, f).Patches, ix.env.Files.Doc(f, 1).At("patches")
	}
	return b
}

// Package flux renders Kustomizations, HelmReleases and ResourceSets as the
// controllers of Flux 2.9 do, and as earlier ones did where they differ.
package flux

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/source"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/job"
)

// SourceGroup is the API group of Flux's sources.
const SourceGroup = "source.toolkit.fluxcd.io"

// System is the name that bootstrapping gives Flux's namespace, its source and
// its first Kustomization.
const System = "flux-system"

// A reconciler renders one Flux object.
type reconciler struct {
	*job.Job
	target job.Target
	object *model.Object
	// depth counts the sources being resolved, which may refer to each other.
	depth int
}

type sourceSpec struct {
	URL string `json:"url"`
	Ref struct {
		Branch model.Value `json:"branch"`
		Tag    model.Value `json:"tag"`
		SemVer model.Value `json:"semver"`
		Name   string      `json:"name"`
		Commit model.Value `json:"commit"`
		Digest string      `json:"digest"`
	} `json:"ref"`
	Ignore         *string  `json:"ignore"`
	Insecure       bool     `json:"insecure"`
	SparseCheckout []string `json:"sparseCheckout"`
	Include        []struct {
		Repository model.Reference `json:"repository"`
		FromPath   string          `json:"fromPath"`
		ToPath     string          `json:"toPath"`
	} `json:"include"`
	LayerSelector struct {
		MediaType string `json:"mediaType"`
	} `json:"layerSelector"`
}

// GitRepositoryKind is the kind of source that a reference means if it names none.
var GitRepositoryKind = model.GroupKind{Group: SourceGroup, Kind: "GitRepository"}

// SourceID returns the source that a reference from a namespace means.
func SourceID(ref model.Reference, namespace string) model.ID {
	return model.GroupKind{Group: SourceGroup, Kind: cmp.Or(ref.Kind, GitRepositoryKind.Kind)}.ID(cmp.Or(ref.Namespace, namespace), ref.Name)
}

// GitRef returns the revision that a GitRepository asks for.
func GitRef(o *model.Object) source.Ref {
	spec, _ := model.SpecOf[sourceSpec](o)
	ref := source.Ref{Kind: source.Git, URL: spec.URL, Version: cmp.Or(spec.Ref.Commit.Text, spec.Ref.Name)}
	if ref.Version == "" && spec.Ref.SemVer.Text != "" {
		ref.Range = spec.Ref.SemVer.Text
	} else {
		ref.Version = cmp.Or(ref.Version, spec.Ref.Tag.Text, spec.Ref.Branch.Text)
	}
	return ref
}

// LeavesOut reports whether a GitRepository asks for only a part of its files.
func LeavesOut(o *model.Object) bool {
	spec, _ := model.SpecOf[sourceSpec](o)
	return len(spec.SparseCheckout) > 0 || spec.Ignore != nil && slices.Contains(strings.Fields(*spec.Ignore), "/*")
}

// permitted reports whether a reference may be followed, and records why not.
func (r *reconciler) permitted(id model.ID, flags model.Flags, at model.Ref) bool {
	if id.Namespace == r.object.Namespace || !flags.On("no-cross-namespace-refs") || model.IsUnknown(id.Namespace+r.object.Namespace) {
		return true
	}
	if r.object.Label("sharding.fluxcd.io/key") != "" {
		r.Caveat(at, "add a source in the object's own namespace", "it refers to %s in another namespace, and the flags of its shard are not read", id)
		return true
	}
	r.Fail(at.At("namespace"), "add a source in namespace "+r.object.Namespace, "it refers to %s in another namespace, and the controller runs with --no-cross-namespace-refs", id)
	return false
}

// find returns a source object, or records that the repository lacks it.
func (r *reconciler) find(id model.ID, at model.Place) *model.Object {
	o := r.target.Home.Object(id)
	if o == nil {
		r.Gap(at, "list the source under existing in the configuration", "its source, %s, is not in the repository", id)
	}
	return o
}

// artifact returns the files of a source, of which dir is wanted.
func (r *reconciler) artifact(id model.ID, at model.Place, dir string) (job.Repo, bool) {
	const maxDepth = 8
	if r.depth++; r.depth > maxDepth {
		r.Gap(at, "break the circle", "its sources include each other")
		return job.Repo{}, false
	}
	defer func() { r.depth-- }()

	view := r.target.Home
	o := view.Object(id)
	isRoot := view.IsRootSource(id) || o == nil && id.Name == System
	switch {
	case id.Kind == "ExternalArtifact":
		return r.generated(id, at)
	case isRoot && id.Kind == "OCIRepository":
		return r.pushed(at, dir)
	case isRoot && o == nil:
		return job.Repo{Tree: filter(r.Env, r.beneath(r.target.RootTop), nil), Guessed: r.target.RootTop != ""}, true
	case r.find(id, at) == nil:
		return job.Repo{}, false
	}
	spec, _ := model.SpecOf[sourceSpec](o)
	repo := job.Repo{Tree: r.beneath(r.target.RootTop), Guessed: r.target.RootTop != ""}
	switch {
	case id.Kind == "OCIRepository":
		repo.Tree = r.Fetched(at, ociRef(spec))
		return repo, repo.Tree != nil
	case id.Kind != "GitRepository":
		r.Gap(at, "check what it holds by other means", "the content of %s is not known", id)
		return job.Repo{}, false
	case !isRoot:
		var ok bool
		if repo, ok = r.Git(view, at, GitRef(o), dir); !ok {
			return repo, false
		}
	}
	if repo.Tree = filter(r.Env, sparse(r.Env, repo.Tree, spec.SparseCheckout), spec.Ignore); len(spec.Include) > 0 {
		return r.include(repo, o, spec, at)
	}
	return repo, true
}

func ociRef(spec sourceSpec) source.Ref {
	ref := source.Ref{Kind: source.OCI, URL: spec.URL, Version: spec.Ref.Digest, MediaType: spec.LayerSelector.MediaType, PlainHTTP: spec.Insecure}
	if ref.Version == "" && spec.Ref.SemVer.Text != "" {
		ref.Range = spec.Ref.SemVer.Text
	} else {
		ref.Version = cmp.Or(ref.Version, spec.Ref.Tag.Text)
	}
	return ref
}

// pushed returns the part of the checkout that is pushed as a root's artifact:
// the top, or else the one directory beneath which dir exists.
func (r *reconciler) pushed(at model.Place, dir string) (job.Repo, bool) {
	if r.target.RootTop != "" {
		return job.Repo{Tree: r.beneath(r.target.RootTop), Guessed: true}, true
	}
	top, ok := ArtifactTop(r.Tree, cmp.Or(r.target.RootPath, dir))
	if !ok && r.target.RootPath != "" {
		r.Gap(at, "name the root under roots in the configuration", "it is not evident which directory is pushed as the artifact that holds %s", dir)
		return job.Repo{}, false
	}
	return job.Repo{Tree: r.beneath(top), Guessed: true}, true
}

// beneath returns a directory of the checkout as a tree; given "", the whole.
func (r *reconciler) beneath(dir string) *tree.Tree {
	if dir == "" {
		return r.Tree
	}
	return job.Memo(r.Env, subKey{r.Tree, dir}, func() *tree.Tree { return r.Tree.Sub(dir) })
}

type subKey struct {
	tree *tree.Tree
	dir  string
}

// ArtifactTop finds the directory beneath which a root's path exists.
func ArtifactTop(t *tree.Tree, rootPath string) (string, bool) {
	if t.IsDir(rootPath) {
		return ".", true
	}
	tops := slices.DeleteFunc(slices.Clone(t.ReadDir(".")), func(top string) bool { return !t.IsDir(path.Join(top, rootPath)) })
	if len(tops) != 1 {
		return "", false
	}
	return tops[0], true
}

// include copies other repositories into a GitRepository's artifact.
func (r *reconciler) include(repo job.Repo, o *model.Object, spec sourceSpec, at model.Place) (job.Repo, bool) {
	files := map[string]*tree.File{}
	copyTree(files, repo.Tree, ".", ".")
	for _, inc := range spec.Include {
		from := job.CleanPath(inc.FromPath)
		other, ok := r.artifact(SourceID(inc.Repository, o.Namespace), at, from)
		if !ok {
			return other, false
		}
		copyTree(files, other.Tree, from, job.CleanPath(cmp.Or(inc.ToPath, inc.Repository.Name)))
	}
	repo.Tree = tree.New(files)
	return repo, true
}

func copyTree(into map[string]*tree.File, t *tree.Tree, from, to string) {
	for _, name := range t.Under(from) {
		if target := path.Join(to, strings.TrimPrefix(name, from+"/")); !tree.Within(target, "..") {
			into[target] = t.Entry(name)
		}
	}
}

package render

import (
	"cmp"
	"path"
	"slices"

	"github.com/hbollon/go-edlib"
	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/flux"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/roots"
)

// survey describes the finished walk of one candidate, for package roots to judge.
func (w *walk) survey() *roots.Survey {
	s := &roots.Survey{
		Candidate: w.root(),
		Objects:   map[roots.Key]bool{},
		Supplies:  map[roots.Key]bool{},
		Builds:    w.builtDirectories(),
		Dangles:   w.dangles(),
		Revision:  w.ownRevision(),
		OwnSource: w.ownSource(),
		AsWritten: w.roots[0].output.AsWritten,
	}
	for destination, c := range w.clusters {
		for id, o := range c.byID {
			key := roots.Key{Cluster: destination, ID: id}
			s.Supplies[key] = true
			if o.first != nil && o.first.root == nil {
				s.Objects[key] = true
			}
		}
		for _, id := range c.rootSources {
			s.Supplies[roots.Key{Cluster: destination, ID: id}] = true
		}
	}
	s.IsSelfContained = len(w.delivered()) == 0
	if s.Form == roots.Chart && s.Controller == roots.ArgoCD && len(w.order) == 1 {
		for _, name := range w.index.PathsInTemplates(s.Path) {
			s.Templates = append(s.Templates, roots.Template{Set: "chart " + s.Path, Path: name})
		}
	}
	applied := w.appliedSpecs()
	var declarations []string
	for _, n := range w.order[1:] {
		key := roots.Key{Cluster: n.home, ID: n.declared.ID}
		s.Names = append(s.Names, key)
		s.HasRemote = s.HasRemote || n.destination != ""
		for _, claim := range n.output.Claims {
			s.Paths = append(s.Paths, claim.Path)
			s.LacksPath = s.LacksPath || (claim.URL == "" && !claim.Exists)
			if claim.Revision != "" {
				s.OtherRevisions = append(s.OtherRevisions, roots.Read{Path: claim.Path, Revision: claim.Revision})
			}
		}
		s.Templates = append(s.Templates, w.unrunTemplates(n)...)
		s.Plugged = append(s.Plugged, n.pluginPaths()...)
		if n.delivery.App != nil && n.home == "" {
			s.Projects = append(s.Projects, w.needs(n)...)
		}
		if !n.isByHand() {
			n.noteNesting(s)
			continue
		}
		s.Nests = s.Nests || w.isUnrenderedAppOfApps(n)
		s.Declared = append(s.Declared, n.delivery.Kind)
		declarations = append(declarations, string(n.byHand.JSON))
		s.ManagesItself = s.ManagesItself || applied[nodeKey{n.home, n.declared.ID}] != nil
		s.Needs = append(s.Needs, w.needs(n)...)
		if s.IsBuilt() && s.Controller == roots.ArgoCD {
			key.ID.Namespace = "" // An overlay that only moves it is an alternative too.
			s.Names = append(s.Names, key)
		}
	}
	slices.Sort(declarations)
	s.Declarations = declarations
	s.Names = unique(s.Names)
	s.Needs = unique(s.Needs)
	s.Projects = unique(s.Projects)
	s.NestedPaths = unique(s.NestedPaths)
	return s
}

// builtDirectories returns the directories whose kustomizations the walk reads.
func (w *walk) builtDirectories() map[string]bool {
	dirs := map[string]bool{}
	for _, n := range w.order {
		for _, input := range n.output.Inputs {
			if slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(input)) {
				dirs[path.Dir(w.inTree(input))] = true
			}
		}
	}
	return dirs
}

// unrunTemplates returns the paths of this repository in the template of an
// ApplicationSet that has a gap and generates nothing.
func (w *walk) unrunTemplates(n *node) []roots.Template {
	if n.delivery.Kind != model.ApplicationSet || len(n.output.Gaps) == 0 || len(n.output.Objects) > 0 {
		return nil
	}
	spec, _ := model.SpecOf[struct {
		Template struct {
			Spec model.ApplicationSpec `json:"spec"`
		} `json:"template"`
	}](n.declared)
	sources, _ := spec.Template.Spec.ActiveSources()
	var templates []roots.Template
	for _, source := range sources {
		isOwn := w.env.IsOwnURL(source.RepoURL) || model.IsUnknown(source.RepoURL)
		if isOwn && source.Path != "" {
			templates = append(templates, roots.Template{Set: n.delivery.String(), Path: path.Clean(source.Path)})
		}
	}
	return templates
}

// isUnrenderedAppOfApps reports whether an Application that fails, or follows
// another revision, points at a directory of other Applications.
func (w *walk) isUnrenderedAppOfApps(n *node) bool {
	if n.delivery.App == nil || len(n.output.Failures)+len(n.output.Gaps) == 0 {
		return false
	}
	return slices.ContainsFunc(n.output.Claims, func(claim job.Claim) bool {
		return claim.URL == "" && claim.Path != w.root().Path && w.index.HoldsApplications(claim.Path)
	})
}

// noteNesting records what it shows that a delivery is applied by another.
func (n *node) noteNesting(s *roots.Survey) {
	parent := &n.parent.delivery
	isCopyOfParent := parent.Kind == n.delivery.Kind && parent.Name == n.delivery.Name
	switch {
	case isCopyOfParent:
		return
	case parent.Kind == model.ApplicationSet:
		s.Generates = true
	case s.Controller == roots.ArgoCD && n.isArgo(), s.Controller == roots.Flux && n.delivery.Kind == model.Kustomization:
		s.Nests = true
	default:
		return
	}
	for _, claim := range n.parent.output.Claims {
		s.NestedPaths = append(s.NestedPaths, claim.Path)
	}
}

// needs returns what a delivery refers to and the walk does not apply: its
// project, its source and its dependencies.
func (w *walk) needs(n *node) []model.ID {
	d := &n.delivery
	var ids []model.ID
	switch {
	case d.App != nil && d.App.Project != "default":
		ids = append(ids, model.AppProjectKind.ID(d.Namespace, d.App.Project))
	case d.Flux != nil:
		ids = append(ids, flux.SourceID(d.Flux.SourceRef, d.Namespace))
	case d.Release != nil && d.Release.Spec.Chart != nil:
		ids = append(ids, flux.SourceID(d.Release.Spec.Chart.Spec.SourceRef, d.Namespace))
	case d.Release != nil && d.Release.Spec.ChartRef != nil:
		ids = append(ids, flux.SourceID(*d.Release.Spec.ChartRef, d.Namespace))
	}
	if spec := d.Reconciled(); spec != nil {
		for _, dependency := range spec.DependsOn {
			ids = append(ids, n.declared.GroupKind.ID(cmp.Or(dependency.Namespace, d.Namespace), dependency.Name))
		}
	}
	return slices.DeleteFunc(ids, func(id model.ID) bool { return w.cluster(n.home).byID[id].object != nil })
}

// ownRevision returns the revision at which a bootstrapped Flux reads this
// repository, under any URL, if that is not the checkout's.
func (w *walk) ownRevision() string {
	home := w.cluster("")
	for _, id := range home.rootSources {
		source := home.byID[id].object
		if source == nil || id.GroupKind != flux.GitRepositoryKind {
			continue
		}
		ref := flux.GitRef(source)
		revision := cmp.Or(ref.Range, ref.Version)
		if !w.env.IsOwnBranch(revision) && w.env.Local(ref) == nil && !model.IsUnknown(revision) {
			return revision
		}
	}
	return ""
}

// ownSource returns a GitRepository for this checkout that the root itself applies, or "".
func (w *walk) ownSource() string {
	for _, o := range w.roots[0].output.Objects {
		if o.GroupKind == flux.GitRepositoryKind && w.env.Local(flux.GitRef(o)) == w.env.Tree {
			return o.String()
		}
	}
	return ""
}

// dangles reports whether the walk asks paths of this repository and finds none.
// A path that is one slip away from an existing one counts as found: that is a
// fault in a root, where a path that leads nowhere is the mark of a sample.
func (w *walk) dangles() bool {
	lacks := false
	for _, n := range w.order {
		for _, claim := range n.output.Claims {
			isOwn := claim.URL == "" || w.likeness[claim.URL] != job.Foreign
			if !isOwn || claim.Revision != "" || model.IsUnknown(claim.Path) {
				continue
			}
			if claim.Exists || isSlip(w.env.Tree, claim.Path) {
				return false
			}
			lacks = true
		}
	}
	return lacks
}

// isSlip reports whether the first missing element of a path is one edit away from a directory's name.
func isSlip(t *tree.Tree, name string) bool {
	for name != "." && !tree.Within(name, "..") && !t.IsDir(path.Dir(name)) {
		name = path.Dir(name)
	}
	return slices.ContainsFunc(t.ReadDir(path.Dir(name)), func(sibling string) bool {
		return edlib.OSADamerauLevenshteinDistance(path.Base(name), sibling) == 1 && t.IsDir(path.Join(path.Dir(name), sibling))
	})
}

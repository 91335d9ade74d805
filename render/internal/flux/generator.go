package flux

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/job"
)

var generatorKind = model.GroupKind{Group: "source.extensions.fluxcd.io", Kind: "ArtifactGenerator"}

type generatorSpec struct {
	Sources []struct {
		model.Reference
		Alias string `json:"alias"`
	} `json:"sources"`
	Artifacts []struct {
		Name string     `json:"name"`
		Copy []copyRule `json:"copy"`
	} `json:"artifacts"`
}

type copyRule struct {
	From     string   `json:"from"`
	To       string   `json:"to"`
	Exclude  []string `json:"exclude"`
	Strategy string   `json:"strategy"`
}

// generated assembles an ExternalArtifact from its generator's copy rules.
func (r *reconciler) generated(id model.ID, at model.Place) (job.Repo, bool) {
	for _, o := range r.target.Home.OfKind(generatorKind) {
		spec, _ := model.SpecOf[generatorSpec](o)
		for _, artifact := range spec.Artifacts {
			if o.Namespace == id.Namespace && artifact.Name == id.Name {
				return r.assemble(o, spec, artifact.Copy, at)
			}
		}
	}
	r.Gap(at, "check what it holds by other means", "no ArtifactGenerator in the repository makes %s", id)
	return job.Repo{}, false
}

func (r *reconciler) assemble(o *model.Object, spec generatorSpec, rules []copyRule, at model.Place) (job.Repo, bool) {
	files := map[string]*tree.File{}
	guessed := false
	for _, rule := range rules {
		alias, from, _ := strings.Cut(strings.TrimPrefix(rule.From, "@"), "/")
		var ref *model.Reference
		for _, s := range spec.Sources {
			if s.Alias == alias {
				ref = &s.Reference
			}
		}
		overwrites := rule.Strategy == "" || rule.Strategy == "Overwrite"
		if ref == nil || !overwrites {
			r.Gap(at, "check what it holds by other means", "%s copies %s in a way that is not modelled", o.ID, rule.From)
			return job.Repo{}, false
		}
		base, _ := doublestar.SplitPattern(from)
		repo, ok := r.artifact(SourceID(*ref, o.Namespace), at, base)
		if !ok {
			return repo, false
		}
		guessed = guessed || repo.Guessed
		rule.apply(files, repo.Tree, from)
	}
	return job.Repo{Tree: tree.New(files), Guessed: guessed}, true
}

// apply copies as cp does: a pattern's matches without its fixed prefix, a
// directory under its own name, and a file into or onto the target.
func (rule copyRule) apply(into map[string]*tree.File, t *tree.Tree, from string) {
	to := job.CleanPath(strings.TrimPrefix(rule.To, "@artifact"))
	base := job.CleanPath(from)
	pattern := "**"
	switch {
	case strings.ContainsAny(from, "*?[{"):
		base, pattern = doublestar.SplitPattern(from)
	case t.IsDir(base):
		to = path.Join(to, path.Base(base))
	case t.Entry(base) != nil:
		if strings.HasSuffix(rule.To, "/") {
			to = path.Join(to, path.Base(base))
		}
		if to != "." && !tree.Within(to, "..") {
			into[to] = t.Entry(base)
		}
	}
	copyTree(into, t.Sub(base).Filter(func(name string) bool {
		excludes := func(exclude string) bool {
			return doublestar.MatchUnvalidated(exclude, name) || doublestar.MatchUnvalidated(exclude, path.Join(base, name)) ||
				doublestar.MatchUnvalidated(exclude, path.Base(name))
		}
		return doublestar.MatchUnvalidated(pattern, name) && !slices.ContainsFunc(rule.Exclude, excludes)
	}), ".", to)
}

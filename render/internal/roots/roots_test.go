package roots

import (
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/synclint/synclint/internal/model"
)

// An option changes one fact of a survey.
type option func(*Survey)

func nests(s *Survey)         { s.Nests = true }
func generates(s *Survey)     { s.Generates = true }
func managesItself(s *Survey) { s.ManagesItself = true }
func dangles(s *Survey)       { s.Dangles = true }
func built(s *Survey)         { s.Form = Kustomization }

func with(kind EvidenceKind) option { return func(s *Survey) { s.add(kind, "x") } }

func applies(id model.ID) option {
	return func(s *Survey) {
		s.Objects[Key{ID: id}] = true
		s.Supplies[Key{ID: id}] = true
	}
}

func needs(id model.ID) option { return func(s *Survey) { s.Needs = append(s.Needs, id) } }

func newSurvey(c *Candidate, kind model.GroupKind, names string, options []option) *Survey {
	c.Name = c.Path
	c.Files = []string{path.Join(c.Path, "app.yaml")}
	s := &Survey{Candidate: c, Objects: map[Key]bool{}, Supplies: map[Key]bool{}}
	for name := range strings.FieldsSeq(names) {
		s.Names = append(s.Names, Key{ID: kind.ID("system", name)})
		s.Declared = append(s.Declared, model.DeliveryKind(kind.Kind))
	}
	for _, apply := range options {
		apply(s)
	}
	return s
}

// argo returns a directory of Applications with the given names.
func argo(dir, names string, options ...option) *Survey {
	return newSurvey(&Candidate{Controller: ArgoCD, Form: Applications, Path: dir}, model.ApplicationKind, names, options)
}

// variantOf returns a chart that makes Applications with the given names from one variant of its values.
func variantOf(dir, variant, names string) *Survey {
	s := argo(dir, names)
	s.Form = Chart
	s.Name = path.Join(dir, variant)
	return s
}

// flux returns a candidate that declares Kustomizations with the given names.
func flux(form Form, dir, names string, options ...option) *Survey {
	return newSurvey(&Candidate{Controller: Flux, Form: form, Path: dir}, model.KustomizationKind, names, options)
}

// pack returns a package of HelmReleases with the given names.
func pack(dir, names string) *Survey {
	return newSurvey(&Candidate{Controller: Flux, Form: Kustomization, Path: dir}, model.HelmReleaseKind, names, nil)
}

// part returns a kustomization beside packages that applies one object.
func part(dir string, id model.ID) *Survey {
	s := pack(dir, "")
	applies(id)(s)
	s.add(Part, "")
	return s
}

// assembly returns a package that builds another directory too.
func assembly(dir, names, other string) *Survey {
	s := pack(dir, names)
	s.Builds = map[string]bool{dir: true, other: true}
	return s
}

func file(name string) option { return func(s *Survey) { s.Files = []string{name} } }

func builds(dir string) option { return func(s *Survey) { s.Builds = map[string]bool{dir: true} } }

func reads(dir string) option { return func(s *Survey) { s.Paths = append(s.Paths, dir) } }

// guesses returns the first evidence against each candidate that has any.
func guesses(surveys []*Survey) map[string]EvidenceKind {
	against := map[string]EvidenceKind{}
	for _, s := range surveys {
		for _, e := range s.Evidence {
			if _, known := against[s.Name]; e.IsAgainst() && !known {
				against[s.Name] = e.Kind
			}
		}
	}
	return against
}

func TestJudge(t *testing.T) {
	readsAt := func(dir string) option {
		return func(s *Survey) { s.OtherRevisions = []Read{{Path: dir, Revision: "develop"}} }
	}
	onBranch := func(s *Survey) { s.Revision = "develop" }
	deliversApps := func(s *Survey) { s.NestedPaths = []string{"apps"} }
	type want = map[string]EvidenceKind
	for name, row := range map[string]struct {
		surveys []*Survey
		want    want
	}{
		"the only candidate, whatever its flaws": {[]*Survey{argo("samples", "a", dangles)}, want{}},
		"a few single Applications":              {[]*Survey{argo("a", "a"), argo("b", "b"), argo("c", "c")}, want{}},
		"many single Applications": {
			[]*Survey{argo("a", "a"), argo("b", "b"), argo("c", "c"), argo("d", "d", with(Configured)), argo("list", "e f")},
			want{"a": Scattered, "b": Scattered, "c": Scattered},
		},
		"a hint beside a likelier candidate": {[]*Survey{argo("apps", "a"), argo("my-samples", "b", nests)}, want{"my-samples": Hinted}},
		"a hint on the only root of the real Applications": {
			[]*Survey{argo("demo", "a", nests, deliversApps), argo("extra", "b")}, want{"extra": NotReached},
		},
		"a README applies what a stronger root does not reach": {
			[]*Survey{argo("boot", "a", nests), argo("more", "b", func(s *Survey) { s.Instruction = "README.md" })}, want{},
		},
		"paths that lead nowhere":        {[]*Survey{argo("apps", "a"), argo("new", "b", dangles)}, want{"new": Dangling}},
		"an app of apps and a directory": {[]*Survey{argo("boot", "a", nests), argo("more", "b c")}, want{"more": NotReached}},
		"a set outranks only a single Application": {
			[]*Survey{argo("sets", "a", generates), argo("more", "b c"), argo("one", "d")}, want{"one": NotReached},
		},
		"one Kustomization in a tree that a cluster reads": {
			[]*Survey{flux(Manifests, "clusters/a", "a b c", reads("infra/dns")), flux(Manifests, "infra/ci/tasks", "d")}, want{"infra/ci/tasks": NotReached},
		},
		"a package that a cluster's own leaves out": {
			[]*Survey{assembly("clusters/a", "a b", "apps/a"), pack("apps/c", "c")}, want{"apps/c": NotReached},
		},
		"a demo among overlays": {[]*Survey{argo("envs/prod", "a", built), argo("envs/demo", "a", built)}, want{}},
		"files of two environments": {
			[]*Survey{argo("boot/prod-ops", "a", generates, file("boot/prod-ops.yaml")), argo("boot/dev-ops", "a", nests, file("boot/dev-ops.yaml"))}, want{},
		},
		"Kustomizations that a built directory leaves out": {
			[]*Survey{flux(Manifests, "site/boot", "a", nests, builds("live/core")), flux(Manifests, "live/core", "b c")}, want{"live/core": NotReached},
		},
		"two apps of apps": {[]*Survey{argo("one", "a", nests, managesItself), argo("two", "b", nests)}, want{}},
		"an app of apps that a stronger one replaces": {
			[]*Survey{argo("one", "a", nests, managesItself), argo("two", "a", nests)}, want{"two": Replaced},
		},
		"environments side by side": {
			[]*Survey{argo("envs/prod", "a b", built, nests), argo("envs/dev", "a b", built)}, want{},
		},
		"a file that is left out": {
			[]*Survey{argo("one", "a", with(LeftOut)), argo("two", "b", nests, with(LeftOut))}, want{"one": LeftOut},
		},
		"a directory read at another revision": {
			[]*Survey{argo("boot", "a", readsAt("envs")), argo("envs/dev", "b c")}, want{"envs/dev": OtherRevision},
		},
		"a cluster on another branch": {
			[]*Survey{flux(Bootstrap, "prod", "a", with(Recorded)), flux(Bootstrap, "dev", "a", with(Recorded), onBranch)},
			want{"dev": OtherRevision},
		},
		"all clusters on another branch": {[]*Survey{flux(Bootstrap, "dev", "a", with(Recorded), onBranch)}, want{}},
		"a Kustomization that strayed into its path": {
			[]*Survey{flux(Bootstrap, "prod", "a", with(Recorded)), flux(Bootstrap, "apps/wiki", "b")}, want{"apps/wiki": NotReached},
		},
		"a package beside Kustomizations that read nothing here": {
			[]*Survey{flux(Manifests, "vault", "a", func(s *Survey) { s.IsSelfContained = true }), flux(Kustomization, "mesh", "")}, want{},
		},
		"a package beside Kustomizations": {
			[]*Survey{flux(Manifests, "envs/prod", "a"), flux(Kustomization, "mesh", "")}, want{"mesh": NotReached},
		},
		"the controllers do not outrank each other": {[]*Survey{flux(Bootstrap, "prod", "a", with(Recorded)), argo("apps", "b")}, want{}},
	} {
		t.Run(name, func(t *testing.T) {
			Judge(row.surveys)
			assert.Equal(t, row.want, guesses(row.surveys))
			for _, s := range row.surveys {
				assert.NotEmpty(t, s.Standing().Evidence, s.Name)
				assert.Equal(t, s.IsGuess(), len(s.Doubts()) > 0, s.Name)
			}
		})
	}
}

func TestDozensOfScatteredRootsAreACatalogue(t *testing.T) {
	entries := func() []*Survey {
		var surveys []*Survey
		for i := range 40 {
			surveys = append(surveys, argo(fmt.Sprintf("product%d/apps", i), fmt.Sprintf("a%d b%d", i, i), nests))
		}
		return surveys
	}
	catalogue := entries()
	Judge(catalogue)
	assert.Len(t, guesses(catalogue), len(catalogue))

	managed := append(entries(), argo("boot", "root", nests, managesItself))
	Judge(managed)
	assert.Empty(t, guesses(managed))
}

// describe writes an installation as its members' names. A guessed join ends in "?".
func describe(g *Installation) string {
	var names []string
	for _, member := range g.Members {
		name := member.Name
		if member.JoinedByGuess {
			name += "?"
		}
		names = append(names, name)
	}
	if g.Sole {
		names = append(names, "(sole)")
	}
	return strings.Join(names, " ")
}

func TestGroup(t *testing.T) {
	project := model.AppProjectKind.ID("system", "team")
	settings := model.ConfigMapKind.ID("shop", "settings")
	infra := model.KustomizationKind.ID("system", "infra")
	helmfile := &Survey{Candidate: &Candidate{Controller: None, Form: Helmfile, Name: "prod/helmfile.yaml"}}
	for name, row := range map[string]struct {
		surveys []*Survey
		want    []string
	}{
		"unrelated roots are joined by a guess": {[]*Survey{argo("a", "a"), argo("b", "b")}, []string{"a b? (sole)"}},
		"a project ties two roots":              {[]*Survey{argo("a", "a", applies(project)), argo("b", "b", needs(project))}, []string{"a b (sole)"}},
		"a shared root joins each alternative": {
			[]*Survey{argo("east", "root"), argo("west", "root"), argo("common", "b c")}, []string{"east common?", "west common?"},
		},
		"a root joins the alternative that its path is like": {
			[]*Survey{argo("boot/east", "root"), argo("boot/west", "root"), argo("more/west", "b")}, []string{"boot/east", "boot/west more/west?"},
		},
		"a third cluster under another name": {
			[]*Survey{argo("c/east", "root", nests), argo("c/west", "root", nests), argo("c/build", "other", nests)},
			[]string{"c/build", "c/east", "c/west"},
		},
		"a leftover of the same name splits nothing": {[]*Survey{argo("before", "a"), argo("boot", "a b", nests)}, []string{"before", "boot (sole)"}},
		"a leftover with the same objects stays apart": {
			[]*Survey{argo("before", "c", applies(settings)), argo("boot", "a", nests, applies(settings))}, []string{"before", "boot (sole)"},
		},
		"Flux layers are one cluster": {
			[]*Survey{flux(Manifests, "apps", "apps", needs(infra)), flux(Manifests, "infra", "infra", applies(infra))}, []string{"infra apps?"},
		},
		"two pairs of clusters that share nothing across the pairs": {
			[]*Survey{argo("c/east", "a"), argo("c/west", "a"), argo("c/north", "b"), argo("c/south", "b")},
			[]string{"c/east", "c/north", "c/south", "c/west"},
		},
		"two layers of two environments": {
			[]*Survey{argo("c/dev-core", "a"), argo("c/prod-core", "a"), argo("c/dev-apps", "b"), argo("c/prod-apps", "b")},
			[]string{"c/dev-core c/dev-apps?", "c/prod-core c/prod-apps?"},
		},
		"the directories of two clusters": {
			[]*Survey{argo("clusters/home/apps", "a"), argo("clusters/ovh/apps", "b"), argo("clusters/common", "c")},
			[]string{"clusters/home/apps clusters/common?", "clusters/ovh/apps clusters/common?"},
		},
		"a chart's values never join another chart's values for another cluster": {
			[]*Survey{variantOf("a", "east", "x y"), variantOf("a", "west", "x"), variantOf("b", "east", "y z"), variantOf("b", "west", "z")},
			[]string{"a/east", "a/west b/west?", "b/east"},
		},
		"a hub's directories for two clusters": {
			[]*Survey{argo("clusters/hub", "a"), argo("clusters/edge", "b", func(s *Survey) { s.HasRemote = true })},
			[]string{"clusters/hub clusters/edge? (sole)"},
		},
		"overlays without releases are variants by their objects": {
			[]*Survey{pack("p/a", "a"), part("p/dev", settings), part("p/prod", settings)}, []string{"p/dev p/a?", "p/prod"},
		},
		"packages are one cluster": {[]*Survey{pack("p/a", "a"), pack("p/b", "b"), pack("p/c", "c")}, []string{"p/a p/b? p/c?"}},
		"variants of packages are apart": {
			[]*Survey{pack("p/a/dev", "a"), pack("p/a/prod", "a"), pack("p/b/dev", "b"), pack("p/b/prod", "b")},
			[]string{"p/a/dev p/b/dev?", "p/a/prod p/b/prod?"},
		},
		"what cannot be rendered makes no cluster": {
			[]*Survey{flux(Bootstrap, "dev", "a", with(Recorded)), flux(Bootstrap, "prod", "a", with(Recorded)), helmfile},
			[]string{"dev", "prod prod/helmfile.yaml?"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			Judge(row.surveys)
			var got []string
			for _, g := range Group(row.surveys) {
				got = append(got, describe(g))
			}
			assert.Equal(t, row.want, got)
		})
	}
}

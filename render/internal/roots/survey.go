package roots

import (
	"path"
	"slices"

	"github.com/synclint/synclint/internal/model"
)

// A Key identifies a delivery or an object within one installation.
type Key struct {
	// Cluster is the destination that holds the object, or "" for the roots' own.
	Cluster string
	ID      model.ID
}

// A Read is a path that a delivery asks of this repository at some revision.
type Read struct{ Path, Revision string }

// A Template is the path in the template of an ApplicationSet whose generators could
// not be run, or in that of a chart which needs an installer's values.
type Template struct{ Set, Path string }

// A Survey is a candidate, and what followed from it when it was walked alone.
type Survey struct {
	*Candidate
	// Names lists all its deliveries. Candidates that share one are alternatives.
	Names []Key
	// Declared lists the kinds of the deliveries that it declares itself.
	Declared []model.DeliveryKind
	// Declarations holds, sorted, the content of each delivery that it declares itself.
	Declarations []string
	// Generates is true if an ApplicationSet generates Applications. Nests is
	// true if any other delivery applies a further delivery of its own controller.
	Generates, Nests bool
	// NestedPaths lists the paths from which it reads those further deliveries.
	NestedPaths []string
	// Paths lists all the paths that its deliveries ask for.
	Paths []string
	// Builds holds the directories whose kustomizations it or its deliveries build.
	Builds map[string]bool
	// ManagesItself is true if a controller applies the candidate again.
	ManagesItself bool
	// AsWritten is true if it cannot be built, and its Applications are taken from their files.
	AsWritten bool
	// HasRemote is true if any of its deliveries applies to another cluster than its own.
	HasRemote bool
	// IsSelfContained is true if its deliveries read no file of this repository.
	IsSelfContained bool
	// Dangles is true if its deliveries ask paths of this repository, and none exists.
	Dangles bool
	// LacksPath is true if any path that its deliveries ask for does not exist.
	LacksPath bool
	// OtherRevisions lists what it reads of this repository at other revisions.
	OtherRevisions []Read
	// Templates lists the paths of this repository that its ApplicationSets would
	// deliver, had their generators been run, or its chart, had it the values.
	Templates []Template
	// Plugged lists the paths of this repository that it hands to plugins which are not run.
	Plugged []Template
	// Instruction is a script or a README that applies it, or "".
	Instruction string
	// OwnSource is a GitRepository for this checkout that it applies itself, or "".
	OwnSource string
	// Revision is set if Flux reads the candidate itself at another revision.
	Revision string

	// Objects holds what its deliveries apply, and Supplies also what it
	// applies itself or takes to exist.
	Objects, Supplies map[Key]bool
	// Needs lists the sources, dependencies and projects that the deliveries
	// which it declares refer to, and that it does not apply.
	Needs []model.ID
	// Projects lists the AppProjects that any of its Applications belongs to, and that it does not apply.
	Projects []model.ID
}

// A rank is how much a candidate looks like the way in which a repository is deployed.
type rank uint8

const (
	// single is one Application, or a package of HelmReleases.
	single rank = iota
	// list is several Applications, or Flux Kustomizations.
	list
	// generating has an ApplicationSet that generates Applications.
	generating
	// nesting is an app of apps.
	nesting
	// managing is an app of apps that manages itself, or a bootstrapped Flux.
	managing
)

func (s *Survey) rank() rank {
	if s.Controller == Flux {
		return s.fluxRank()
	}
	switch {
	case s.Nests && s.ManagesItself:
		return managing
	case s.Nests:
		return nesting
	case s.Generates:
		return generating
	case len(s.Declared) > 1, s.Form == Chart, slices.Contains(s.Declared, model.ApplicationSet):
		return list
	}
	return single
}

func (s *Survey) fluxRank() rank {
	switch {
	case s.Has(Recorded):
		return managing
	case s.Form == Bootstrap && s.Nests:
		return managing
	case s.Form == Bootstrap:
		return single // It may be a copy that strayed into the directory that it names.
	case slices.Contains(s.Declared, model.Kustomization):
		return list
	}
	return single
}

// isPackage reports whether a Flux candidate has no Kustomization, only HelmReleases or other objects.
func (s *Survey) isPackage() bool {
	return s.Form != Bootstrap && !slices.Contains(s.Declared, model.Kustomization)
}

// appliesOnlyFlux reports whether a bootstrap points at Flux's own directory, and
// delivers nothing further. What stands beside it is then no other cluster, but
// what people apply to this one by hand.
func (s *Survey) appliesOnlyFlux() bool {
	return s.Form == Bootstrap && !s.Nests && path.Base(s.Path) == "flux-system"
}

func (s *Survey) add(kind EvidenceKind, detail string) {
	s.Candidate = s.With(Evidence{Kind: kind, Detail: detail})
}

// ownerCounts tells how many candidates have a delivery of each name.
type ownerCounts map[Key]int

func countOwners(surveys []*Survey) ownerCounts {
	owners := ownerCounts{}
	for _, s := range surveys {
		for _, name := range s.Names {
			owners[name]++
		}
	}
	return owners
}

// hasRival reports whether another candidate has a delivery of the same name as one of s's.
func (owners ownerCounts) hasRival(s *Survey) bool {
	return slices.ContainsFunc(s.Names, func(name Key) bool { return owners[name] > 1 })
}

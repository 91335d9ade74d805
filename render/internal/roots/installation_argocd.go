package roots

import (
	"cmp"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/tree"
)

// A unit is the candidates of one directory that are applied together.
type unit []*Survey

func (u unit) isGuess() bool {
	return !slices.ContainsFunc(u, func(s *Survey) bool { return !s.IsGuess() })
}

// groupArgoCD sorts Argo CD roots into installations. Only roots that are
// applied decide how many there are, so that a leftover never splits one.
func groupArgoCD(surveys []*Survey) []*Installation {
	originals, copies := splitCopies(surveys)
	groups := groupOriginals(originals)
	for _, g := range groups {
		for _, member := range slices.Clone(g.Members) {
			g.add(member.JoinedByGuess, copies[member.Survey]...)
		}
	}
	return groups
}

// splitCopies sets apart the applied roots that declare exactly what an earlier one
// does. Such a copy is no other installation, unless the two stand side by side as
// clusters do.
func splitCopies(surveys []*Survey) (originals []*Survey, copies map[*Survey][]*Survey) {
	copies = map[*Survey][]*Survey{}
	first := map[string]*Survey{}
	for _, s := range surveys {
		content := strings.Join(s.Declarations, "\n")
		original := first[content]
		switch {
		case s.Form == Chart || content == "" || s.IsGuess():
		case original == nil:
			first[content] = s
		case s.IsBuilt() && original.IsBuilt():
			// Overlays may differ in all but their Applications.
		case !s.isParallelTo(original):
			copies[original] = append(copies[original], s)
			continue
		}
		originals = append(originals, s)
	}
	return originals, copies
}

func groupOriginals(surveys []*Survey) []*Installation {
	var applied, guessed []unit
	for _, u := range byDirectory(surveys) {
		if u.isGuess() {
			guessed = append(guessed, u)
		} else {
			applied = append(applied, u)
		}
	}
	if len(applied) == 0 {
		applied = guessed
		guessed = nil
	}
	groups := groupUnits(applied)
	if len(groups) == 1 {
		groups[0].Sole = true
	}

	leftovers := newAlternatives()
	if len(guessed) > 0 {
		leftovers.trees = findTrees(surveys)
	}
	for _, u := range guessed {
		hosts := leftovers.trees.hostsOf(u, groups)
		// What an applied root has replaced would only conflict with it.
		isReplaced := slices.ContainsFunc(hosts, func(g *Installation) bool { return g.rivals(u...) || g.overlaps(u...) })
		if isReplaced || len(hosts) == 0 {
			leftovers.place(u)
			continue
		}
		for _, g := range mostAlike(u[0], hosts) {
			g.join(u)
		}
	}
	for _, g := range leftovers.groups {
		g.Partial = true
	}
	return append(groups, leftovers.groups...)
}

// groupUnits makes an installation of each alternative. Units that have a
// delivery of the same name, or lie in two clusters' directories, are alternatives. Any other unit is shared: it
// joins each alternative that its path is most like.
func groupUnits(units []unit) []*Installation {
	owners := countOwners(slices.Concat(units...))
	placed := newAlternatives()
	placed.all = slices.Concat(units...)
	placed.trees = findTrees(placed.all)
	var apart, shared []unit
	for _, u := range units {
		isInOtherCluster := func(other unit) bool { return u[0].isInOtherClusterThan(other[0]) }
		switch {
		case slices.ContainsFunc(u, owners.hasRival):
			placed.place(u)
		case namesCluster(u[0].Name) && slices.ContainsFunc(units, isInOtherCluster):
			apart = append(apart, u)
		default:
			shared = append(shared, u)
		}
	}
	for _, u := range apart {
		placed.place(u) // They come last, so that each can find the installation that it is most like.
	}
	groups := placed.groups
	if len(groups) == 0 && len(shared) > 0 {
		slices.SortStableFunc(shared, func(a, b unit) int { return cmp.Compare(b[0].rank(), a[0].rank()) })
		groups = []*Installation{newInstallation(shared[0]...)}
		shared = shared[1:]
	}

	hosts := slices.Clone(groups)
	homes := make([][]*Installation, len(shared))
	for i, u := range shared {
		homes[i] = mostAlike(u[0], hosts)
		if len(homes[i]) > 1 && slices.ContainsFunc(homes[i], u.isAnother) {
			homes[i] = nil
			groups = append(groups, newInstallation(u...))
		}
	}
	for i, u := range shared {
		for _, g := range homes[i] {
			g.join(u)
		}
	}
	return groups
}

// alternatives are installations that rival each other.
type alternatives struct {
	groups []*Installation
	// holders tells how many of them have a delivery of each name.
	holders ownerCounts
	// trees keeps environments apart. It may be nil.
	trees trees
	// all lists the roots among which counterparts are kept apart. It may be nil.
	all []*Survey
}

func newAlternatives() *alternatives { return &alternatives{holders: ownerCounts{}} }

// place adds a unit to the installation that it is most like among those which
// it does not rival, or else to a new one.
func (a *alternatives) place(u unit) {
	own := newInstallation(u...)
	rivalsAll := false
	for name := range own.names {
		rivalsAll = rivalsAll || a.holders[name] == len(a.groups)
		a.holders[name]++
	}
	var fitting []*Installation
	if !rivalsAll {
		fitting = slices.DeleteFunc(a.trees.hostsOf(u, a.groups), func(g *Installation) bool {
			isInOtherCluster := func(m Member) bool {
				return u[0].isInOtherClusterThan(m.Survey) || u[0].isOtherVariantThan(m.Survey, a.all)
			}
			if g.rivals(u...) || slices.ContainsFunc(g.Members, isInOtherCluster) {
				return true
			}
			return !a.trees.holdsBoth(u[0], g.first()) && u[0].isCounterpartOf(g.first(), a.all)
		})
	}
	if len(fitting) == 0 {
		a.groups = append(a.groups, own)
		return
	}
	mostAlike(u[0], fitting)[0].join(u)
}

// join adds a unit to an installation. The join is a guess unless the unit lies
// beneath the first root's directory, or one of the two applies the other's project.
func (g *Installation) join(u unit) {
	root := g.first()
	isTied := slices.ContainsFunc(u, func(s *Survey) bool {
		// A kustomization would list what belongs to it.
		isBeneath := root.Path != "." && root.Form != Kustomization && tree.Within(s.Path, root.Path)
		return isBeneath || s.Path == root.Path || s.needsFrom(root) || root.needsFrom(s)
	})
	g.add(!isTied, u...)
}

func (s *Survey) needsFrom(other *Survey) bool {
	for _, id := range s.Needs {
		if other.Supplies[Key{ID: id}] {
			return true
		}
	}
	return false
}

// byDirectory keeps a directory's kustomization and its plain files together,
// unless they are alternatives.
func byDirectory(surveys []*Survey) []unit {
	var units []unit
	built := map[string]int{} // the unit of each directory's kustomization
	for _, s := range surveys {
		i, found := built[s.Path]
		if found && s.BesideKustomization && !newInstallation(units[i]...).rivals(s) {
			units[i] = append(units[i], s)
			continue
		}
		if s.Form == Kustomization {
			built[s.Path] = len(units)
		}
		units = append(units, unit{s})
	}
	return units
}

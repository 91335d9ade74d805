package render

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/synclint/synclint/render/internal/discover"
)

// An installation is a set of Argo CD roots that are applied together.
type installation struct {
	walks []*walk
	names map[nodeKey]bool
}

// group joins the Argo CD roots that share an installation. Roots that yield
// the same Application are alternatives, and those that clash with no other
// join each alternative that their path is most like.
func (r *run) group(walks []*walk) []*walk {
	var done, argo []*walk
	owners := map[nodeKey]int{}
	for _, w := range walks {
		if w.roots[0].root.Kind != discover.ArgoCD {
			done = append(done, w)
			continue
		}
		argo = append(argo, w)
		for _, key := range w.names() {
			owners[key]++
		}
	}
	var groups, shared []*installation
	for _, unit := range byDirectory(argo) {
		if !slices.ContainsFunc(slices.Collect(maps.Keys(unit.names)), func(key nodeKey) bool { return owners[key] > 1 }) {
			shared = append(shared, unit)
			continue
		}
		if fitting := slices.DeleteFunc(slices.Clone(groups), unit.clashes); len(fitting) > 0 {
			mostAlike(unit, fitting)[0].add(unit.walks...)
		} else {
			groups = append(groups, unit)
		}
	}
	if len(groups) == 0 && len(shared) > 0 {
		groups = []*installation{newInstallation()}
	}
	homes := make([][]*installation, len(shared))
	for i, unit := range shared {
		homes[i] = mostAlike(unit, groups)
	}
	for i, unit := range shared {
		for _, g := range homes[i] {
			g.add(unit.walks...)
		}
	}

	var joint []*walk
	for _, g := range groups {
		w := g.walks[0]
		if len(g.walks) > 1 {
			var roots []*discover.Root
			for _, member := range g.walks {
				roots = append(roots, member.roots[0].root)
			}
			w = r.newWalk(w.name, roots...)
			joint = append(joint, w)
		}
		w.sole, done = len(groups) == 1 && !r.narrowed, append(done, w)
	}
	r.finish(joint)
	slices.SortStableFunc(done, func(a, b *walk) int { return cmp.Compare(a.name, b.name) })
	return done
}

func newInstallation(walks ...*walk) *installation {
	g := &installation{names: map[nodeKey]bool{}}
	g.add(walks...)
	return g
}

func (g *installation) add(walks ...*walk) {
	for _, w := range walks {
		g.walks = append(g.walks, w)
		for _, key := range w.names() {
			g.names[key] = true
		}
	}
}

func (g *installation) clashes(other *installation) bool {
	for key := range g.names {
		if other.names[key] {
			return true
		}
	}
	return false
}

// byDirectory keeps a directory's kustomization and its plain files together,
// unless they are alternatives.
func byDirectory(walks []*walk) []*installation {
	var units []*installation
	built := map[string]*installation{}
	for _, w := range walks {
		root, unit := w.roots[0].root, newInstallation(w)
		if beside := built[root.Path]; beside != nil && root.Unlisted && !unit.clashes(beside) {
			beside.add(w)
			continue
		}
		if units = append(units, unit); root.Built && !root.Chart {
			built[root.Path] = unit
		}
	}
	return units
}

// names lists what a root yields, as far as it tells alternatives apart.
func (w *walk) names() []nodeKey {
	var keys []nodeKey
	for _, n := range w.order[len(w.roots):] {
		key := nodeKey{n.home, n.declared.ID}
		if keys = append(keys, key); w.roots[0].root.Built && n.isSeed() {
			key.id.Namespace = ""
			keys = append(keys, key)
		}
	}
	return unique(keys)
}

// mostAlike returns the groups with a root whose path shares the most words
// with that of a unit.
func mostAlike(unit *installation, groups []*installation) []*installation {
	words := func(name string) []string {
		return strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("/-_.", r) })
	}
	var best []*installation
	most := 0
	for _, g := range groups {
		common := 0
		for _, member := range g.walks {
			theirs := words(member.name)
			common = max(common, len(slices.DeleteFunc(words(unit.walks[0].name), func(word string) bool { return !slices.Contains(theirs, word) })))
		}
		if common > most {
			best, most = nil, common
		}
		if common == most {
			best = append(best, g)
		}
	}
	return best
}

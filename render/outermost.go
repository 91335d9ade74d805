package render

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/synclint/synclint/render/internal/discover"
	"github.com/synclint/synclint/render/internal/roots"
)

// walkOutermost walks each candidate alone, and drops those that another
// delivers. Shallow paths go first, so that most inner candidates need no walk.
func (r *run) walkOutermost(candidates []*roots.Candidate) []*walk {
	byDepth := map[int][]*roots.Candidate{}
	for _, c := range candidates {
		depth := strings.Count(path.Join("/", c.Path, "x"), "/")
		byDepth[depth] = append(byDepth[depth], c)
	}
	var walks []*walk
	delivered := deliverers{byFile: map[string][]*walk{}, dropped: map[*walk]bool{}}
	for _, depth := range slices.Sorted(maps.Keys(byDepth)) {
		var remaining []*roots.Candidate
		for _, c := range byDepth[depth] {
			if rest := delivered.remainder(c, nil); rest != nil {
				remaining = append(remaining, rest)
			}
		}
		for _, w := range r.walkEach(remaining) {
			parts := []*walk{w}
			if alternatives := w.root().Parts(); w.clash && alternatives != nil {
				parts = r.walkEach(alternatives)
			}
			for _, part := range parts {
				delivered.add(part)
			}
			walks = append(walks, parts...)
		}
	}

	// A candidate may also be delivered by one that was walked after it.
	for i, w := range slices.Backward(walks) {
		rest := delivered.remainder(w.root(), w)
		if rest == w.root() {
			continue
		}
		delivered.dropped[w] = true
		if rest != nil {
			walks[i] = r.walkAlone(rest)
			delivered.add(walks[i])
		}
	}
	return slices.DeleteFunc(walks, func(w *walk) bool { return delivered.dropped[w] })
}

func (r *run) walkEach(candidates []*roots.Candidate) []*walk {
	walks := make([]*walk, len(candidates))
	positions := make([]int, len(candidates))
	for i := range positions {
		positions[i] = i
	}
	each(r.walkSlots(), positions, func(i int) { walks[i] = r.walkAlone(candidates[i]) })
	return walks
}

func (r *run) finish(walks []*walk) { each(r.walkSlots(), walks, (*walk).finish) }

// walkSlots bounds the walks in progress. A walk mostly waits for its
// deliveries, so it takes none of their slots.
func (r *run) walkSlots() chan struct{} { return make(chan struct{}, cap(r.slots)) }

// walkAlone returns the finished walk of one candidate. If a controller applies
// the candidate's Applications in another namespace than was guessed for them,
// the guess was wrong: kept, it would make two of each.
func (r *run) walkAlone(c *roots.Candidate) *walk {
	w := r.newWalk(c)
	w.finish()
	namespace := w.revealedNamespace()
	if namespace == "" {
		return w
	}
	moved := *c
	moved.Namespace = namespace
	again := r.newWalk(&moved)
	again.finish()
	return again
}

// revealedNamespace returns the namespace in which a controller applies one of
// the root's Applications, if that is not the one guessed for it.
func (w *walk) revealedNamespace() string {
	if w.root().Controller != roots.ArgoCD {
		return ""
	}
	guessed := discover.NamespaceOf(w.root())
	for _, n := range w.order[len(w.roots):] {
		if !n.isArgo() || n.isByHand() || n.delivery.Namespace == guessed {
			continue
		}
		original := w.nodes[nodeKey{n.home, n.declared.GroupKind.ID(guessed, n.delivery.Name)}]
		if original != nil && original.isByHand() && len(original.yielded) > 1 {
			return n.delivery.Namespace
		}
	}
	return ""
}

// deliverers tells which walks' deliveries read each file or directory.
type deliverers struct {
	byFile map[string][]*walk
	// dropped holds the walks that turned out to be no roots.
	dropped map[*walk]bool
}

func (d deliverers) add(w *walk) {
	for name := range w.delivered() {
		d.byFile[name] = append(d.byFile[name], w)
	}
}

// remainder returns what is left of a candidate that walks other than self do
// not deliver: the candidate itself, some of its plain files, or nil.
func (d deliverers) remainder(c *roots.Candidate, self *walk) *roots.Candidate {
	if c.Controller == roots.None {
		return c
	}
	files := slices.DeleteFunc(slices.Clone(c.Files), func(name string) bool {
		return slices.ContainsFunc(d.byFile[name], func(w *walk) bool { return w != self && !d.dropped[w] })
	})
	switch {
	case len(files) == 0:
		return nil
	case len(files) < len(c.Files) && c.Form == roots.Applications:
		return c.Only(files)
	}
	return c
}

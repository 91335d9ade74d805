package render

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/parallel"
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
	o := outermost{run: r, byFile: map[string][]*walk{}, dropped: map[*walk]bool{}}
	for _, depth := range slices.Sorted(maps.Keys(byDepth)) {
		o.add(byDepth[depth])
	}
	o.dropDelivered()

	// What delivered a candidate may since have been dropped itself.
	skipped := o.skipped
	o.skipped = nil
	for _, c := range skipped {
		o.add([]*roots.Candidate{c})
	}
	return slices.DeleteFunc(o.walks, func(w *walk) bool { return o.dropped[w] })
}

// outermost is the search for the candidates that no other delivers.
type outermost struct {
	*run
	walks []*walk
	// byFile tells which walks' deliveries read each file or directory.
	byFile map[string][]*walk
	// dropped holds the walks that turned out to be no roots.
	dropped map[*walk]bool
	// skipped lists the candidates that others deliver entirely.
	skipped []*roots.Candidate
}

// add walks what the walks so far leave of some candidates.
func (o *outermost) add(candidates []*roots.Candidate) {
	var remaining []*roots.Candidate
	for _, c := range candidates {
		if rest := o.remainder(c, nil); rest != nil {
			remaining = append(remaining, rest)
		} else {
			o.skipped = append(o.skipped, c)
		}
	}
	for _, w := range o.walkEach(remaining) {
		parts := []*walk{w}
		if alternatives := w.root().Parts(); w.clash && alternatives != nil {
			parts = o.walkEach(alternatives)
		} else if split := w.splitOffLeftOut(); split != nil {
			parts = o.walkEach(split)
		}
		for _, part := range parts {
			o.noteDelivered(part)
		}
		o.walks = append(o.walks, parts...)
	}
}

// dropDelivered drops, or trims, the candidates that one walked after them delivers.
func (o *outermost) dropDelivered() {
	for i, w := range slices.Backward(o.walks) {
		rest := o.remainder(w.root(), w)
		if rest == w.root() {
			continue
		}
		o.dropped[w] = true
		if rest == nil {
			o.skipped = append(o.skipped, w.root())
			continue
		}
		o.walks[i] = o.walkAlone(rest)
		o.noteDelivered(o.walks[i])
	}
}

func (r *run) walkEach(candidates []*roots.Candidate) []*walk {
	walks := make([]*walk, len(candidates))
	parallel.For(len(walks), r.maxWalks(), func(i int) { walks[i] = r.walkAlone(candidates[i]) })
	return walks
}

func (r *run) finish(walks []*walk) {
	parallel.For(len(walks), r.maxWalks(), func(i int) { walks[i].finish() })
}

// maxWalks bounds the walks in progress. A walk mostly waits for its
// deliveries, so it takes none of their slots.
func (r *run) maxWalks() int { return cap(r.slots) }

// walkAlone returns the finished walk of one candidate. If a controller applies
// the candidate's Applications in another namespace than was guessed for them,
// the guess was wrong: kept, it would make two of each. It was also wrong if the
// candidate installs Argo CD in another.
func (r *run) walkAlone(c *roots.Candidate) *walk {
	w := r.newWalk(c)
	w.finish()
	namespace := cmp.Or(w.revealedNamespace(), w.instanceNamespace())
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
		if original != nil && original.isByHand() && n.descendsFrom(original) {
			return n.delivery.Namespace
		}
	}
	return ""
}

// instanceNamespace returns the namespace of the one ArgoCD resource that a root
// applies, if that is not the one guessed for the root's Applications.
func (w *walk) instanceNamespace() string {
	isOther := func(o *model.Object) bool { return o.GroupKind != model.ArgoCDKind }
	instances := slices.DeleteFunc(slices.Clone(w.roots[0].output.Objects), isOther)
	if w.root().Controller != roots.ArgoCD || len(instances) != 1 || instances[0].Namespace == discover.NamespaceOf(w.root()) {
		return ""
	}
	return instances[0].Namespace
}

func (o *outermost) noteDelivered(w *walk) {
	for name := range w.delivered() {
		o.byFile[name] = append(o.byFile[name], w)
	}
}

// remainder returns what is left of a candidate that walks other than self do
// not deliver: the candidate itself, some of its plain files, or nil.
func (o *outermost) remainder(c *roots.Candidate, self *walk) *roots.Candidate {
	if c.Controller == roots.None {
		return c
	}
	files := slices.DeleteFunc(slices.Clone(c.Files), func(name string) bool {
		return slices.ContainsFunc(o.byFile[name], func(w *walk) bool { return w != self && !o.dropped[w] })
	})
	switch {
	case len(files) == 0:
		return nil
	case len(files) < len(c.Files) && c.Form == roots.Applications:
		return c.Only(files)
	}
	return c
}

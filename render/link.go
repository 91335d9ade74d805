package render

import (
	"bytes"
	"slices"

	"github.com/synclint/synclint/internal/model"
)

// A linker rebuilds a walk's tree of deliveries from the output so far.
type linker struct {
	*walk
	// old holds the nodes of the last round, whose output is kept.
	old map[nodeKey]*node
	// applied holds the specs that controllers applied in that round.
	applied map[nodeKey]*model.Object
	// next is the first node in order whose children have not been adopted.
	next int
}

// link finds the deliveries that the roots reach.
func (w *walk) link() {
	l := linker{walk: w, old: w.nodes, applied: w.appliedSpecs(), next: len(w.roots)}
	w.nodes = make(map[nodeKey]*node, len(l.old))
	w.order = slices.Clone(w.roots)
	w.clash = false

	// A delivery in a root is the root's child only if no other applies it.
	for _, root := range w.roots {
		for key, spec := range root.children {
			if l.applied[key] == nil || w.nodes[key] != nil {
				l.adopt(root, key, spec)
			}
		}
	}
	l.descend()

	// Those that are left apply themselves, or each other.
	for _, root := range w.roots {
		for key, spec := range root.children {
			if w.nodes[key] == nil {
				l.adopt(root, key, spec)
				l.descend()
			}
		}
	}
}

func (w *walk) appliedSpecs() map[nodeKey]*model.Object {
	specs := map[nodeKey]*model.Object{}
	for _, n := range w.order {
		for key, spec := range n.children {
			// What values imply of Flux's own Kustomization is no better than the root's guess.
			isGuess := spec.Implied && n.delivery.Kind == model.HelmRelease && key.id.GroupKind == model.KustomizationKind
			if n.root == nil && specs[key] == nil && !isGuess {
				specs[key] = spec
			}
		}
	}
	return specs
}

// descend adopts all that the nodes so far lead to, breadth first.
func (l *linker) descend() {
	for ; l.next < len(l.order); l.next++ {
		parent := l.order[l.next]
		for key, spec := range parent.children {
			l.adopt(parent, key, spec)
		}
	}
}

// adopt makes a delivery a child of parent, unless it has a parent already.
func (l *linker) adopt(parent *node, key nodeKey, spec *model.Object) {
	if n := l.nodes[key]; n != nil {
		l.clash = l.clash || n.clashes(parent, spec)
		return
	}
	if parent.depth >= maxNesting || len(l.nodes) >= maxDeliveries {
		parent.overflow = true
		return
	}
	n := l.old[key]
	if n == nil {
		n = &node{home: key.home, destination: key.home}
	}
	n.parent = parent
	n.depth = parent.depth + 1
	if parent.root != nil {
		spec = l.supersede(n, key, spec)
	}
	n.declare(spec)
	l.nodes[key] = n
	l.order = append(l.order, n)
}

// supersede returns the spec that is in force for a root's delivery. What a
// controller applies replaces what was applied by hand, and stays in force if
// that controller then fails.
func (l *linker) supersede(n *node, key nodeKey, byHand *model.Object) *model.Object {
	wasReplaced := n.declared != nil && n.declared != n.byHand
	n.byHand = byHand
	switch {
	case l.applied[key] != nil:
		return l.applied[key]
	case wasReplaced:
		return n.declared
	}
	return byHand
}

// clashes reports whether a second declaration of a delivery is a rival to the
// first. That of a controller which takes over from a root is none.
func (n *node) clashes(by *node, spec *model.Object) bool {
	if n.isByHand() {
		return by.root != nil && n.byHand != spec
	}
	return !bytes.Equal(n.declared.JSON, spec.JSON)
}

package render

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/discover"
	"github.com/synclint/synclint/render/internal/worker"
)

// The limits on a walk. A delivery is rendered again whenever something that it
// asked about changes, and two can be made to feed each other for ever.
const (
	maxDeliveries = 50_000
	maxNesting    = 32
	maxRenders    = 12
)

// A walk follows the deliveries of one installation until nothing changes.
// Variables, values and settings come from other deliveries' output, so it goes
// in rounds: each renders what is new or stale against the outcome of the last,
// which makes the result independent of timing.
type walk struct {
	*run
	name  string
	roots []*node
	// sole is true of the only Argo CD installation in the repository.
	sole bool

	nodes map[nodeKey]*node
	// order lists the roots and what they reach, parents first.
	order []*node
	// clusters is by destination; the roots' own is "".
	clusters map[string]*clusterIndex
	// clash is true if two deliveries declare a third differently.
	clash bool
	// mirrors tells which claimed URLs are taken for this repository's.
	mirrors map[string]bool
}

type nodeKey struct {
	home string
	id   model.ID
}

func (r *run) newWalk(name string, roots ...*discover.Root) *walk {
	w := &walk{run: r, name: name}
	for _, root := range roots {
		w.roots = append(w.roots, &node{root: root, dirty: true, delivery: model.Delivery{Kind: model.Root, Name: root.Name, Path: root.Path, Reason: root.Reason}})
	}
	return w
}

func (w *walk) finish() {
	for w.ctx.Err() == nil {
		w.link()
		w.indexClusters()
		if w.route() {
			continue // Deliveries moved to other clusters, and their children with them.
		}
		pending := w.pending()
		if len(pending) == 0 {
			return
		}
		each(w.slots, pending, w.render)
	}
}

// link finds the deliveries that the roots reach through the output so far.
func (w *walk) link() {
	old, applied := w.nodes, w.appliedSpecs()
	w.nodes, w.order, w.clash = make(map[nodeKey]*node, len(old)), slices.Clone(w.roots), false
	adopt := func(parent *node, key nodeKey, spec *model.Object) {
		if n := w.nodes[key]; n != nil {
			w.clash = w.clash || !n.isSeed() && !bytes.Equal(n.declared.JSON, spec.JSON) || n.isSeed() && parent.root != nil && n.seed != spec
			return
		}
		if parent.depth >= maxNesting || len(w.nodes) >= maxDeliveries {
			parent.overflow = true
			return
		}
		n := old[key]
		if n == nil {
			n = &node{home: key.home, destination: key.home}
		}
		n.parent, n.depth = parent, parent.depth+1
		if parent.root != nil {
			// What a controller applies replaces what was applied by hand, and
			// stays if that controller then fails.
			if n.seed = spec; applied[key] != nil {
				spec = applied[key]
			} else if n.declared != nil && n.declared != n.seed {
				spec = n.declared
			}
		}
		n.declare(spec)
		w.nodes[key], w.order = n, append(w.order, n)
	}

	// A root's delivery that another applies is that one's child, unless they
	// form a circle.
	next := len(w.order)
	for _, firstPass := range []bool{true, false} {
		for _, root := range w.roots {
			for key, spec := range root.children {
				if (applied[key] == nil) == firstPass && w.nodes[key] == nil || firstPass && w.nodes[key] != nil {
					adopt(root, key, spec)
				}
				for ; !firstPass && next < len(w.order); next++ {
					w.adoptChildren(w.order[next], adopt)
				}
			}
		}
		for ; next < len(w.order); next++ {
			w.adoptChildren(w.order[next], adopt)
		}
	}
}

func (w *walk) adoptChildren(parent *node, adopt func(*node, nodeKey, *model.Object)) {
	for key, spec := range parent.children {
		adopt(parent, key, spec)
	}
}

// appliedSpecs returns the specs that controllers applied in the last round.
func (w *walk) appliedSpecs() map[nodeKey]*model.Object {
	specs := map[nodeKey]*model.Object{}
	for _, n := range w.order {
		for key, spec := range n.children {
			if n.root == nil && specs[key] == nil && (!spec.Implied || n.delivery.Kind != model.HelmRelease || key.id.Group != model.KustomizationKind.Group) {
				specs[key] = spec
			}
		}
	}
	return specs
}

// pending returns what to render next. A delivery waits for its parent, which
// may change it, and releases wait for all that may bring their values.
func (w *walk) pending() []*node {
	var first, releases []*node
	waiting := map[*node]bool{}
	for _, n := range w.order {
		if waiting[n] = waiting[n.parent]; waiting[n] || !n.dirty && !n.stale(w) {
			continue
		}
		if n.renders >= maxRenders {
			n.unsettled = true
			continue
		}
		if waiting[n] = true; n.delivery.Kind == model.HelmRelease {
			releases = append(releases, n)
		} else {
			first = append(first, n)
		}
	}
	if len(first) > 0 {
		return first
	}
	return releases
}

// limits returns the gaps that the walk's own limits leave in a delivery.
func (n *node) limits() []model.Gap {
	var gaps []model.Gap
	add := func(reason string) {
		gaps = append(gaps, model.Gap{At: n.at, Reason: reason, Remedy: worker.BeyondLimits})
	}
	if n.overflow {
		add(fmt.Sprintf("what it yields exceeds the limit of %d deliveries, nested %d deep", maxDeliveries, maxNesting))
	}
	if n.unsettled {
		add(fmt.Sprintf("its output still changes after the limit of %d renders", maxRenders))
	}
	return gaps
}

// delivered returns the files and directories that controllers read.
func (w *walk) delivered() map[string]bool {
	names := map[string]bool{}
	for _, n := range w.order[len(w.roots):] {
		for _, name := range n.output.Inputs {
			names[name] = true
		}
	}
	return names
}

// reads reports whether anything in the walk is read from beneath a directory.
func (w *walk) reads(dir string) bool {
	return slices.ContainsFunc(w.order, func(n *node) bool {
		return slices.ContainsFunc(n.output.Inputs, func(name string) bool { return tree.Within(name, dir) || tree.Within(dir, name) })
	})
}

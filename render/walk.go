package render

import (
	"fmt"
	"slices"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/roots"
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
	// partial is true if the roots are a package for a cluster that the repository does not describe.
	partial bool

	nodes map[nodeKey]*node
	// order lists the roots and what they reach, parents first.
	order []*node
	// clusters is by destination; the roots' own is "".
	clusters map[string]*clusterIndex
	// clash is true if two deliveries declare a third differently.
	clash bool
	// likeness tells which of the claimed sources are this checkout.
	likeness map[string]job.Likeness
	// localNames holds the destinations that are other names for the roots' own cluster.
	localNames map[string]bool
	// localSecrets are the cluster Secrets that showed some of those. They count from
	// then on, as the Applications that apply them are generated anew under other names.
	localSecrets []*model.Object
}

type nodeKey struct {
	home string
	id   model.ID
}

func (r *run) newWalk(c *roots.Candidate) *walk {
	return &walk{run: r, name: c.Name, roots: []*node{newRootNode(c)}, localNames: map[string]bool{}}
}

// root returns the root that the walk is named after.
func (w *walk) root() *roots.Candidate { return w.roots[0].root }

// isCompared reports whether the walk is of either revision of a change.
func (w *walk) isCompared() bool { return w.repo.HasBase || w.repo.Base }

// finish renders until nothing changes. An interrupt stops the rendering, but
// leaves the walk linked and indexed, as its callers read it in either case.
func (w *walk) finish() {
	for {
		w.link()
		w.indexClusters()
		if w.route() {
			continue // Deliveries moved to other clusters, and their children with them.
		}
		pending := w.pending()
		if len(pending) == 0 || w.ctx.Err() != nil {
			return
		}
		each(w.slots, pending, w.render)
	}
}

// pending returns what to render next. A delivery waits for its parent, which
// may change it. Applications wait for Argo CD's own, as every chart depends on
// its version, and releases wait for all that may bring their values.
func (w *walk) pending() []*node {
	var installers, first, releases []*node
	waiting := map[*node]bool{}
	for _, n := range w.order {
		waiting[n] = waiting[n.parent]
		if waiting[n] || n.isUpToDate(w) {
			continue
		}
		if n.renders >= maxRenders {
			n.unsettled = true
			continue
		}
		waiting[n] = true
		switch {
		case n.mayInstallArgoCD():
			installers = append(installers, n)
		case n.delivery.Kind == model.HelmRelease:
			releases = append(releases, n)
		default:
			first = append(first, n)
		}
	}
	switch {
	case len(installers) > 0:
		return installers
	case len(first) > 0:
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
	for _, n := range w.order {
		if n.root != nil {
			continue
		}
		for _, name := range n.output.Inputs {
			names[w.inTree(name)] = true
		}
	}
	return names
}

// reads reports whether anything in the walk is read from beneath a directory.
func (w *walk) reads(dir string) bool {
	return slices.ContainsFunc(w.order, func(n *node) bool {
		return slices.ContainsFunc(n.output.Inputs, func(input string) bool {
			name := w.inTree(input)
			return tree.Within(name, dir) || tree.Within(dir, name)
		})
	})
}

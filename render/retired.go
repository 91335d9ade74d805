package render

import (
	"slices"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/roots"
)

// doubtRetired doubts that a delivery's missing path matters, if the delivery may
// have been deleted by hand while its file stayed.
func (w *walk) doubtRetired(n *node) {
	d := &n.delivery
	if failsWith(d, model.NoPath) && w.mayBeRetired(n) {
		doubt := model.Unless("the %s is unused", d.Kind)
		doubt.Likely = w.isStaleAmongMany(n)
		doubtFailures(d, model.NoPath, doubt)
	}
}

// doubtMostlyGone doubts the missing paths of a delivery's children, or of a whole
// installation, if those are several and most of them. It is then left over, or was never finished.
// A change that removes the paths is still an error, so a run with a base doubts nothing.
func (w *walk) doubtMostlyGone() {
	if w.isCompared() {
		return
	}
	all := slices.DeleteFunc(slices.Clone(w.order[len(w.roots):]), func(n *node) bool { return n.top().root.Has(roots.Configured, roots.Named) })
	children := map[*node][]*node{}
	for _, n := range all {
		children[n.parent] = append(children[n.parent], n)
	}
	unused := map[*node]string{} // what is probably unused, for each delivery whose path is gone
	for _, n := range goneIfMost(all) {
		unused[n] = "its cluster"
	}
	for parent, nodes := range children {
		for _, n := range goneIfMost(nodes) {
			unused[n] = parent.delivery.String()
		}
	}
	for n, what := range unused {
		doubt := model.UnlessLikely("%s is unused", what)
		doubt.Ground = "most of the paths that its deliveries name do not exist"
		doubtFailures(&n.delivery, model.NoPath, doubt)
	}
}

// goneIfMost returns the deliveries whose path does not exist, if they are several and most of all.
func goneIfMost(nodes []*node) []*node {
	const several = 4
	gone := slices.DeleteFunc(slices.Clone(nodes), func(n *node) bool { return !failsWith(&n.delivery, model.NoPath) || n.isGenerated() })
	if len(gone) < several || 2*len(gone) <= len(nodes) {
		return nil
	}
	return gone
}

// mayBeRetired reports whether nothing shows that a delivery in a root is still
// applied, as with one of several alternatives.
func (w *walk) mayBeRetired(n *node) bool {
	if !n.isByHand() {
		return false
	}
	root := n.parent.root
	if root.IsGuess() || root.Has(roots.Configured, roots.Named, roots.SelfManaged) {
		return false // Its standing already tells.
	}
	isAlternative := root.Controller == roots.ArgoCD && (!w.sole || root.BesideKustomization)
	return isAlternative || w.isStaleAmongMany(n)
}

// isStaleAmongMany reports whether a delivery is one of many in plain files, which
// people apply one by one, and its path is gone rather than misspelt. A change
// that removes the path is still an error, so a run with a base finds none stale.
func (w *walk) isStaleAmongMany(n *node) bool {
	const many = 8
	root := n.parent.root
	isPlain := root.Form == roots.Manifests || root.Form == roots.Applications
	if !isPlain || len(root.Files) < many || w.isCompared() {
		return false
	}
	isMisspelt := func(claim job.Claim) bool { return !claim.Exists && isSlip(w.env.Tree, claim.Path) }
	return !slices.ContainsFunc(n.output.Claims, isMisspelt)
}

package argocd

import (
	"slices"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// DropUnwatched empties the Applications that no controller watches, and removes
// the deliveries that they would have applied. It changes the rendering, and
// reports whether it did: the clusters then have to be indexed again.
func DropUnwatched(clusters []*cluster.Cluster) bool {
	idle := map[*model.Delivery]bool{}
	for _, c := range clusters {
		for _, d := range c.Deliveries {
			hasOutput := len(d.Objects)+len(d.Gaps)+len(d.Failures) > 0
			if d.App != nil && hasOutput && isUnwatched(c.Home(d), d) {
				idle[d] = true
			}
		}
	}
	if len(idle) == 0 {
		return false
	}
	for d := range idle {
		d.Objects = nil
		d.Charts = nil
		d.Gaps = nil
		d.Caveats = nil
		d.Failures = nil
	}
	for _, c := range clusters {
		c.Deliveries = slices.DeleteFunc(c.Deliveries, func(d *model.Delivery) bool {
			for up := d.Parent; up != nil; up = up.Parent {
				if idle[up] {
					return true
				}
			}
			return false
		})
	}
	return true
}

// isUnwatched reports whether the repository shows that no controller will sync an Application.
func isUnwatched(home *cluster.Cluster, app *model.Delivery) bool {
	if isUsualHome(app.Namespace) || model.IsUnknown(app.Namespace) {
		return false
	}
	if _, verdict := watchersOf(home).watcher(Applications, app.Namespace); verdict == model.Holds {
		return false
	}
	if isMovedCopy(app) {
		return true
	}
	watch := Watched(home, app.Spec, Applications)
	return watch.Verdict == model.Fails && !watch.Doubtful
}

// isMovedCopy reports whether an Application is its parent's own manifest, which
// the parent's kustomization moved into the workload's namespace.
func isMovedCopy(app *model.Delivery) bool {
	parent := app.Parent
	return parent.App != nil && parent.Name == app.Name && parent.Namespace != app.Namespace && parent.App.Destination == app.App.Destination
}

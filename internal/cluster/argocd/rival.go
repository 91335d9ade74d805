package argocd

import (
	"reflect"
	"slices"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// rivalOf returns a manifest that defines a project differently, if nothing
// delivers either of the two. The cluster then has whichever was applied last.
// A manifest that stands beside another installation's root is that one's.
func rivalOf(c *cluster.Cluster, project *model.Object) *model.Object {
	if project.Delivery != nil {
		return nil
	}
	spec, _ := model.SpecOf[projectSpec](project)
	for _, other := range c.Rendering.Beside.Defining(model.AppProjectKind, project.Name) {
		theirs, _ := model.SpecOf[projectSpec](other)
		inSameNamespace := other.Namespace == "" || other.Namespace == project.Namespace
		if inSameNamespace && !reflect.DeepEqual(spec, theirs) && !existsInAnyCluster(c, other) {
			return other
		}
	}
	return nil
}

func existsInAnyCluster(c *cluster.Cluster, manifest *model.Object) bool {
	isIt := func(o *model.Object) bool {
		return o.Name == manifest.Name && o.At().Locate().Position == manifest.At().Locate().Position
	}
	return slices.ContainsFunc(c.Rendering.Clusters, func(other *model.Cluster) bool {
		return slices.ContainsFunc(other.Existing, isIt)
	})
}

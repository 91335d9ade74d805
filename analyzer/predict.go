package analyzer

import (
	"slices"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/admission"
	"github.com/synclint/synclint/internal/cluster/argocd"
	"github.com/synclint/synclint/internal/cluster/awx"
	"github.com/synclint/synclint/internal/cluster/olm"
	"github.com/synclint/synclint/internal/cluster/pods"
	"github.com/synclint/synclint/internal/cluster/reach"
	"github.com/synclint/synclint/internal/model"
)

// Predict works out the clusters that a rendering leaves behind.
func Predict(r *model.Rendering, policy model.Policy) []*cluster.Cluster {
	clusters := cluster.Index(r, policy)
	// An Application that no controller watches delivers nothing.
	dropped := argocd.DropUnwatched(clusters)
	if dropped {
		clusters = cluster.Index(r, policy)
	}
	for _, c := range clusters {
		c.Pods = slices.Concat(pods.All(c), olm.Pods(c), awx.Pods(c))
		reach.DoubtNamespaces(c)
		admission.Apply(c)
	}
	return clusters
}

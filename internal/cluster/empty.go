package cluster

import "github.com/synclint/synclint/internal/model"

// Empty returns the prediction for a cluster to which a revision delivers
// nothing. peers are the revision's clusters, and are left unchanged.
func Empty(shell *model.Cluster, r *model.Rendering, policy model.Policy, peers []*Cluster) *Cluster {
	c := &Cluster{Cluster: shell, Rendering: r, Policy: policy, peers: map[*model.Cluster]*Cluster{}}
	c.peers[shell] = c
	for _, peer := range peers {
		c.peers[peer.Cluster] = peer
	}
	c.indexObjects()
	c.indexNamespaces()
	return c
}

package change

import (
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// Vanished returns an empty cluster of the head for each cluster of the base that
// has no successor, so that what it loses can be judged like any other change.
// before maps the head's clusters to their predecessors, and gains the new pairs.
func Vanished(head *model.Rendering, policy model.Policy, heads, bases []*cluster.Cluster, before map[*cluster.Cluster]*cluster.Cluster) []*cluster.Cluster {
	paired := map[*cluster.Cluster]bool{}
	newRoots := map[string]string{}
	for after, former := range before {
		paired[former] = true
		if !after.Remote && !former.Remote {
			newRoots[rootOf(former.Cluster)] = rootOf(after.Cluster)
		}
	}
	var empty []*cluster.Cluster
	for _, former := range bases {
		if paired[former] {
			continue
		}
		key := former.Key
		if root, ok := newRoots[rootOf(former.Cluster)]; ok {
			key = root + strings.TrimPrefix(key, rootOf(former.Cluster))
		}
		// A destination of a root that has a new name is still the same cluster.
		i := slices.IndexFunc(heads, func(c *cluster.Cluster) bool { return c.Key == key && before[c] == nil })
		if i >= 0 {
			before[heads[i]] = former
			continue
		}
		shell := &model.Cluster{
			Name: former.Name, Key: key, Bare: former.Bare, Remote: former.Remote, Symbolic: former.Symbolic,
			Kubernetes: former.Kubernetes, Flux: former.Flux,
		}
		after := cluster.Empty(shell, head, policy, heads)
		before[after] = former
		empty = append(empty, after)
	}
	return empty
}

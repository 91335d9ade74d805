package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/change"
)

// A Change is one object that the change creates, updates, deletes or leaves behind.
type Change struct {
	Action   string   `json:"action"`
	Object   Object   `json:"object"`
	Clusters []string `json:"clusters"`
	Via      string   `json:"via"`
}

// A NamespaceChange is what the change does to one namespace.
type NamespaceChange struct {
	Name     string
	Clusters []string
	// Created and Removed say that the repository starts or ceases to provide
	// the namespace; Deleted, that a controller will then delete it.
	Created, Removed, Deleted bool
	// Gained and Lost are labels, as "key=value".
	Gained, Lost []string
}

// withVanished returns clusters, and an empty one for each cluster that only the
// base has. It adds those to before.
func (s *session) withVanished(clusters []*cluster.Cluster, before predecessors) []*cluster.Cluster {
	// A run on one cluster renders only a part of each revision.
	if s.opts.Cluster != "" {
		return clusters
	}
	policy := s.head.config.Policy
	policy.Severities = s.head.config.Rules
	vanished := change.Vanished(&s.head.rendered.Rendering, policy, s.head.clusters, s.base.clusters, before)
	return slices.Concat(clusters, vanished)
}

// describeChange adds to a report what the change does to the clusters. before
// holds each cluster's predecessor.
func (s *session) describeChange(report *Report, clusters []*cluster.Cluster, before map[*cluster.Cluster]*cluster.Cluster) {
	report.Namespaces = s.namespaceChanges(clusters, before)
}

func (s *session) namespaceChanges(clusters []*cluster.Cluster, before map[*cluster.Cluster]*cluster.Cluster) []NamespaceChange {
	var changes []NamespaceChange
	index := map[string]int{}
	show := func(texts []string) (shown []string) {
		for _, text := range texts {
			shown = append(shown, s.head.rendered.Show(text))
		}
		return shown
	}
	for _, c := range clusters {
		for _, ch := range change.Namespaces(before[c], c) {
			key := fmt.Sprint(ch)
			if _, seen := index[key]; !seen {
				index[key] = len(changes)
				changes = append(changes, NamespaceChange{
					Name: s.head.rendered.Show(ch.Name), Created: ch.Created, Removed: ch.Removed, Deleted: ch.Deleted, Gained: show(ch.Gained), Lost: show(ch.Lost),
				})
			}
			changes[index[key]].Clusters = append(changes[index[key]].Clusters, c.Name)
		}
	}
	slices.SortStableFunc(changes, func(a, b NamespaceChange) int { return strings.Compare(a.Name, b.Name) })
	return changes
}

// An UnknownChange is a delivery that the change touches, and whose objects
// cannot be compared because one revision of it was not wholly rendered.
type UnknownChange struct {
	// Object is the delivery.
	Object   Object   `json:"object"`
	Reason   string   `json:"reason"`
	Remedy   string   `json:"remedy"`
	Clusters []string `json:"clusters"`
	// Objects are those that only the other revision is known to have.
	Objects []Object `json:"objects"`
}

package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/change"
)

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

func (s *session) namespaceChanges(clusters []*cluster.Cluster, before predecessors) []NamespaceChange {
	showAll := func(texts []string) []string {
		var shown []string
		for _, text := range texts {
			shown = append(shown, s.showEither(text))
		}
		return shown
	}
	var changes []NamespaceChange
	index := map[string]int{}
	for _, c := range clusters {
		for _, n := range change.Namespaces(before[c], c) {
			key := fmt.Sprint(n)
			if _, seen := index[key]; !seen {
				index[key] = len(changes)
				changes = append(changes, NamespaceChange{
					Name: s.showEither(n.Name), Created: n.Created, Removed: n.Removed, Deleted: n.Deleted,
					Gained: showAll(n.Gained), Lost: showAll(n.Lost),
				})
			}
			changes[index[key]].Clusters = append(changes[index[key]].Clusters, c.Name)
		}
	}
	slices.SortStableFunc(changes, func(a, b NamespaceChange) int { return strings.Compare(a.Name, b.Name) })
	return changes
}

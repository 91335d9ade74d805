package lint

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/partition"
)

// An unverifiedKey identifies an entry across clusters and revisions.
type unverifiedKey struct {
	subject model.ID
	reason  string
}

// isNewUnverified returns a test for the head's entries that the base lacks in
// the same cluster.
func isNewUnverified(base []analyzer.Unverified, before predecessors) func(analyzer.Unverified) bool {
	type key = clusterKey[unverifiedKey]
	had := map[key]bool{}
	for _, u := range base {
		had[key{unverifiedKey{u.Subject, u.Reason}, u.Cluster}] = true
		had[key{unverifiedKey{u.Subject, u.Reason}, ""}] = true
	}
	formerName := formerNames(before)
	return func(u analyzer.Unverified) bool {
		return !had[key{unverifiedKey{u.Subject, u.Reason}, formerName[u.Cluster]}]
	}
}

// mergeUnverified makes one entry of those that several clusters share, and puts
// the new ones first. isNew is nil without a base.
func (s *session) mergeUnverified(entries []analyzer.Unverified, isNew func(analyzer.Unverified) bool) []Unverified {
	file, oneFile := s.scopeFile()
	var merged []Unverified
	for _, group := range partition.By(entries, func(u analyzer.Unverified) unverifiedKey { return unverifiedKey{u.Subject, u.Reason} }) {
		u := s.unverified(group)
		u.New = isNew != nil && slices.ContainsFunc(group, isNew)
		inScope := !oneFile || u.File == file || slices.Contains(s.declarersOf(group[0]), file)
		if inScope && !s.head.ignores(u.File) {
			merged = append(merged, u)
		}
	}
	slices.SortStableFunc(merged, func(a, b Unverified) int {
		return cmp.Or(newFirst(a, b), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Reason, b.Reason))
	})
	return foldChecks(merged)
}

func newFirst(a, b Unverified) int {
	switch {
	case a.New == b.New:
		return 0
	case a.New:
		return -1
	}
	return 1
}

// declarersOf lists the files that declare the deliveries through which the
// subject of an entry arrives.
func (s *session) declarersOf(u analyzer.Unverified) []string {
	i := slices.IndexFunc(s.head.clusters, func(c *cluster.Cluster) bool { return c.Name == u.Cluster })
	if i < 0 {
		return nil
	}
	c := s.head.clusters[i]
	if o := c.Object(u.Subject); o != nil && c.Delivery(u.Subject) == nil {
		return append(declaringFiles(o.Delivery), o.At().Locate().File)
	}
	return declaringFiles(c.Delivery(u.Subject))
}

// unverified returns the report's entry for one that several clusters share.
func (s *session) unverified(group []analyzer.Unverified) Unverified {
	first := group[0]
	show := s.head.rendered.Show
	pos := siteOf(first.At).Position
	u := Unverified{
		Object: s.object(first.Subject), File: pos.File, Line: pos.Line,
		Reason: show(first.Reason), Remedy: show(first.Remedy),
		Outside: first.Kind == model.Outside, cause: first.Cause,
	}
	for _, member := range group {
		u.Clusters = append(u.Clusters, member.Cluster)
	}
	u.Clusters = sortedSet(u.Clusters)
	return u
}

func sortedSet(items []string) []string {
	slices.Sort(items)
	return slices.Compact(items)
}

// foldChecks makes one entry of many checks that one line leaves undecided for
// one reason, as does a policy that cannot be evaluated for any pod.
func foldChecks(entries []Unverified) []Unverified {
	const most = 3
	type key struct {
		file, cause string
		line        int
		isNew       bool
	}
	keyOf := func(u Unverified) key {
		if u.cause != "" && u.File != "" {
			return key{u.File, u.cause, u.Line, u.New}
		}
		return key{u.File, u.Object.Name + u.Reason, u.Line, u.New}
	}
	folded := []Unverified{}
	for _, group := range partition.By(entries, keyOf) {
		if len(group) <= most {
			folded = append(folded, group...)
			continue
		}
		first := group[0]
		first.Reason += fmt.Sprintf("; likewise %d more checks", len(group)-1)
		for _, other := range group[1:] {
			first.Clusters = append(first.Clusters, other.Clusters...)
		}
		first.Clusters = sortedSet(first.Clusters)
		folded = append(folded, first)
	}
	return folded
}

// unreached lists the deliveries in plain files that no root reaches.
func (s *session) unreached() []Unreached {
	list := []Unreached{}
	for _, o := range s.head.rendered.Unreached {
		at := o.At().Locate()
		if !s.head.ignores(at.File) {
			list = append(list, Unreached{Object: s.object(o.ID), File: at.File, Line: at.Line})
		}
	}
	return list
}

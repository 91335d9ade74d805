package lint

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/model"
)

// mergeUnverified makes one entry of those that several clusters share.
func (s *session) mergeUnverified(entries []analyzer.Unverified) []Unverified {
	type key struct {
		subject model.ID
		reason  string
	}
	merged := []Unverified{}
	for _, group := range groupBy(entries, func(u analyzer.Unverified) key { return key{u.Subject, u.Reason} }) {
		first, show := group[0], s.head.rendered.Show
		pos := siteOf(first.At).Position
		u := Unverified{Object: s.object(first.Subject), File: pos.File, Line: pos.Line, Reason: show(first.Reason), Remedy: show(first.Remedy)}
		u.Outside = first.Kind == model.Outside
		u.cause = first.Cause
		for _, member := range group {
			u.Clusters = append(u.Clusters, member.Cluster)
		}
		u.Clusters = slices.Compact(u.Clusters)
		if !s.head.ignores(u.File) {
			merged = append(merged, u)
		}
	}
	slices.SortStableFunc(merged, func(a, b Unverified) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Reason, b.Reason))
	})
	return foldChecks(merged)
}

// foldChecks makes one entry of many checks that one line leaves undecided for
// one reason, as does a policy that cannot be evaluated for any pod.
func foldChecks(entries []Unverified) []Unverified {
	const most = 3
	type key struct {
		file, cause string
		line        int
	}
	folded := []Unverified{}
	for _, group := range groupBy(entries, func(u Unverified) key {
		if u.cause != "" && u.File != "" {
			return key{u.File, u.cause, u.Line}
		}
		return key{u.File, u.Object.Name + u.Reason, u.Line}
	}) {
		if first := &group[0]; len(group) > most {
			first.Reason += fmt.Sprintf("; likewise %d more checks", len(group)-1)
			for _, other := range group[1:] {
				first.Clusters = append(first.Clusters, other.Clusters...)
			}
			slices.Sort(first.Clusters)
			first.Clusters, group = slices.Compact(first.Clusters), group[:1]
		}
		folded = append(folded, group...)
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

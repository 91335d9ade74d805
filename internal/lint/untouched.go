package lint

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/config"
	"github.com/synclint/synclint/internal/model"
)

// untouched returns the head's clusters that the change cannot affect. Each is
// judged once, and the result stands for both revisions.
//
// Rules also look at the configuration, at files that nothing delivers, and at
// which clusters there are. So no cluster is untouched unless the change only
// edits files that some delivery reads.
func (s *session) untouched(before predecessors) map[*cluster.Cluster]bool {
	if s.base == nil || len(before) != len(s.head.clusters) || len(before) != len(s.base.clusters) {
		return nil
	}
	// changedIn holds the changed files by their own names and by each directory
	// above them, since the input of a chart is its directory.
	changedIn := map[string][]string{}
	for _, name := range s.changed {
		isEdit := s.head.files.Entry(name) != nil && s.base.files.Entry(name) != nil
		isConfig := slices.Contains(config.Names, strings.TrimPrefix(name, s.head.project+"/"))
		if !isEdit || isConfig {
			return nil
		}
		for within := name; within != "."; within = path.Dir(within) {
			changedIn[within] = append(changedIn[within], name)
		}
	}

	touched := map[*model.Cluster]bool{}
	read := map[string]bool{}
	for head, base := range before {
		for _, d := range head.Deliveries {
			for _, input := range d.Inputs {
				for _, name := range changedIn[input] {
					read[name] = true
					touched[head.Cluster] = true
				}
			}
		}
		if !touched[head.Cluster] && !sameCluster(head, base) {
			touched[head.Cluster] = true
		}
	}
	if len(read) < len(s.changed) {
		return nil
	}

	untouched := map[*cluster.Cluster]bool{}
	for head := range before {
		// The cluster that runs a delivery holds its project and its settings.
		homeTouched := slices.ContainsFunc(head.Deliveries, func(d *model.Delivery) bool { return touched[d.Home] })
		untouched[head] = !touched[head.Cluster] && !homeTouched
	}
	return untouched
}

func sameCluster(a, b *cluster.Cluster) bool {
	return a.Name == b.Name && slices.EqualFunc(a.Deliveries, b.Deliveries, sameDelivery) && slices.EqualFunc(a.Existing, b.Existing, sameObject)
}

func sameDelivery(a, b *model.Delivery) bool {
	sameGap := func(x, y model.Gap) bool { return x.Reason == y.Reason }
	sameFailure := func(x, y model.Failure) bool { return x.Cause == y.Cause && slices.Equal(x.Doubts, y.Doubts) }
	return a.ID() == b.ID() && sameObject(a.Spec, b.Spec) &&
		a.JoinedByGuess == b.JoinedByGuess && slices.Equal(a.InheritedDoubts(), b.InheritedDoubts()) &&
		slices.EqualFunc(a.Objects, b.Objects, sameObject) &&
		slices.EqualFunc(a.Gaps, b.Gaps, sameGap) &&
		slices.EqualFunc(a.Caveats, b.Caveats, sameGap) &&
		slices.EqualFunc(a.Failures, b.Failures, sameFailure)
}

func sameObject(a, b *model.Object) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.ID == b.ID && bytes.Equal(a.JSON, b.JSON)
}

package lint

import (
	"slices"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/change"
	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
)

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

// unknownChanges lists what cannot be compared, once for all the clusters that
// share a delivery and a reason.
func (s *session) unknownChanges(diffs []clusterDiff) []UnknownChange {
	type key struct {
		delivery Object
		reason   string
	}
	unknowns := []UnknownChange{}
	index := map[key]int{}
	entry := func(c *cluster.Cluster, d *model.Delivery) *UnknownChange {
		gap := whyUnknown(d)
		k := key{s.objectOfEither(d.ID()), s.showEither(gap.Reason)}
		if _, seen := index[k]; !seen {
			index[k] = len(unknowns)
			unknowns = append(unknowns, UnknownChange{Object: k.delivery, Reason: k.reason, Remedy: s.showEither(gap.Remedy), Objects: []Object{}})
		}
		u := &unknowns[index[k]]
		u.Clusters = appendNew(u.Clusters, c.Name)
		return u
	}
	for _, x := range diffs {
		for _, u := range x.Unknowns(s.touches) {
			if u.After != nil && !u.After.Complete() {
				entry(x.cluster, u.After)
			} else {
				entry(x.cluster, u.Before)
			}
		}
		for _, step := range x.Steps() {
			if step.Action == change.Undecided {
				u := entry(x.cluster, step.HiddenBy)
				u.Objects = appendNew(u.Objects, s.objectOfEither(step.Object().ID))
			}
		}
	}
	return unknowns
}

// touches reports whether the change touches a file, or any in a directory.
func (s *session) touches(name string) bool {
	return slices.ContainsFunc(s.changed, func(changed string) bool { return tree.Within(changed, name) })
}

// whyUnknown says why a delivery's objects cannot be compared.
func whyUnknown(d *model.Delivery) model.Gap {
	switch {
	case len(d.Failures) > 0:
		return model.Gap{Reason: "it fails to render: " + d.Failures[0].Cause, Remedy: "synclint lint shows where"}
	case len(d.Gaps) > 0:
		return d.Gaps[0]
	}
	gap := model.Gap{Reason: "the names of some objects or clusters are not known"}
	if len(d.Caveats) > 0 {
		gap.Reason = d.Caveats[0].Reason
		gap.Remedy = d.Caveats[0].Remedy
	}
	return gap
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

package lint

import (
	"cmp"
	"crypto/sha256"
	"slices"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/apiserver"
	"github.com/synclint/synclint/internal/cluster/change"
	"github.com/synclint/synclint/internal/diff"
	"github.com/synclint/synclint/internal/model"
)

// The actions of a Change.
const (
	Delete = string(change.Delete)
	Orphan = string(change.Orphan)
	Update = string(change.Modify)
	Create = string(change.Create)
)

// Actions lists the actions in the order of reports.
var Actions = []string{Delete, Orphan, Update, Create}

// A Change is one object that the change creates, updates, deletes or leaves
// behind, with all the clusters in which it does the same.
type Change struct {
	Action   string   `json:"action"`
	Object   Object   `json:"object"`
	Clusters []string `json:"clusters"`
	// Via is the delivery that applies the object, or that applied it.
	Via string `json:"via"`
	// Reason says why the object is deleted, or why it is left behind. It calls
	// the object "it".
	Reason string `json:"reason,omitempty"`
	// Unless is the case in which a deletion does not happen, if there is one. An
	// update has it if a deletion may come first.
	Unless string `json:"unless,omitempty"`
	// Data is true for the deletion of a Namespace, or of an object that holds data.
	Data bool `json:"data,omitempty"`
	// Recreated is true for the deletion of an object that is then made anew.
	Recreated bool `json:"recreated,omitempty"`
	// From is the delivery that applied the object, if it moves to Via.
	From string `json:"from,omitempty"`

	// Diff compares the object's two versions, if it has two.
	Diff *diff.Diff `json:"-"`
	// Counterpart pairs the deletion and the creation of two generated objects
	// whose names differ only in their hashes. It is the other one's name.
	Counterpart string `json:"-"`

	// dropped is true of a deleted object that does not merely go with another.
	dropped bool
}

// DeletesData reports whether the change deletes, or may delete, a Namespace or
// an object that holds data, whether or not a comment acknowledges that.
func (r *Report) DeletesData() bool {
	return slices.ContainsFunc(r.Changes, func(c Change) bool { return c.Data })
}

// withVanished returns clusters, and an empty one for each cluster that only the
// base has. It adds those to before.
func (s *session) withVanished(clusters []*cluster.Cluster, before predecessors) []*cluster.Cluster {
	// A run on one cluster renders only a part of each revision.
	if s.opts.Cluster != "" {
		return clusters
	}
	vanished := change.Vanished(&s.head.rendered.Rendering, s.head.policy(), s.head.clusters, s.base.clusters, before)
	return slices.Concat(clusters, vanished)
}

// describeChange adds to a report what the change does to the clusters. before
// holds each cluster's predecessor.
func (s *session) describeChange(report *Report, clusters []*cluster.Cluster, before predecessors) {
	var diffs []clusterDiff
	for _, c := range clusters {
		base := before[c]
		if base == nil {
			base = cluster.Empty(&model.Cluster{Name: c.Name, Key: c.Key}, &s.base.rendered.Rendering, c.Policy, s.base.clusters)
		}
		diffs = append(diffs, clusterDiff{change.NewDiff(base, c), c, base})
	}
	report.Changes = s.changes(diffs)
	report.UnknownChanges = s.unknownChanges(diffs)
	report.Namespaces = s.namespaceChanges(clusters, before)
}

type clusterDiff struct {
	*change.Diff
	cluster, base *cluster.Cluster
}

// withRecreation turns an update into a deletion if force has to recreate its object.
func (x clusterDiff) withRecreation(step change.Step) change.Step {
	if step.Action != change.Modify {
		return step
	}
	update := change.Update{Before: step.Before, After: step.After}
	if field, recreated := apiserver.Recreates(x.base, x.cluster, update); recreated {
		step.Action = change.Delete
		step.Deletion = change.Recreation(update, field.Path)
	}
	return step
}

// showEither prepares text that may come from either revision for output.
func (s *session) showEither(text string) string {
	return s.head.rendered.Show(s.base.rendered.Show(text))
}

func (s *session) objectOfEither(id model.ID) Object {
	return Object{id.Kind, s.showEither(id.Namespace), s.showEither(id.Name)}
}

// changes lists the steps of all clusters, and merges those that are the same.
func (s *session) changes(diffs []clusterDiff) []Change {
	type key struct {
		action, diff string
		id           model.ID
		// Of the explanation, only its shape counts: the deliveries that it names
		// may be called after their clusters.
		doubtful, recreated, moved bool
	}
	changes := []Change{}
	index := map[key]int{}
	comparer := comparer{show: s.showEither, known: map[[sha256.Size]byte]comparedPair{}}
	for _, x := range diffs {
		rehashed := rehashedObjects(x.Steps())
		for _, step := range x.Steps() {
			if step.Action == change.Undecided {
				continue
			}
			c := s.describeStep(x.withRecreation(step))
			k := key{action: c.Action, id: step.Object().ID, doubtful: c.Unless != "", recreated: c.Recreated, moved: c.From != ""}
			former := step.Before
			if other := rehashed[step.Object()]; other != nil {
				c.Counterpart = s.showEither(other.Name)
				former = other
			}
			if former != nil && step.After != nil {
				c.Diff, k.diff = comparer.compare(former, step.After)
			}
			if c.Action == Update && c.From == "" && c.Diff.IsEmpty() {
				continue
			}
			if _, seen := index[k]; !seen {
				index[k] = len(changes)
				changes = append(changes, c)
			}
			merged := &changes[index[k]]
			merged.Clusters = appendNew(merged.Clusters, x.cluster.Name)
			if parent := step.Object().Delivery.Parent; merged.Via != c.Via && parent != nil && parent.Kind == model.ApplicationSet {
				merged.Via = s.showEither(parent.String())
			}
		}
	}
	slices.SortStableFunc(changes, compareChanges)
	return changes
}

func (s *session) describeStep(step change.Step) Change {
	o := step.Object()
	c := Change{Action: string(step.Action), Object: s.objectOfEither(o.ID), Via: s.showEither(o.Delivery.String()), Reason: s.showEither(step.Why)}
	if step.Moved() {
		c.From = s.showEither(step.Before.Delivery.String())
	}
	if deletion := step.Deletion; deletion != nil {
		c.Reason = s.showEither(cmp.Or(deletion.FirstCause, deletion.Cause))
		if len(deletion.Doubts) > 0 {
			c.Unless = s.showEither(deletion.Doubts[0].Unless)
		}
	}
	if step.Action == change.Delete {
		c.Data = change.HoldsData(step.Before)
		c.dropped = step.Deletion.Dropped == step.Before
		c.Recreated = step.Recreated()
	}
	return c
}

// compareChanges puts deletions first: those of data, those that the change itself
// drops, and then what goes with them.
func compareChanges(a, b Change) int {
	rank := func(c Change) int {
		switch {
		case c.Data && c.Object.Kind == model.NamespaceKind.Kind:
			return -3
		case c.Data:
			return -2
		case c.dropped:
			return -1
		}
		return slices.Index(Actions, c.Action)
	}
	return cmp.Or(
		cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Via, b.Via),
		cmp.Compare(a.Object.Namespace, b.Object.Namespace), cmp.Compare(a.Object.Kind, b.Object.Kind), cmp.Compare(a.Object.Name, b.Object.Name),
	)
}

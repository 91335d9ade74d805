package lint

import (
	"slices"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// predecessors maps each cluster of the head to the same cluster in the base.
// A new cluster has no entry.
type predecessors = map[*cluster.Cluster]*cluster.Cluster

// pair finds each cluster's predecessor: by name, else by its root, else by a
// delivery that they share, else as the only one of each revision that is left,
// as when a directory is renamed.
func pair(head, base []*cluster.Cluster) predecessors {
	before := predecessors{}
	head = slices.Clone(head)
	base = slices.Clone(base)
	match := func(same func(h, b *cluster.Cluster) bool) {
		head = slices.DeleteFunc(head, func(h *cluster.Cluster) bool {
			i := slices.IndexFunc(base, func(b *cluster.Cluster) bool { return same(h, b) })
			if i >= 0 {
				before[h] = base[i]
				base = slices.Delete(base, i, i+1)
			}
			return i >= 0
		})
	}
	match(func(h, b *cluster.Cluster) bool { return h.Name == b.Name })
	match(func(h, b *cluster.Cluster) bool { return h.Key == b.Key })
	match(shareADelivery)
	if len(head) == 1 && len(base) == 1 {
		match(func(h, b *cluster.Cluster) bool { return !h.Remote && !b.Remote && !h.Bare && !b.Bare })
	}
	return before
}

// shareADelivery reports whether one file declares the same delivery for two
// clusters. They are then one cluster, whose name came from another root.
func shareADelivery(head, base *cluster.Cluster) bool {
	return head.Remote == base.Remote && slices.ContainsFunc(head.Deliveries, func(d *model.Delivery) bool {
		old := base.Delivery(d.ID())
		if d.Spec == nil || old == nil || old.Spec == nil {
			return false
		}
		return old.Spec.At().Locate().File == d.Spec.At().Locate().File
	})
}

// counterparts returns the base's clusters that the run is about.
func (s *session) counterparts(clusters []*cluster.Cluster, before predecessors) []*cluster.Cluster {
	if s.opts.Cluster == "" || slices.ContainsFunc(clusters, func(c *cluster.Cluster) bool { return before[c] == nil }) {
		return s.base.clusters
	}
	var old []*cluster.Cluster
	for _, c := range clusters {
		old = append(old, before[c])
	}
	return old
}

// doubtUnread gives a doubt to each delivery of the head whose file could not be
// read in the base. It only seems new, so its faults may be older than the change.
func doubtUnread(head, base *model.Rendering) {
	if len(base.Unread) == 0 {
		return
	}
	for _, c := range head.Clusters {
		for _, d := range c.Deliveries {
			if d.Spec == nil {
				continue
			}
			if file := d.Spec.At().Locate().File; slices.Contains(base.Unread, file) {
				d.Doubts = append(slices.Clip(d.Doubts), model.Unless("it is older than the change: in the base, %s could not be read", file))
			}
		}
	}
}

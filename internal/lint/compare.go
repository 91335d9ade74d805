package lint

import (
	"slices"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// pair finds each cluster's predecessor: by name, else by its root, else as the
// only one of each revision that is left, as when a directory is renamed.
func pair(head, base []*cluster.Cluster) map[*cluster.Cluster]*cluster.Cluster {
	before := map[*cluster.Cluster]*cluster.Cluster{}
	head, base = slices.Clone(head), slices.Clone(base)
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
	if len(head) == 1 && len(base) == 1 {
		match(func(h, b *cluster.Cluster) bool { return !h.Remote && !b.Remote && !h.Bare && !b.Bare })
	}
	return before
}

// counterparts returns the base's clusters that the run is about.
func (s *session) counterparts(clusters []*cluster.Cluster, before map[*cluster.Cluster]*cluster.Cluster) []*cluster.Cluster {
	if s.opts.Cluster == "" || slices.ContainsFunc(clusters, func(c *cluster.Cluster) bool { return before[c] == nil }) {
		return s.base.clusters
	}
	var old []*cluster.Cluster
	for _, c := range clusters {
		old = append(old, before[c])
	}
	return old
}

// compare sorts findings into those that the change brings, keeps and mends. A
// finding that spreads to another cluster, or grows graver, is new.
func compare(head, base []instance, before map[*cluster.Cluster]*cluster.Cluster) (fresh, old, fixed []instance) {
	formerName := map[string]string{}
	for h, b := range before {
		formerName[h.Name] = b.Name
	}
	type key struct{ fingerprint, cluster string }
	had := map[key]model.Severity{}
	for _, f := range base {
		// A cluster with no predecessor, called "" here, may be any under a new name.
		for _, name := range []string{f.Cluster, ""} {
			had[key{f.fingerprint, name}] = max(had[key{f.fingerprint, name}], f.Severity)
		}
	}
	remains := map[key]bool{}
	for _, f := range head {
		k := key{f.fingerprint, formerName[f.Cluster]}
		if remains[k] = true; had[k] >= f.Severity {
			old = append(old, f)
		} else {
			fresh = append(fresh, f)
		}
	}
	for _, f := range base {
		if !remains[key{f.fingerprint, f.Cluster}] && !remains[key{f.fingerprint, ""}] {
			fixed = append(fixed, f)
		}
	}
	return fresh, old, fixed
}

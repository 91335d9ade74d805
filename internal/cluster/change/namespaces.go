package change

import (
	"maps"
	"slices"

	"github.com/synclint/synclint/internal/cluster"
)

// A NamespaceChange is what happens to one namespace.
type NamespaceChange struct {
	Name string
	// Created and Removed say that the repository starts or ceases to provide
	// the namespace; Deleted, that a controller will or may well delete it.
	Created, Removed, Deleted bool
	// Gained and Lost are labels, as "key=value", in order.
	Gained, Lost []string
}

// Namespaces lists the namespaces that differ, by name. base is nil for a cluster
// that is new, and head for one that is gone.
func Namespaces(base, head *cluster.Cluster) []NamespaceChange {
	before := provided(base)
	after := provided(head)
	all := maps.Clone(before)
	maps.Copy(all, after)
	var diff *Diff
	if base != nil && head != nil {
		diff = NewDiff(base, head)
	}
	var changes []NamespaceChange
	for _, name := range slices.Sorted(maps.Keys(all)) {
		old := before[name]
		now := after[name]
		c := NamespaceChange{Name: name, Created: old == nil, Removed: now == nil}
		c.Deleted = diff != nil && diff.Namespace(name) != nil
		if diff != nil && !c.Deleted && (diff.isHidden(old, now) || diff.isHidden(now, old)) {
			continue
		}
		if now != nil {
			c.Gained = without(labelsOf(now), labelsOf(old))
			c.Lost = without(labelsOf(old), labelsOf(now))
		}
		if c.Created || c.Removed || c.Deleted || len(c.Gained)+len(c.Lost) > 0 {
			changes = append(changes, c)
		}
	}
	return changes
}

// isHidden reports whether a namespace that one revision provides may only seem
// to be absent from the other, where its delivery was not rendered.
func (x *Diff) isHidden(n, counterpart *cluster.Namespace) bool {
	if n == nil || counterpart != nil || n.Owner().Object == nil {
		return false
	}
	manifest := n.Owner().Object
	if manifest.Delivery.Cluster == x.base.Cluster {
		return x.fateOf(manifest).unknown != nil
	}
	return x.hiddenInBase(manifest) != nil
}

// provided returns the namespaces that some delivery creates or writes.
func provided(c *cluster.Cluster) map[string]*cluster.Namespace {
	namespaces := map[string]*cluster.Namespace{}
	if c == nil {
		return namespaces
	}
	for _, n := range c.Namespaces() {
		if owner := n.Owner(); owner != nil && owner.Way != cluster.Existing {
			namespaces[n.Name] = n
		}
	}
	return namespaces
}

// labelsOf leaves out what no line of the repository wrote. That includes the
// label of createNamespace, which an upgrade neither adds nor removes.
func labelsOf(n *cluster.Namespace) []string {
	if n == nil {
		return nil
	}
	var labels []string
	for _, key := range slices.Sorted(maps.Keys(n.Labels)) {
		if entry := n.Labels[key]; entry.At != nil && !addedByHelm(n, key) {
			labels = append(labels, key+"="+entry.Text)
		}
	}
	return labels
}

func addedByHelm(n *cluster.Namespace, label string) bool {
	declares := func(p cluster.Provider) bool {
		_, ok := p.Meta.Labels[label]
		return ok
	}
	return label == "name" && len(n.Provided(cluster.HelmCreates)) > 0 && !slices.ContainsFunc(n.Providers, declares)
}

func without(labels, others []string) []string {
	var rest []string
	for _, label := range labels {
		if !slices.Contains(others, label) {
			rest = append(rest, label)
		}
	}
	return rest
}

// Package selectors finds the label selectors of a cluster, what they select,
// and those that miss a target for which they were evidently written.
package selectors

import (
	"slices"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// An index answers selectors without a scan of every subject.
type index struct {
	all     []cluster.Subject
	byName  map[string][]cluster.Subject
	byLabel map[[2]string][]cluster.Subject
	// vague holds, by label, the subjects for which its value is unknown, and
	// under "" those whose labels are not all known.
	vague map[string][]cluster.Subject
}

func (x *index) add(s cluster.Subject) {
	if x.byName == nil {
		x.byName = map[string][]cluster.Subject{}
		x.byLabel = map[[2]string][]cluster.Subject{}
		x.vague = map[string][]cluster.Subject{}
	}
	x.all = append(x.all, s)
	x.byName[s.Name] = append(x.byName[s.Name], s)
	if s.Cautious().Unknown != nil {
		x.vague[""] = append(x.vague[""], s)
	}
	for key := range s.Open {
		x.vague[key.Name] = append(x.vague[key.Name], s)
	}
	for name, entry := range s.Labels {
		if pair := [2]string{name, entry.Text}; entry.Known() {
			x.byLabel[pair] = append(x.byLabel[pair], s)
		} else {
			x.vague[name] = append(x.vague[name], s)
		}
	}
}

// candidates returns a superset of the subjects that may meet the conditions.
func (x *index) candidates(wants []cluster.Want) [][]cluster.Subject {
	fewest := [][]cluster.Subject{x.all}
	count := len(x.all)
	for _, w := range wants {
		if w.Only == nil || model.IsUnknown(w.Key.Name) {
			continue
		}
		exact := x.byLabel[[2]string{w.Key.Name, *w.Only}]
		vague := x.vague[w.Key.Name]
		if n := len(exact) + len(vague); n < count {
			fewest = [][]cluster.Subject{exact, vague, x.vague[""]}
			count = n
		}
	}
	return fewest
}

// find returns a subject that passes a test and may meet the conditions.
func (x *index) find(wants []cluster.Want, test func(cluster.Subject) bool) (cluster.Subject, bool) {
	for _, subjects := range x.candidates(wants) {
		if i := slices.IndexFunc(subjects, test); i >= 0 {
			return subjects[i], true
		}
	}
	return cluster.Subject{}, false
}

// mayMatch reports whether some subject is not known to fail the conditions.
func (x *index) mayMatch(wants []cluster.Want) bool {
	_, found := x.find(wants, func(s cluster.Subject) bool { return cluster.CheckAll(wants, s.Cautious()) != model.Fails })
	return found
}

// byNamespace keeps an index for each namespace, and builds it on first use.
type byNamespace struct {
	list    func(namespace string) []cluster.Subject
	indexes map[string]*index
}

func (b *byNamespace) in(namespace string) *index {
	if b.indexes[namespace] == nil {
		if b.indexes == nil {
			b.indexes = map[string]*index{}
		}
		b.indexes[namespace] = &index{}
		for _, s := range b.list(namespace) {
			b.indexes[namespace].add(s)
		}
	}
	return b.indexes[namespace]
}

package references

import (
	"slices"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// A Missing is a name that references need, and that nothing in the predicted
// cluster has or is known to make.
type Missing struct {
	Target model.ID
	// References are those that need it, the blocking ones first.
	References []*Reference
	// Unknown is true if the name may exist after all: it is not wholly known,
	// an object of its kind has a name that is not, or it exists in what may be
	// the same cluster.
	Unknown bool
	// PossibleMaker is a custom resource whose operator may make it, or nil.
	PossibleMaker *model.Object
	// Sign shows that the name is a mistake. It is nil if nothing does.
	Sign *Sign
}

// AllMissing lists a cluster's missing names in the order of their first use.
func AllMissing(c *cluster.Cluster) []*Missing { return missingOf(c) }

var missingOf = cluster.Derive(func(c *cluster.Cluster) []*Missing {
	x := indexOf(c)
	signs := &signFinder{index: x, operated: newOperated(c), candidates: map[model.ID]candidates{}}
	var all []*Missing
	for _, target := range x.targets {
		if len(x.suppliersOf(target)) > 0 {
			continue
		}
		m := &Missing{Target: target, References: required(x.users[target])}
		if len(m.References) == 0 {
			continue
		}
		all = append(all, m)
		m.Unknown = x.mayExist(target)
		if m.Unknown {
			continue
		}
		m.Sign = signs.find(m)
		if first := m.References[0]; !first.IsFluxObject() {
			m.PossibleMaker = signs.operated.possibleMaker(target, target.Namespace, first.From.Namespace, "")
		}
	}
	return all
})

// required returns the references that are not optional, the blocking ones first.
func required(references []*Reference) []*Reference {
	var blocking, others []*Reference
	for _, r := range references {
		switch {
		case r.Optional:
		case r.Blocks:
			blocking = append(blocking, r)
		default:
			others = append(others, r)
		}
	}
	return append(blocking, others...)
}

func (x *index) mayExist(id model.ID) bool {
	if isUnknown(id.Name) || isUnknown(id.Namespace) || isUnknown(id.Kind) {
		return true
	}
	mayBeIt := func(other model.ID) bool {
		inNamespace := other.Namespace == anyNamespace || mayEqual(other.Namespace, id.Namespace)
		return inNamespace && mayEqual(other.Name, id.Name)
	}
	if slices.ContainsFunc(x.unnamed[id.GroupKind], mayBeIt) {
		return true
	}
	// An object without a namespace is refused, which another rule reports.
	if id.Namespace != "" && x.suppliers[id.ID("", id.Name)] != nil {
		return true
	}
	// A cluster generator's stand-in may be any of the clusters that are named.
	c := x.cluster
	for _, peer := range c.Rendering.Clusters {
		mayBeSame := peer != c.Cluster && (peer.Symbolic || c.Symbolic)
		if mayBeSame && c.Peer(peer).Object(id) != nil {
			return true
		}
	}
	return false
}

// mayEqual compares a name that may hold placeholders or variables with a known one.
func mayEqual(pattern, name string) bool {
	if model.IsUnknown(pattern) {
		return cluster.Equal(pattern, name) != model.Fails
	}
	return pattern == name || isUnknown(pattern)
}

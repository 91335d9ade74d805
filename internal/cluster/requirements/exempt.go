package requirements

import (
	"slices"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// An Exemption is a required key that a namespace lacks, but need not have
// because it exists anyway, as default does.
type Exemption struct {
	Namespace *cluster.Namespace
	Want      cluster.Want
	// At is where the configuration requires the key of other namespaces.
	At model.Position
}

// Exemptions lists those of the namespaces whose metadata the repository writes.
func Exemptions(c *cluster.Cluster) []Exemption {
	var all []Exemption
	for _, n := range c.Namespaces() {
		owner := n.Owner()
		if !n.Builtin || owner == nil || owner.Delivery == nil {
			continue
		}
		if owner.Way == cluster.Manifest || owner.Way == cluster.ArgoManages {
			all = append(all, exemptionsOf(c, n)...)
		}
	}
	return all
}

func exemptionsOf(c *cluster.Cluster, n *cluster.Namespace) []Exemption {
	s := n.Subject()
	var found []Exemption
	for _, r := range c.Policy.Require {
		if !isExempt(r, s) || chooses(c, r, s) != model.Holds {
			continue
		}
		for _, key := range r.Keys {
			want := WantOf(key)
			demanded := slices.ContainsFunc(Of(c, s), func(d cluster.Demand) bool { return d.Key == want.Key })
			listed := slices.ContainsFunc(found, func(e Exemption) bool { return e.Want.Key == want.Key })
			if !demanded && !listed && want.Check(s.Metadata) == model.Fails {
				found = append(found, Exemption{Namespace: n, Want: want, At: key.At})
			}
		}
	}
	return found
}

// Package requirements gathers every demand for metadata in a cluster: from the
// configuration, from admission policies and from the readers of known keys.
package requirements

import (
	"cmp"
	"slices"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/admission"
	"github.com/synclint/synclint/internal/cluster/readers"
	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/partition"
)

// Configuration is the By of the demands that require makes.
const Configuration = "the configuration"

// allOf lists the demands in a cluster, met or not.
var allOf = cluster.Derive(func(c *cluster.Cluster) []cluster.Demand {
	var demands []cluster.Demand
	ask := func(s cluster.Subject) {
		demands = append(demands, configured(c, s)...)
		demands = append(demands, admission.Demands(c, s)...)
	}
	for _, n := range c.Namespaces() {
		if s := n.Subject(); s.Delivery() != nil || len(n.Objects)+len(n.Targeted) > 0 {
			ask(s)
		}
	}
	for _, p := range c.Pods {
		ask(p.Subject())
	}
	required := map[string]bool{}
	for _, r := range c.Policy.Require {
		required[r.Kind] = true
	}
	for _, o := range c.Objects {
		if cluster.Judged(o) && (required[o.Kind] || admission.Validates(c)) {
			ask(admission.Object(c, o))
		}
	}
	return append(demands, readers.Demands(c)...)
})

// Of lists the demands on one subject, met or not.
func Of(c *cluster.Cluster, s cluster.Subject) []cluster.Demand { return bySubject(c)[keyOf(s)] }

// A subjectKey tells a workload from its pods, which share an ID.
type subjectKey struct {
	kind model.GroupKind
	id   model.ID
}

func keyOf(s cluster.Subject) subjectKey { return subjectKey{s.Kind, s.ID()} }

var bySubject = cluster.Derive(func(c *cluster.Cluster) map[subjectKey][]cluster.Demand {
	demands := map[subjectKey][]cluster.Demand{}
	for _, d := range allOf(c) {
		demands[keyOf(d.Subject)] = append(demands[keyOf(d.Subject)], d)
	}
	return demands
})

func configured(c *cluster.Cluster, s cluster.Subject) []cluster.Demand {
	var demands []cluster.Demand
	for _, r := range c.Policy.Require {
		applies := Applies(c, r, s)
		if applies == model.Fails {
			continue
		}
		for _, key := range r.Keys {
			at := model.Site{Position: key.At}
			d := c.Demand(s, WantOf(key), cluster.Source{
				By: Configuration, At: at, Severity: r.Severity, Why: r.Reason,
				Outcome: "which the configuration requires",
			})
			demands = append(demands, d.Provided(applies, model.Gap{
				At:     at,
				Reason: "the name, namespace or labels that decide whether the requirement applies are not known",
				Remedy: "set the namespace in the manifests, or give the variable under substitute in the configuration",
			}))
		}
	}
	return demands
}

// A Shortfall is a key that one subject fails to have, or may.
type Shortfall struct {
	// Demand is the gravest of those for the key.
	cluster.Demand
	// Doubt says why a failure is likely but not proven.
	Doubt *model.Gap
	// Others are the other unmet demands for the key.
	Others []cluster.Demand
}

// Shortfalls lists the demands that are not known to be met, one for each
// subject and key.
func Shortfalls(c *cluster.Cluster) []Shortfall { return shortfallsOf(c) }

var shortfallsOf = cluster.Derive(func(c *cluster.Cluster) []Shortfall {
	type slot struct {
		subject subjectKey
		key     cluster.Key
		by      string
	}
	holds := func(d cluster.Demand) bool { return d.Verdict == model.Holds }
	unmet := slices.DeleteFunc(slices.Clone(allOf(c)), holds)
	groups := partition.By(unmet, func(d cluster.Demand) slot {
		at := slot{subject: keyOf(d.Subject), key: d.Key}
		if !d.Settable() {
			at.by = d.Identity
		}
		return at
	})
	shortfalls := make([]Shortfall, len(groups))
	for i, group := range groups {
		shortfalls[i] = gravest(group)
	}
	return shortfalls
})

func gravest(group []cluster.Demand) Shortfall {
	slices.SortStableFunc(group, func(a, b cluster.Demand) int {
		return cmp.Or(cmp.Compare(b.Verdict, a.Verdict), cmp.Compare(b.Rank(), a.Rank()))
	})
	s := Shortfall{Demand: group[0], Others: group[1:]}
	if s.Verdict == model.Fails && s.Key != cluster.NameLabel && !s.Subject.Has(s.Key) {
		s.Doubt = s.Subject.Cautious().Unknown
	}
	return s
}

// Package admission models what happens to metadata on its way into the API
// server: the keys that controllers stamp on what they apply, the mutators that
// supply others, and the policies that demand them.
package admission

import (
	"slices"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/reach"
	"github.com/synclint/synclint/internal/model"
)

// A rule is one part of a deployed policy, for the requests that it matches.
// Either mutate or demand is set.
type rule struct {
	policy *model.Object
	match  func(request) model.Verdict
	mutate func(request) []effect
	demand func(request) []cluster.Demand
}

// policies are the rules of one cluster. Mutators stand in the order in which
// the API server calls them: its own plugin, then the webhooks by name.
type policies struct {
	mutators, validators []rule
	// doubt is set if a source that is tied to a policy engine was not rendered.
	doubt *model.Gap
}

var policiesOf = cluster.Derive(func(c *cluster.Cluster) policies {
	var p policies
	if supplier, ok := reach.Mutator(c); ok {
		p.doubt = &model.Gap{Reason: supplier.String() + " may hold a mutator and was not wholly rendered", Remedy: supplier.Gap().Remedy}
	}
	for _, r := range slices.Concat(celRules(c), gatekeeperRules(c), kyvernoRules(c)) {
		if r.mutate != nil {
			p.mutators = append(p.mutators, r)
		} else {
			p.validators = append(p.validators, r)
		}
	}
	return p
})

// Apply runs admission on the namespaces and pods of a cluster that is being predicted.
func Apply(c *cluster.Cluster) {
	for _, n := range c.Namespaces() {
		Admit(c, n.Subject())
	}
	for _, p := range c.Pods {
		Admit(c, p.Subject())
	}
}

// Object returns an object that is neither a Namespace nor a Pod, as admitted.
func Object(c *cluster.Cluster, o *model.Object) cluster.Subject {
	s := cluster.SubjectOf(o)
	if o.Delivery != nil {
		Admit(c, s)
	}
	return s
}

// Admit applies the cluster's mutators to a subject.
func Admit(c *cluster.Cluster, s cluster.Subject) {
	stamp(c, s)
	inheritLabels(s)
	p := policiesOf(c)
	if s.Doubt == nil {
		s.Doubt = p.doubt
	}
	if len(p.mutators) == 0 {
		return
	}
	for _, r := range requests(c, s) {
		for _, m := range p.mutators {
			matches := m.match(r)
			if s.Delivery() == nil {
				matches = matches.And(model.Unknown) // It may be older than the mutator.
			}
			if matches == model.Fails {
				continue
			}
			for _, e := range m.mutate(r) {
				e.unsure = e.unsure || matches == model.Unknown
				e.apply(r, m.policy)
			}
		}
	}
}

// Validates reports whether any deployed policy demands metadata.
func Validates(c *cluster.Cluster) bool { return len(policiesOf(c).validators) > 0 }

// Demands returns what the deployed policies demand of a subject.
func Demands(c *cluster.Cluster, s cluster.Subject) []cluster.Demand {
	if !Validates(c) {
		return nil
	}
	// What exists already does not pass through admission again.
	if n := s.AsNamespace; n != nil && s.Delivery() == nil && (n.Builtin || n.Owner() != nil) {
		return nil
	}
	var demands []cluster.Demand
	for _, r := range requests(c, s) {
		for _, v := range policiesOf(c).validators {
			matches := v.match(r)
			escapes := matches == model.Unknown && r.probablyEscapes(v)
			if matches == model.Fails || escapes {
				continue
			}
			for _, d := range v.demand(r) {
				if matches == model.Unknown {
					d = d.Provided(matches, r.whyUndecided(v))
				}
				demands = append(demands, d)
			}
		}
	}
	return demands
}

func unevaluated(policy *model.Object, clause string) model.Gap {
	return model.Gap{
		At:     policy.At("metadata", "name"),
		Reason: policy.String() + " " + clause,
		Remedy: "test the policy with its engine's own command line",
	}
}

// enforcement describes the demands of a policy that refuses or only reports.
func enforcement(policy *model.Object, at model.Place, refuses bool, message string) cluster.Source {
	source := cluster.Source{By: policy.String(), At: at, Why: message}
	source.Outcome = "so " + source.By + " will report a violation"
	source.Identity = "so " + source.By + " will report a violation"
	if refuses {
		source.Breaks = true
		source.Outcome = "so " + source.By + " will deny admission"
		source.Identity = "so " + source.By + " will deny admission"
	}
	return source
}

// listed reports whether a list holds a value or "*".
func listed(list []string, value string) bool {
	return slices.Contains(list, value) || slices.Contains(list, "*")
}

// onCreate says whether a rule for some operations sees a first sync. One for
// updates alone may see a later one.
func onCreate(operations []string) model.Verdict {
	switch {
	case len(operations) == 0 || listed(operations, "CREATE"):
		return model.Holds
	case slices.Contains(operations, "UPDATE"):
		return model.Unknown
	}
	return model.Fails
}

package rules

import (
	"slices"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster/admission"
	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/model"
)

// listUnevaluatedPolicies is the part of invalid-object that admits which
// policies could refuse an object unseen. They take one entry for each engine.
func listUnevaluatedPolicies(p *analyzer.Pass) {
	var firsts []*model.Object
	names := map[string][]string{}
	for _, o := range admission.Unevaluated(p.Cluster) {
		if names[o.Group] == nil {
			firsts = append(firsts, o)
		}
		names[o.Group] = append(names[o.Group], o.Name)
	}
	for _, first := range firsts {
		listed := slices.Compact(slices.Sorted(slices.Values(names[first.Group])))
		p.Unverified(first.ID, model.Gap{
			Kind:   model.Outside,
			At:     first.At("metadata", "name"),
			Reason: "admission policies are evaluated only for labels and annotations, and these check more: " + display.Some(listed),
			Remedy: "test the policy with its engine's own command line",
		})
	}
}

package admission

import (
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// celDemands returns nil if no validation reads labels or annotations.
func celDemands(s *script, validations []celValidation, at model.Ref, source func(request) cluster.Source) func(request) []cluster.Demand {
	var relevant []int
	for i, v := range validations {
		if s.readsMetadata(v) {
			relevant = append(relevant, i)
		}
	}
	if len(relevant) == 0 {
		return nil
	}
	return func(r request) []cluster.Demand {
		var demands []cluster.Demand
		for _, i := range relevant {
			d := cluster.Demand{Source: source(r)}
			d.At = at.At(model.Index(i), "expression")
			if message := validations[i].Message; message != "" {
				d.Why = message
			}
			demands = append(demands, s.validate(validations[i].Expression, r, d)...)
		}
		return demands
	}
}

func (s *script) readsMetadata(v celValidation) bool {
	text := s.expand(v.Expression)
	return strings.Contains(text, "labels") || strings.Contains(text, "annotations")
}

// validate completes a demand with the verdict of an expression and the key
// that decided it.
func (s *script) validate(expression string, r request, d cluster.Demand) []cluster.Demand {
	// A workload is asked about twice: for itself, and for its pods.
	onTemplate := r.AsPod == nil && strings.Contains(s.expand(expression), "template.metadata")
	if onTemplate != (r.template != nil) {
		return nil
	}
	d.Subject, _ = r.block()
	result := s.run(expression, r, false)
	d.Verdict = result.verdict()
	if result.missingKey() {
		d.Verdict = model.VerdictOf(s.ignoresErrors)
	}
	keys := result.keys
	if len(keys) == 0 { // It may have stopped at a map that is absent.
		keys = s.run(expression, r, true).keys
	}
	if len(keys) > 0 {
		d.Key = keys[len(keys)-1]
	}
	present := d.Key != cluster.Key{} && d.Subject.Has(d.Key)
	switch {
	case d.Verdict == model.Holds && !present:
		return nil
	case d.Verdict == model.Unknown && result.gap != nil:
		d.Gap = *result.gap
	case d.Verdict == model.Unknown:
		d.Gap = unevaluated(s.policy, "has an expression that was not evaluated")
	case d.Verdict == model.Fails && present:
		d.Values = "that the expression accepts"
	}
	return []cluster.Demand{d}
}

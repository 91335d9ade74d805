package admission

import (
	"slices"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// Unevaluated lists the delivered policies that can refuse an object for more
// than its labels and annotations. Those checks are not evaluated.
func Unevaluated(c *cluster.Cluster) []*model.Object {
	bound := map[string]bool{}
	for _, o := range c.OfKind(model.GroupKind{Group: admissionGroup, Kind: "ValidatingAdmissionPolicyBinding"}) {
		binding, _ := model.SpecOf[celBinding](o)
		if slices.Contains(binding.ValidationActions, "Deny") {
			bound[binding.PolicyName] = true
		}
	}
	var policies []*model.Object
	for _, o := range c.Objects {
		if checksMore(o, bound) {
			policies = append(policies, o)
		}
	}
	return policies
}

// checksMore reports whether o is an enforced policy on more than metadata.
// bound holds the ValidatingAdmissionPolicies that a binding enforces.
func checksMore(o *model.Object, bound map[string]bool) bool {
	switch o.Group {
	case admissionGroup:
		return o.Kind == "ValidatingAdmissionPolicy" && bound[o.Name] && celChecksMore(o)
	case kyvernoCELGroup:
		binding, _ := model.SpecOf[celBinding](o)
		return slices.Contains(binding.ValidationActions, "Deny") && celChecksMore(o)
	case "kyverno.io":
		policy, _ := model.SpecOf[kyvernoPolicy](o)
		return slices.ContainsFunc(policy.Rules, func(r kyvernoRule) bool { return policy.ruleChecksMore(o, r) })
	case constraintGroup:
		spec, _ := model.SpecOf[gatekeeperEnforcement](o)
		return spec.denies() && !slices.Contains(metadataConstraints, o.Kind)
	}
	return false
}

func celChecksMore(o *model.Object) bool {
	policy, _ := model.SpecOf[celPolicy](o)
	return len(policy.Validations) == 0 || newScript(o, policy.Variables, nil).checksMore(policy.Validations)
}

func (s *script) checksMore(validations []celValidation) bool {
	return slices.ContainsFunc(validations, func(v celValidation) bool { return !s.readsMetadata(v) })
}

func (p kyvernoPolicy) ruleChecksMore(o *model.Object, r kyvernoRule) bool {
	v := r.Validate
	switch {
	case v == nil:
		return len(r.VerifyImages) > 0
	case !p.mayEnforce(v):
		return false
	case v.CEL != nil:
		return newScript(o, v.CEL.Variables, nil).checksMore(v.CEL.Expressions)
	case v.Pattern != nil:
		return leaves(v.Pattern, o.At()).checksMore()
	}
	return p.demands(v, o.At()) == nil
}

// checksMore reports whether a pattern demands anything but labels and annotations.
func (p pattern) checksMore() bool {
	return slices.ContainsFunc(p, func(l leaf) bool { return !l.conditional() && !l.isMetadata() })
}

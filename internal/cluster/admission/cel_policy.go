package admission

import (
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

const (
	admissionGroup  = "admissionregistration.k8s.io"
	kyvernoCELGroup = "policies.kyverno.io"
)

// A celPolicy is a ValidatingAdmissionPolicy, a MutatingAdmissionPolicy, or
// Kyverno's counterpart of either, which is its own binding.
type celPolicy struct {
	MatchConstraints matchResources    `json:"matchConstraints"`
	MatchConditions  []namedExpression `json:"matchConditions"`
	FailurePolicy    string            `json:"failurePolicy"`
	ParamKind        *struct {
		APIVersion string `json:"apiVersion"`
		Kind       string `json:"kind"`
	} `json:"paramKind"`
	Variables   []namedExpression `json:"variables"`
	Validations []celValidation   `json:"validations"`
	Mutations   []struct {
		ApplyConfiguration namedExpression `json:"applyConfiguration"`
		JSONPatch          namedExpression `json:"jsonPatch"`
	} `json:"mutations"`
}

type celBinding struct {
	PolicyName        string         `json:"policyName"`
	MatchResources    matchResources `json:"matchResources"`
	ValidationActions []string       `json:"validationActions"`
	ParamRef          struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
	} `json:"paramRef"`
}

type namedExpression struct {
	Name       string `json:"name"`
	Expression string `json:"expression"`
}

type celValidation struct {
	Expression string `json:"expression"`
	Message    string `json:"message"`
}

type matchResources struct {
	NamespaceSelector    cluster.Selector `json:"namespaceSelector"`
	ObjectSelector       cluster.Selector `json:"objectSelector"`
	ResourceRules        []resourceRule   `json:"resourceRules"`
	ExcludeResourceRules []resourceRule   `json:"excludeResourceRules"`
}

// A resourceRule's versions are ignored, because the default match policy
// converts between them.
type resourceRule struct {
	APIGroups     []string `json:"apiGroups"`
	Resources     []string `json:"resources"`
	ResourceNames []string `json:"resourceNames"`
	Operations    []string `json:"operations"`
	Scope         string   `json:"scope"`
}

func anyResourceRule(rules []resourceRule, r request) model.Verdict {
	_, resource := r.versionAndResource()
	verdict := model.Fails
	for _, rule := range rules {
		coversResource := listed(rule.Resources, resource) || slices.Contains(rule.Resources, "*/*")
		if !listed(rule.APIGroups, r.Kind.Group) || !coversResource || !r.inScope(rule.Scope) {
			continue
		}
		named := model.VerdictOf(len(rule.ResourceNames) == 0).Or(cluster.AnyGlob(rule.ResourceNames, r.name()))
		verdict = verdict.Or(named.And(onCreate(rule.Operations)))
	}
	return verdict
}

func (m matchResources) matches(r request) model.Verdict {
	verdict := model.VerdictOf(len(m.ResourceRules) == 0).Or(anyResourceRule(m.ResourceRules, r))
	if verdict == model.Fails {
		return verdict
	}
	return verdict.And(anyResourceRule(m.ExcludeResourceRules, r).Not()).And(r.selects(m.ObjectSelector, m.NamespaceSelector))
}

func celRules(c *cluster.Cluster) []rule {
	var rules []rule
	for _, kind := range []string{"MutatingAdmissionPolicy", "ValidatingAdmissionPolicy"} {
		for _, o := range c.OfKind(model.GroupKind{Group: admissionGroup, Kind: kind + "Binding"}) {
			binding, ok := model.SpecOf[celBinding](o)
			if policy := c.Object(model.GroupKind{Group: admissionGroup, Kind: kind}.ID("", binding.PolicyName)); policy != nil {
				rules = append(rules, boundRule(c, policy, binding, ok)...)
			}
		}
	}
	excepted := kyvernoExceptions(c)
	for _, kind := range []string{"MutatingPolicy", "NamespacedMutatingPolicy", "ValidatingPolicy", "NamespacedValidatingPolicy"} {
		for _, o := range c.OfKind(model.GroupKind{Group: kyvernoCELGroup, Kind: kind}) {
			binding, ok := model.SpecOf[celBinding](o)
			rules = append(rules, boundRule(c, o, binding, ok && !excepted[o.Name])...)
		}
	}
	return rules
}

// boundRule returns no rule for a policy that leaves metadata and pods alone.
func boundRule(c *cluster.Cluster, o *model.Object, binding celBinding, certain bool) []rule {
	policy, ok := model.SpecOf[celPolicy](o)
	params := policy.params(c, binding)
	certain = certain && ok && (policy.ParamKind == nil || params != nil)
	script := newScript(o, policy.Variables, params)
	script.ignoresErrors = policy.FailurePolicy == "Ignore"

	bound := rule{policy: o}
	bound.match = func(r request) model.Verdict {
		verdict := model.VerdictOf(len(policy.MatchConstraints.ResourceRules) > 0).And(policy.MatchConstraints.matches(r))
		if verdict != model.Fails && o.Group == kyvernoCELGroup {
			verdict = verdict.And(kyvernoFiltersOf(r.c).passes(r))
		}
		elsewhere := strings.HasPrefix(o.Kind, "Namespaced") && r.Namespace != o.Namespace
		if verdict == model.Fails || elsewhere {
			return model.Fails
		}
		for _, condition := range policy.MatchConditions {
			verdict = verdict.And(script.run(condition.Expression, r, false).verdict())
		}
		return verdict.And(binding.MatchResources.matches(r)).And(understood(certain))
	}
	if len(policy.Mutations) > 0 {
		bound.mutate = func(r request) []effect { return policy.effects(script, r) }
		return []rule{bound}
	}
	bound.demand = celDemands(script, policy.Validations, o.At("spec", "validations"), func(request) cluster.Source {
		return enforcement(o, nil, slices.Contains(binding.ValidationActions, "Deny"), "")
	})
	if bound.demand == nil {
		return nil
	}
	return []rule{bound}
}

func (p celPolicy) params(c *cluster.Cluster, b celBinding) *model.Object {
	if p.ParamKind == nil {
		return nil
	}
	group, _, grouped := strings.Cut(p.ParamKind.APIVersion, "/")
	if !grouped {
		group = ""
	}
	return c.Object(model.GroupKind{Group: group, Kind: p.ParamKind.Kind}.ID(b.ParamRef.Namespace, b.ParamRef.Name))
}

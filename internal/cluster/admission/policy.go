package admission

import (
	"regexp"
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
		if !listed(rule.APIGroups, r.Kind.Group) || !listed(rule.Resources, resource) && !slices.Contains(rule.Resources, "*/*") ||
			rule.Scope == "Cluster" && !r.clusterScoped() || rule.Scope == "Namespaced" && r.clusterScoped() {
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
		unseen := o.Group == kyvernoCELGroup && !kyvernoSees(r) || strings.HasPrefix(o.Kind, "Namespaced") && r.Namespace != o.Namespace
		if verdict == model.Fails || unseen {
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

func (p celPolicy) effects(s *script, r request) []effect {
	var effects []effect
	for i, m := range p.Mutations {
		at := s.policy.At("spec", "mutations", model.Index(i))
		expression := m.ApplyConfiguration.Expression + m.JSONPatch.Expression
		switch result := s.run(expression, r, false).json().(type) {
		case map[string]any:
			effects = append(effects, assignments(nil, result, at)...)
		case []any:
			for _, item := range result {
				fields, _ := item.(map[string]any)
				op := patchOperation{Value: fields["value"]}
				op.Op, _ = fields["op"].(string)
				op.Path, _ = fields["path"].(string)
				effects = append(effects, op.effects(at)...)
			}
		default:
			effects = append(effects, mentioned(s.expand(expression), at)...)
		}
	}
	return effects
}

var quotedOrPointer = regexp.MustCompile(`"[^"]*"|'[^']*'|/metadata/\w+/\S+`)

// mentioned guesses the effects of a mutation that was not evaluated: it may set
// any key that appears in its text, or if none does, any key at all.
func mentioned(text string, at model.Place) []effect {
	var names []string
	for _, literal := range quotedOrPointer.FindAllString(text, -1) {
		literal = strings.Trim(literal, `"'`)
		if _, rest, ok := strings.Cut(literal, "/metadata/"); ok {
			literal = strings.Join(pointer(rest)[1:], "/")
		}
		if literal != "" && literal != "add" && literal != "replace" && !hasVariable(literal) {
			names = append(names, literal)
		}
	}
	var effects []effect
	add := func(path model.Path) { effects = append(effects, effect{path: path, at: at, unsure: true}) }
	template := model.Path{}
	if strings.Contains(text, "template") {
		template = model.Path{"spec", "template"}
	}
	for _, section := range model.Sections {
		if !strings.Contains(text, string(section)) {
			continue
		}
		for _, block := range []model.Path{{"metadata"}, template.Join("metadata")} {
			if len(names) == 0 {
				add(block.Join(string(section)))
			}
			for _, name := range names {
				add(block.Join(string(section), name))
			}
		}
	}
	if strings.Contains(text, "Object.spec") || strings.Contains(text, "/spec/") {
		add(template.Join("spec", "containers"))
	}
	return effects
}

// celDemands returns nil if no validation reads labels or annotations.
func celDemands(s *script, validations []celValidation, at model.Ref, source func(request) cluster.Source) func(request) []cluster.Demand {
	var relevant []int
	for i, v := range validations {
		if text := s.expand(v.Expression); strings.Contains(text, "labels") || strings.Contains(text, "annotations") {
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

package admission

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

type kyvernoPolicy struct {
	Admission  *bool             `json:"admission"`
	ApplyRules string            `json:"applyRules"`
	Action     string            `json:"validationFailureAction"`
	Overrides  []kyvernoOverride `json:"validationFailureActionOverrides"`
	Rules      []kyvernoRule     `json:"rules"`
}

type kyvernoOverride struct {
	Action            string            `json:"action"`
	Namespaces        []string          `json:"namespaces"`
	NamespaceSelector *cluster.Selector `json:"namespaceSelector"`
}

type kyvernoRule struct {
	Match            kyvernoMatch      `json:"match"`
	Exclude          kyvernoMatch      `json:"exclude"`
	Preconditions    any               `json:"preconditions"`
	CELPreconditions []namedExpression `json:"celPreconditions"`
	Mutate           *kyvernoMutation  `json:"mutate"`
	Validate         *kyvernoValidate  `json:"validate"`
	VerifyImages     []json.RawMessage `json:"verifyImages"`
}

type kyvernoMutation struct {
	Merge   any               `json:"patchStrategicMerge"`
	Patches string            `json:"patchesJson6902"`
	ForEach []kyvernoMutation `json:"foreach"`
	Targets []struct {
		Kind string `json:"kind"`
	} `json:"targets"`
}

type kyvernoValidate struct {
	Action     string            `json:"failureAction"`
	Overrides  []kyvernoOverride `json:"failureActionOverrides"`
	Message    string            `json:"message"`
	Pattern    any               `json:"pattern"`
	AnyPattern []any             `json:"anyPattern"`
	Deny       json.RawMessage   `json:"deny"`
	ForEach    json.RawMessage   `json:"foreach"`
	CEL        *struct {
		Variables   []namedExpression `json:"variables"`
		Expressions []celValidation   `json:"expressions"`
	} `json:"cel"`
}

func kyvernoRules(c *cluster.Cluster) []rule {
	var rules []rule
	excepted := kyvernoExceptions(c)
	for _, kind := range []string{"ClusterPolicy", "Policy"} {
		for _, o := range c.OfKind(model.GroupKind{Group: "kyverno.io", Kind: kind}) {
			policy, ok := model.SpecOf[kyvernoPolicy](o)
			for i, k := range policy.Rules {
				r := rule{policy: o}
				at := o.At("spec", "rules", model.Index(i))
				if k.Mutate != nil {
					effects := k.Mutate.effects(at.At("mutate"))
					r.mutate = func(request) []effect { return effects }
				} else {
					r.demand = policy.demands(k.Validate, at.At("validate"))
				}
				if r.mutate == nil && r.demand == nil {
					continue
				}
				r.match = k.matcher(o, ok && !excepted[o.Name] && (i == 0 || policy.ApplyRules != "One"))
				rules = append(rules, r)
			}
		}
	}
	return rules
}

// kyvernoExceptions returns the names of the policies that have an exception.
func kyvernoExceptions(c *cluster.Cluster) map[string]bool {
	names := map[string]bool{}
	for _, group := range []string{"kyverno.io", kyvernoCELGroup} {
		for _, o := range c.OfKind(model.GroupKind{Group: group, Kind: "PolicyException"}) {
			type reference struct {
				PolicyName string `json:"policyName"`
				Name       string `json:"name"`
			}
			spec, _ := model.SpecOf[struct {
				Exceptions []reference `json:"exceptions"`
				PolicyRefs []reference `json:"policyRefs"`
			}](o)
			for _, ref := range slices.Concat(spec.Exceptions, spec.PolicyRefs) {
				name := ref.PolicyName + ref.Name
				names[name[strings.LastIndexByte(name, '/')+1:]] = true
			}
		}
	}
	return names
}

func (k kyvernoRule) matcher(policy *model.Object, certain bool) func(request) model.Verdict {
	applies := preconditions(k.Preconditions).And(understood(certain && len(k.CELPreconditions) == 0))
	return func(r request) model.Verdict {
		if k.Mutate != nil && len(k.Mutate.Targets) > 0 {
			// The match block names the trigger, and the targets change later.
			for _, target := range k.Mutate.Targets {
				if model.Glob(target.Kind, r.Kind.Kind) {
					return model.Unknown
				}
			}
			return model.Fails
		}
		verdict := k.Match.matches(r)
		elsewhere := policy.Kind == "Policy" && r.Namespace != policy.Namespace
		if verdict == model.Fails || elsewhere {
			return model.Fails
		}
		return verdict.And(kyvernoFiltersOf(r.c).passes(r)).And(k.Exclude.matches(r).Not()).And(applies)
	}
}

func hasVariable(s string) bool { return strings.Contains(s, "{{") || strings.Contains(s, "$(") }

func (m kyvernoMutation) effects(at model.Ref) []effect {
	var effects []effect
	conditional := false
	for _, l := range leaves(m.Merge, at.At("patchStrategicMerge")) {
		if l.conditional() {
			conditional = true
			continue
		}
		e := effect{path: l.path, at: l.at, ifAbsent: strings.HasSuffix(l.anchors, "+")}
		// An anchor on a whole map adds it only if the map is absent.
		e.unsure = strings.Contains(strings.TrimSuffix(l.anchors, "+"), "+")
		if text, ok := l.value.(string); ok {
			e.value = &text
		}
		if l.value != nil {
			effects = append(effects, e)
		}
	}
	var operations []patchOperation
	if err := yaml.Unmarshal([]byte(m.Patches), &operations); err != nil {
		effects = append(effects, mentioned(m.Patches, at.At("patchesJson6902"))...)
	}
	for _, op := range operations {
		effects = append(effects, op.effects(at.At("patchesJson6902"))...)
	}
	for i, each := range m.ForEach {
		conditional = true
		effects = append(effects, each.effects(at.At("foreach", model.Index(i)))...)
	}
	for i := range effects {
		e := &effects[i]
		e.unsure = e.unsure || conditional
		if variable := slices.IndexFunc(e.path, hasVariable); variable >= 0 {
			e.path = e.path[:variable]
			e.value = nil
		}
		if e.value != nil && hasVariable(*e.value) {
			e.value = nil
		}
	}
	return effects
}

// demands returns nil for a rule that does not concern metadata.
func (p kyvernoPolicy) demands(v *kyvernoValidate, at model.Ref) func(request) []cluster.Demand {
	if v == nil {
		return nil
	}
	source := func(r request) cluster.Source {
		message := v.Message
		if hasVariable(message) {
			message = ""
		}
		return enforcement(at.Object, at, p.enforces(v, r), message)
	}
	var patterns []pattern
	if v.Pattern != nil {
		patterns = append(patterns, leaves(v.Pattern, at.At("pattern")))
	}
	for i, alternative := range v.AnyPattern {
		patterns = append(patterns, leaves(alternative, at.At("anyPattern", model.Index(i))))
	}
	opaque := slices.Concat(v.Deny, v.ForEach)
	switch {
	case slices.ContainsFunc(patterns, pattern.concernsMetadata):
		return func(r request) []cluster.Demand { return anyPatternDemands(at.Object, patterns, r, source(r)) }
	case v.CEL != nil:
		return celDemands(newScript(at.Object, v.CEL.Variables, nil), v.CEL.Expressions, at.At("cel", "expressions"), source)
	case bytes.Contains(opaque, []byte("metadata.labels")) || bytes.Contains(opaque, []byte("metadata.annotations")):
		return func(r request) []cluster.Demand {
			if r.template != nil {
				return nil
			}
			gap := unevaluated(at.Object, "checks metadata by conditions that were not evaluated")
			return []cluster.Demand{{Subject: r.Subject, Source: source(r), Gap: gap}}
		}
	}
	return nil
}

// enforces follows kyverno/kyverno 111e07b api/kyverno/v1/spec_types.go. An
// override that may apply never makes the answer stricter.
func (p kyvernoPolicy) enforces(v *kyvernoValidate, r request) bool {
	if p.Admission != nil && !*p.Admission {
		return false
	}
	if n := r.namespace(); n != nil {
		for _, o := range slices.Concat(v.Overrides, p.Overrides) {
			applies := wildcardMatch(o.NamespaceSelector, n.Subject().Cautious())
			if len(o.Namespaces) > 0 || o.NamespaceSelector == nil {
				applies = applies.And(cluster.AnyGlob(o.Namespaces, n.Name))
			}
			enforce := strings.EqualFold(o.Action, "Enforce")
			mayRelax := applies == model.Unknown && !enforce
			if applies == model.Holds || mayRelax {
				return enforce
			}
		}
	}
	return strings.EqualFold(cmp.Or(v.Action, p.Action), "Enforce")
}

// mayEnforce reports whether a rule refuses what fails it, in some namespace.
func (p kyvernoPolicy) mayEnforce(v *kyvernoValidate) bool {
	if p.Admission != nil && !*p.Admission {
		return false
	}
	enforces := func(o kyvernoOverride) bool { return strings.EqualFold(o.Action, "Enforce") }
	everywhere := kyvernoOverride{Action: cmp.Or(v.Action, p.Action)}
	return enforces(everywhere) || slices.ContainsFunc(slices.Concat(v.Overrides, p.Overrides), enforces)
}

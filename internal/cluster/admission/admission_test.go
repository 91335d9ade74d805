package admission_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/admission"
	"github.com/synclint/synclint/internal/cluster/clustertest"
	"github.com/synclint/synclint/internal/model"
)

const (
	shop = `{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {tier: gold}}}`
	web  = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop, labels: {app: web}},
  spec: {template: {metadata: {labels: {app: web, tier: gold}}, spec: {containers: [{name: web}]}}}}`

	onNamespaces  = `matchConstraints: {resourceRules: [{apiGroups: [""], resources: [namespaces], operations: [CREATE]}]}`
	onPods        = `matchConstraints: {resourceRules: [{apiGroups: [""], resources: [pods], operations: [CREATE]}]}`
	onDeployments = `matchConstraints: {resourceRules: [{apiGroups: [apps], resources: [deployments], operations: ["*"]}]}`
)

func object(apiVersion, kind, spec string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: p}, spec: {%s}}", apiVersion, kind, spec)
}

func assignMetadata(match, key, assign string) string {
	return object("mutations.gatekeeper.sh/v1", "AssignMetadata", fmt.Sprintf("match: {%s}, location: 'metadata.labels.%s', parameters: {assign: {%s}}", match, key, assign))
}

func kyverno(kind, rule string) string {
	return object("kyverno.io/v1", "ClusterPolicy", fmt.Sprintf("validationFailureAction: Enforce, rules: [{match: {any: [{resources: {kinds: [%s]}}]}, %s}]", kind, rule))
}

func bound(kind, spec, binding string) string {
	const version = "admissionregistration.k8s.io/v1"
	return object(version, kind, spec) + "\n---\n" + object(version, kind+"Binding", "policyName: p, "+binding)
}

func mutation(match, kind, expression string) string {
	return bound("MutatingAdmissionPolicy", fmt.Sprintf("%s, mutations: [{%s: {expression: %q}}]", match, kind, expression), "")
}

func validation(match, expression string) string {
	return bound("ValidatingAdmissionPolicy", fmt.Sprintf("%s, validations: [{expression: %q}]", match, expression), "validationActions: [Deny]")
}

func predict(t *testing.T, policy string) *cluster.Cluster {
	t.Helper()
	return clustertest.Predict(t, model.Policy{}, append(strings.Split(policy, "\n---\n"), shop, web)...)
}

// label returns a label's value, "-" if it is absent or "?" if that is unknown.
func label(m *cluster.Metadata, name string) string {
	switch entry, verdict := m.Get(cluster.Label(name)); verdict {
	case model.Holds:
		return entry.Text
	case model.Fails:
		return "-"
	default:
		return "?"
	}
}

func TestMutators(t *testing.T) {
	merge := func(patch string) string { return "mutate: {patchStrategicMerge: " + patch + "}" }
	for _, tc := range []struct{ name, policy, key, namespace, pod string }{
		{"Gatekeeper matches all by default", assignMetadata("", "team", "value: a"), "team", "a", "a"},
		{"Gatekeeper never overwrites", assignMetadata("", "tier", "value: a"), "tier", "gold", "gold"},
		{"Gatekeeper quoted key", assignMetadata("scope: Namespaced", `"a.b/c"`, "value: a"), "a.b/c", "-", "a"},
		{"Gatekeeper inner star", assignMetadata("namespaces: ['s*p']", "team", "value: a"), "team", "-", "-"},
		{"Gatekeeper outer stars", assignMetadata("namespaces: ['*ho*']", "team", "value: a"), "team", "a", "a"},
		{"Gatekeeper generated name", assignMetadata("name: web-*", "team", "value: a"), "team", "-", "a"},
		{"Gatekeeper namespace selector", assignMetadata("namespaceSelector: {matchLabels: {tier: tin}}", "team", "value: a"), "team", "-", "-"},
		{"Gatekeeper from metadata", assignMetadata("", "team", "fromMetadata: {field: namespace}"), "team", "?", "?"},
		{
			"Gatekeeper excluded by its Config",
			assignMetadata("", "team", "value: a") + "\n---\n" + object("config.gatekeeper.sh/v1alpha1", "Config", `match: [{excludedNamespaces: [shop], processes: ["*"]}]`),
			"team", "-", "-",
		},
		{
			"Gatekeeper assigns to a template",
			object("mutations.gatekeeper.sh/v1", "Assign", "applyTo: [{groups: [apps], kinds: [Deployment]}], location: spec.template.metadata.labels.tier, parameters: {assign: {value: a}}"),
			"tier", "gold", "a",
		},
		{"Kyverno overwrites", kyverno("v1/Pod", merge("{metadata: {labels: {tier: a}}}")), "tier", "gold", "a"},
		{"Kyverno adds if absent", kyverno("'*'", merge("{metadata: {labels: {+(tier): a}}}")), "tier", "gold", "gold"},
		{"Kyverno stops at the workload", kyverno("Deployment", merge("{metadata: {labels: {team: a}}}")), "team", "-", "-"},
		{"Kyverno patches the template", kyverno("apps/*/Deployment", merge("{spec: {template: {metadata: {labels: {team: a}}}}}")), "team", "-", "a"},
		{"Kyverno subresource", kyverno("Pod/exec", merge("{metadata: {labels: {team: a}}}")), "team", "-", "-"},
		{"Kyverno variable value", kyverno("Pod", merge("{metadata: {labels: {team: '{{x}}'}}}")), "team", "-", "?"},
		{"Kyverno variable key", kyverno("Pod", merge("{metadata: {labels: {'{{x}}': a}}}")), "team", "-", "?"},
		{"Kyverno precondition", kyverno("Pod", "preconditions: {all: [{key: '{{x}}', operator: Equals, value: a}]}, "+merge("{metadata: {labels: {team: a}}}")), "team", "-", "?"},
		{"Kyverno excludes", kyverno("Pod", "exclude: {resources: {selector: {matchLabels: {app: 'w*'}}}}, "+merge("{metadata: {labels: {team: a}}}")), "team", "-", "-"},
		{"Kyverno JSON patch", kyverno("Namespace", `mutate: {patchesJson6902: '[{op: add, path: /metadata/labels/a~1b, value: c}]'}`), "a/b", "c", "-"},
		{"Kyverno mutates a target", kyverno("Secret", "mutate: {targets: [{kind: Namespace}], patchStrategicMerge: {metadata: {labels: {team: a}}}}"), "team", "?", "-"},
		{"CEL overwrites", mutation(onNamespaces, "applyConfiguration", `Object{metadata: Object.metadata{labels: {"tier": object.metadata.name}}}`), "tier", "shop", "gold"},
		{
			"CEL JSON patch",
			mutation(onPods, "jsonPatch", `[JSONPatch{op: "add", path: "/metadata/labels/" + jsonpatch.escapeKey("a/b"), value: namespaceObject.metadata.labels.tier}]`),
			"a/b", "-", "gold",
		},
		{"CEL reads the spec", mutation(onPods, "applyConfiguration", `Object{metadata: Object.metadata{labels: {"team": object.spec.nodeName}}}`), "team", "-", "?"},
		{"CEL leaves other keys", mutation(onPods, "applyConfiguration", `Object{metadata: Object.metadata{labels: {"team": object.spec.nodeName}}}`), "owner", "-", "-"},
		{"CEL condition fails", mutation(onPods+`, matchConditions: [{expression: "object.metadata.namespace == 'x'"}]`, "applyConfiguration", `Object{metadata: Object.metadata{labels: {"team": "a"}}}`), "team", "-", "-"},
		{
			"Kyverno's MutatingPolicy needs no binding",
			object("policies.kyverno.io/v1", "MutatingPolicy", onPods+`, mutations: [{applyConfiguration: {expression: 'Object{metadata: Object.metadata{labels: {"team": "a"}}}'}}]`),
			"team", "-", "a",
		},
	} {
		t.Run(tc.name, func(t *testing.T) {
			c := predict(t, tc.policy)
			assert.Equal(t, tc.namespace, label(&c.Namespace("shop").Metadata, tc.key), "namespace")
			assert.Equal(t, tc.pod, label(&c.Pods[0].Metadata, tc.key), "pod")
		})
	}
}

func TestSpecMutators(t *testing.T) {
	for policy, changes := range map[string]bool{
		kyverno("Pod", "mutate: {patchStrategicMerge: {spec: {containers: [{(name): '*', imagePullPolicy: Always}]}}}"):                   true,
		kyverno("Deployment", "mutate: {patchStrategicMerge: {spec: {replicas: 2}}}"):                                                     false,
		kyverno("Pod", "mutate: {patchStrategicMerge: {metadata: {labels: {a: b}}}}"):                                                     false,
		mutation(onPods, "applyConfiguration", "Object{spec: Object.spec{containers: object.spec.containers}}"):                           true,
		object("mutations.gatekeeper.sh/v1", "Assign", "applyTo: [{groups: [''], kinds: [Pod]}], location: 'spec.containers[name: *].x'"): true,
	} {
		assert.Equal(t, changes, predict(t, policy).Pods[0].SpecMutator != nil, policy)
	}
}

func TestDemands(t *testing.T) {
	constraint := func(spec string) string {
		return object("constraints.gatekeeper.sh/v1beta1", "K8sRequiredLabels", "match: {kinds: [{kinds: [Namespace]}]}, "+spec)
	}
	pattern := func(labels string) string { return "validate: {pattern: {metadata: {labels: {" + labels + "}}}}" }
	const huge = "[1,2,3,4,5,6,7,8,9,10]"
	for _, tc := range []struct{ name, policy, want string }{
		{"plain strings", constraint("parameters: {labels: [tier, team]}"), "refused Namespace team"},
		{"unanchored", constraint("parameters: {labels: [{key: tier, allowedRegex: ol}]}"), ""},
		{"dry run", constraint("enforcementAction: dryrun, parameters: {labels: [{key: tier, allowedRegex: ^ol}]}"), "reported Namespace tier"},

		{"either", kyverno("Pod", pattern("tier: 'tin | gold'")), ""},
		{"not", kyverno("Pod", pattern("tier: '!gold'")), "refused Pod tier"},
		{"present", kyverno("Pod", pattern("team: '*'")), "refused Pod team"},
		{"only if present", kyverno("Pod", pattern("=(team): a, =(tier): 'g?ld'")), ""},
		{"forbidden", kyverno("Pod", pattern("X(tier): 'null'")), "refused Pod tier"},
		{"condition holds", kyverno("Pod", pattern("(tier): gold, team: '?*'")), "refused Pod team"},
		{"condition fails", kyverno("Pod", pattern("(tier): tin, team: '?*'")), ""},
		{"condition in the spec", kyverno("Pod", "validate: {pattern: {metadata: {labels: {team: a}}, spec: {containers: [{<(image): x}]}}}"), "unknown Pod team"},
		{"on creation", kyverno("Pod", `preconditions: {any: [{key: "{{ request.operation || 'BACKGROUND' }}", operator: NotEquals, value: DELETE}]}, `+pattern("team: a")), "refused Pod team"},
		{"on deletion", kyverno("Pod", `preconditions: [{key: "{{request.operation}}", operator: AnyIn, value: [DELETE]}], `+pattern("team: a")), ""},
		{"the rule's action wins", kyverno("Pod", "validate: {failureAction: Audit, pattern: {metadata: {labels: {team: a}}}}"), "reported Pod team"},
		{"override", kyverno("Pod", "validate: {failureActionOverrides: [{action: Audit, namespaces: [sh*]}], pattern: {metadata: {labels: {team: a}}}}"), "reported Pod team"},
		{"workload", kyverno("Deployment", pattern("tier: '?*'")), "refused Deployment tier"},
		{"template", kyverno("Deployment", "validate: {pattern: {spec: {template: {metadata: {labels: {team: '?*'}}}}}}"), "refused Pod team"},
		{"one alternative", kyverno("Pod", "validate: {anyPattern: [{metadata: {labels: {team: a}}}, {metadata: {labels: {app: web}}}]}"), ""},
		{"no alternative", kyverno("Pod", "validate: {anyPattern: [{metadata: {labels: {a: a, b: b}}}, {metadata: {labels: {team: a}}}]}"), "refused Pod team"},
		{"alternative in the spec", kyverno("Pod", "validate: {anyPattern: [{metadata: {labels: {team: a}}}, {spec: {hostPID: false}}]}"), "unknown Pod team"},
		{"deny", kyverno("Namespace", "validate: {deny: {conditions: [{key: '{{request.object.metadata.labels.a}}'}]}}"), "unknown Namespace "},
		{"exception", kyverno("Pod", pattern("team: a")) + "\n---\n" + object("kyverno.io/v2", "PolicyException", "exceptions: [{policyName: p}]"), "unknown Pod team"},
		{"Kyverno's CEL", kyverno("Pod", `validate: {cel: {expressions: [{expression: "'team' in object.metadata.labels"}]}}`), "refused Pod team"},

		{"CEL holds", validation(onNamespaces, "object.metadata.labels.tier.startsWith('g')"), ""},
		{"CEL indexes a missing key", validation(onNamespaces, "object.metadata.labels['team'] != ''"), "refused Namespace team"},
		{"CEL ignores the error", validation(onNamespaces+", failurePolicy: Ignore", "object.metadata.labels['team'] != ''"), ""},
		{"CEL optional", validation(onNamespaces, "object.metadata.?labels.?team.orValue('') != ''"), "refused Namespace team"},
		{"CEL absent map", validation(onNamespaces, "has(object.metadata.annotations) && 'team' in object.metadata.annotations"), "refused Namespace team"},
		{"CEL guards an absent map", validation(onNamespaces, "!has(object.metadata.annotations) || object.metadata.annotations.a == 'b'"), ""},
		{"CEL list of keys", validation(onDeployments, "['app', 'team'].all(k, k in object.metadata.labels)"), "refused Deployment team"},
		{"CEL template", validation(onDeployments, "'team' in object.spec.template.metadata.labels"), "refused Pod team"},
		{"CEL variables", validation(onPods+", variables: [{name: l, expression: object.metadata.labels}]", "variables.l.tier == 'tin'"), "refused Pod tier"},
		{"CEL reads the spec", validation(onPods, "'team' in object.metadata.labels || object.spec.hostPID"), "unknown Pod team"},
		{"CEL unknown function", validation(onPods, "isQuantity(object.metadata.labels.tier)"), "unknown Pod tier"},
		{"CEL does not parse", validation(onPods, "labels((("), "unknown Pod "},
		{"CEL over its limit", validation(onPods, strings.Repeat(huge+".all(x, ", 9)+"!('team' in object.metadata.labels)"+strings.Repeat(")", 9)), "unknown Pod team"},
		{"CEL about the spec alone", validation(onPods, "object.spec.hostPID == false"), ""},
		{
			"CEL parameters",
			bound("ValidatingAdmissionPolicy", onNamespaces+`, paramKind: {apiVersion: v1, kind: ConfigMap}, validations: [{expression: "params.data.key in object.metadata.labels"}]`,
				"validationActions: [Warn], paramRef: {name: p, namespace: shop}") +
				"\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: p, namespace: shop}, data: {key: team}}",
			"reported Namespace team",
		},
	} {
		t.Run(tc.name, func(t *testing.T) {
			c := predict(t, tc.policy)
			var got []string
			for _, s := range []cluster.Subject{c.Namespace("shop").Subject(), c.Pods[0].Subject(), admission.Object(c, c.Pods[0].Owner)} {
				for _, d := range admission.Demands(c, s) {
					effect := map[bool]string{true: "refused", false: "reported"}[d.Breaks]
					if grade := map[model.Verdict]string{model.Fails: effect, model.Unknown: "unknown"}[d.Verdict]; grade != "" {
						got = append(got, fmt.Sprintf("%s %s %s", grade, d.Subject.Kind.Kind, d.Key.Name))
					}
				}
			}
			assert.Equal(t, tc.want, strings.Join(got, "; "))
		})
	}
}

func TestDoubtDoesNotDrawInAPolicy(t *testing.T) {
	c := predict(t, object("constraints.gatekeeper.sh/v1beta1", "K8sRequiredLabels",
		"match: {labelSelector: {matchLabels: {tenant: a}}}, parameters: {labels: [team]}"))
	n := c.Namespace("shop")
	n.Doubt = &model.Gap{Reason: "a chart was not rendered"}
	assert.Empty(t, admission.Demands(c, n.Subject()))
	n.Unknown = n.Doubt
	assert.Len(t, admission.Demands(c, n.Subject()), 1)
}

package apiserver

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

var webhookKind = model.GroupKind{Group: "admissionregistration.k8s.io", Kind: "MutatingWebhookConfiguration"}

// policyKinds are the kinds whose objects spell out what they add.
var policyKinds = []model.GroupKind{
	{Group: "admissionregistration.k8s.io", Kind: "MutatingAdmissionPolicy"},
	{Group: "kyverno.io", Kind: "ClusterPolicy"},
	{Group: "kyverno.io", Kind: "Policy"},
	{Group: "policies.kyverno.io", Kind: "MutatingPolicy"},
	{Group: "mutations.gatekeeper.sh", Kind: "Assign"},
	{Group: "mutations.gatekeeper.sh", Kind: "ModifySet"},
}

// findMutator returns a webhook that is called for an object's resource, or a
// policy that names both its kind and the field that it lacks, or nil.
func findMutator(c *cluster.Cluster, o *model.Object, field model.Path) *model.Object {
	for _, configuration := range c.OfKind(webhookKind) {
		if callsWebhook(configuration, o) {
			return configuration
		}
	}
	for _, kind := range policyKinds {
		for _, policy := range c.OfKind(kind) {
			if slices.ContainsFunc(mutationsOf(policy), func(text json.RawMessage) bool { return mayAdd(text, o, field) }) {
				return policy
			}
		}
	}
	return nil
}

func callsWebhook(configuration, o *model.Object) bool {
	var document struct {
		Webhooks []struct {
			Rules []struct {
				APIGroups []string `json:"apiGroups"`
				Resources []string `json:"resources"`
			} `json:"rules"`
		} `json:"webhooks"`
	}
	_ = configuration.Decode(&document) // What has the right shape is enough.
	for _, webhook := range document.Webhooks {
		for _, rule := range webhook.Rules {
			// A webhook for every group is a policy engine's, and its policies tell more.
			if slices.Contains(rule.APIGroups, o.Group) && (slices.Contains(rule.Resources, o.Resource) || slices.Contains(rule.Resources, "*")) {
				return true
			}
		}
	}
	return false
}

// mutationsOf returns the parts of a policy that mutate, each with its match.
func mutationsOf(policy *model.Object) []json.RawMessage {
	if policy.Group != "kyverno.io" {
		return []json.RawMessage{policy.JSON}
	}
	spec, _ := model.SpecOf[struct {
		Rules []json.RawMessage `json:"rules"`
	}](policy)
	return slices.DeleteFunc(spec.Rules, func(rule json.RawMessage) bool { return !bytes.Contains(rule, []byte(`"mutate":`)) })
}

// mayAdd reports whether a mutation names a field, and applies to the object's
// kind, to all kinds, or to the pods that the object makes.
func mayAdd(mutation json.RawMessage, o *model.Object, field model.Path) bool {
	text := string(mutation)
	names := func(word string) bool { return strings.Contains(text, word) }
	if len(field) == 0 {
		return false
	}
	namesField := names(field[len(field)-1]) && field[len(field)-1] != "name"
	if slices.Contains(field, "volumeMounts") {
		namesField = names("volumes")
	}
	namesKind := names(o.Kind+`"`) || names(`"`+o.Resource+`"`) || names(`["*"]`)
	namesItsPods := names(`Pod"`) && slices.Contains(field, "template")
	return namesField && (namesKind || namesItsPods)
}

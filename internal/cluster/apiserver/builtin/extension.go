package builtin

import (
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/synclint/synclint/internal/cluster/apiserver/fault"
)

// extensionChecks covers the kinds that extend the API server.
func extensionChecks() []check {
	return []check{
		on(checkDefinition),
		required[apiextensionsv1.CustomResourceDefinitionSpec]("group scope versions"),
		enum[apiextensionsv1.ResourceScope]("Namespaced Cluster"),
		required[apiextensionsv1.CustomResourceDefinitionNames]("plural kind"),
		spelt[apiextensionsv1.CustomResourceDefinitionNames](dnsLabel, "plural singular"),
		required[apiextensionsv1.CustomResourceDefinitionVersion]("name"),
		spelt[apiextensionsv1.CustomResourceDefinitionVersion](dnsLabel, "name"),

		required[admissionv1.ValidatingWebhook]("name sideEffects admissionReviewVersions"),
		required[admissionv1.MutatingWebhook]("name sideEffects admissionReviewVersions"),
		on(func(at *fault.Field, c *admissionv1.ValidatingWebhookConfiguration) {
			unique(at.In("webhooks"), c.Webhooks, "name", func(w admissionv1.ValidatingWebhook) string { return w.Name })
		}),
		on(func(at *fault.Field, c *admissionv1.MutatingWebhookConfiguration) {
			unique(at.In("webhooks"), c.Webhooks, "name", func(w admissionv1.MutatingWebhook) string { return w.Name })
		}),
		on(func(at *fault.Field, w *admissionv1.ValidatingWebhook) {
			checkWebhook(at, w.Name, w.TimeoutSeconds, w.AdmissionReviewVersions)
		}),
		on(func(at *fault.Field, w *admissionv1.MutatingWebhook) {
			checkWebhook(at, w.Name, w.TimeoutSeconds, w.AdmissionReviewVersions)
		}),
		on(func(at *fault.Field, c *admissionv1.WebhookClientConfig) {
			at.Forbid((c.URL == nil) == (c.Service == nil), "needs exactly one of url and service")
		}),
		required[admissionv1.ServiceReference]("namespace name"),
		on(func(at *fault.Field, s *admissionv1.ServiceReference) {
			if s.Port != nil {
				checkPort(at.In("port"), *s.Port)
			}
			if s.Path != nil {
				checkAbsolute(at.In("path"), *s.Path)
			}
		}),
		required[admissionv1.RuleWithOperations]("operations apiGroups apiVersions resources"),
		enum[admissionv1.OperationType]("CREATE UPDATE DELETE CONNECT *"),
		enum[admissionv1.ScopeType]("Cluster Namespaced *"),
		enum[admissionv1.FailurePolicyType]("Ignore Fail"),
		enum[admissionv1.MatchPolicyType]("Exact Equivalent"),
		enum[admissionv1.SideEffectClass]("None NoneOnDryRun"),
		enum[admissionv1.ReinvocationPolicyType]("Never IfNeeded"),
		required[admissionv1.ValidatingAdmissionPolicySpec]("matchConstraints"),
		required[admissionv1.ValidatingAdmissionPolicyBindingSpec]("policyName validationActions"),
		enum[admissionv1.ValidationAction]("Deny Warn Audit"),
	}
}

func checkWebhook(at *fault.Field, name string, timeout *int32, versions []string) {
	understood := func(version string) bool { return version == "v1" || version == "v1beta1" || !isKnown(version) }
	at.In("admissionReviewVersions").Forbid(len(versions) > 0 && !slices.ContainsFunc(versions, understood), "must include v1 or v1beta1")
	unique(at.In("admissionReviewVersions"), versions, "", itself)
	if name != "" && (!dnsName.allows(name) || strings.Count(name, ".") < 2) {
		at.In("name").Invalid(name, "must be a DNS name of at least three parts")
	}
	if timeout != nil {
		checkRange(at.In("timeoutSeconds"), *timeout, 1, 30)
	}
}

func checkDefinition(at *fault.Field, d *apiextensionsv1.CustomResourceDefinition) {
	s := &d.Spec
	name := s.Names.Plural + "." + s.Group
	if s.Names.Plural != "" && s.Group != "" && isKnown(name) {
		at.In("metadata", "name").OneOf(d.Name, name)
	}
	if s.Group != "" && !strings.Contains(s.Group, ".") {
		at.In("spec", "group").Invalid(s.Group, "must be a domain with at least one dot")
	}
	if s.Names.Kind != "" && !dnsLabel.allows(strings.ToLower(s.Names.Kind)) {
		at.In("spec", "names", "kind").Invalid(s.Names.Kind, "must have at most 63 letters, digits and hyphens")
	}
	versions := at.In("spec", "versions")
	unique(versions, s.Versions, "name", func(v apiextensionsv1.CustomResourceDefinitionVersion) string { return v.Name })
	stored := 0
	for i, v := range s.Versions {
		if v.Storage {
			stored++
		}
		hasSchema := v.Schema != nil && v.Schema.OpenAPIV3Schema != nil
		if hasSchema && !s.PreserveUnknownFields {
			checkSchemaTypes(versions.Item(i).In("schema", "openAPIV3Schema"), v.Schema.OpenAPIV3Schema)
		}
		// A definition first created as v1beta1 may go on without a schema.
		versions.Item(i).In("schema").Require("openAPIV3Schema", hasSchema || s.PreserveUnknownFields)
	}
	versions.Forbid(len(s.Versions) > 0 && stored != 1, "must mark exactly one version with storage: true")
}

// checkSchemaTypes checks that a schema gives every field a type.
func checkSchemaTypes(at *fault.Field, s *apiextensionsv1.JSONSchemaProps) {
	if s.Type == "" {
		at.Require("type", s.XIntOrString || isTrue(s.XPreserveUnknownFields))
	} else {
		at.In("type").OneOf(s.Type, "object", "array", "string", "integer", "number", "boolean")
	}
	at.Require("items", s.Type != "array" || s.Items != nil)
	for name, property := range s.Properties {
		checkSchemaTypes(at.In("properties", name), &property)
	}
	if s.Items != nil && s.Items.Schema != nil {
		checkSchemaTypes(at.In("items"), s.Items.Schema)
	}
}

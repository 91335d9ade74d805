package readers

import "github.com/synclint/synclint/internal/cluster"

// Keys that the code beside the table refers to.
var (
	readinessGate  = cluster.Label("elbv2.k8s.aws/pod-readiness-gate-inject")
	fargateLogging = cluster.Label("aws-observability")

	istioInjection        = cluster.Label("istio-injection")
	istioRevision         = cluster.Label("istio.io/rev")
	istioDataplane        = cluster.Label("istio.io/dataplane-mode")
	istioInject           = cluster.Label("sidecar.istio.io/inject")
	istioInjectAnnotation = cluster.Annotation("sidecar.istio.io/inject")

	azureUse      = cluster.Label("azure.workload.identity/use")
	azureClientID = cluster.Annotation("azure.workload.identity/client-id")

	vaultInject = cluster.Annotation("vault.hashicorp.com/agent-inject")
	vaultSecret = cluster.Annotation("vault.hashicorp.com/agent-inject-secret-")
	vaultRole   = cluster.Annotation("vault.hashicorp.com/role")

	argoManagedBy = cluster.Label("argocd.argoproj.io/managed-by")

	// PodIdentityBinding is the label by which a pod picks an AzureIdentityBinding.
	PodIdentityBinding = cluster.Label("aadpodidbinding")
	// LabelSync switches OpenShift's rewriting of Pod Security labels.
	LabelSync = cluster.Label("security.openshift.io/scc.podSecurityLabelSync")
)

// PodSecurityPrefix begins every label of Pod Security Admission.
const PodSecurityPrefix = "pod-security.kubernetes.io/"

const (
	istio       = "Istio"
	linkerd     = "Linkerd"
	mesh        = "membership of the Istio mesh"
	vault       = "the Vault injector"
	azure       = "Azure Workload Identity"
	podSecurity = "Pod Security Admission"
)

// table lists the keys that something is known to read. A row is all that the
// rules and explain need. docs/metadata.md repeats the table for users.
func table() []Row {
	return []Row{
		{
			Reader: "the AWS Load Balancer Controller", Key: readinessGate, On: Namespaces,
			Values: []string{"enabled"}, Off: []string{"disabled"},
			Gives: "readiness gates", Evidence: ipTargets,
		},
		{
			Reader: "the Fargate log router", Key: fargateLogging, On: Namespaces,
			Values: []string{"enabled"},
			Gives:  "Fargate logging", Evidence: fargateConfig,
		},
		{
			Reader: istio, Key: istioInjection, On: Namespaces,
			Values: []string{"enabled"}, Off: []string{"disabled"},
			Gives: mesh, Evidence: meshPolicies,
		},
		{Reader: istio, Key: istioRevision, On: Namespaces | Pods, Gives: mesh, Exempt: istioOwns, Idle: overruledOptIn},
		{Reader: istio, Key: istioDataplane, On: Namespaces | Pods, Values: []string{"ambient"}, Off: []string{"none"}, Gives: mesh, Exempt: istioOwns},
		{Reader: istio, Key: istioInject, On: Pods, Values: []string{"true"}, Off: []string{"false"}, Gives: mesh, Idle: overruledOptIn},
		{Reader: istio, Key: istioInjectAnnotation, On: Pods, Values: []string{"true"}, Off: []string{"false"}, Gives: mesh, Idle: annotatedOptIn},
		{
			Reader: linkerd, Key: cluster.Annotation("linkerd.io/inject"), On: Namespaces | Pods,
			Values: []string{"enabled", "ingress"}, Off: []string{"disabled"},
			Gives: "membership of the Linkerd mesh",
		},
		{Reader: "External Secrets", Evidence: secretStoreConditions},
		{Reader: "the Gateway API", Evidence: gatewayListeners},
		{
			Reader: azure, Key: azureUse, On: Pods,
			Values: []string{"true"}, Off: []string{"false"},
			Gives: "an Azure token", Evidence: annotatedAccounts,
		},
		{Reader: azure, Key: azureClientID, On: ServiceAccounts, Gives: "an Azure identity"},
		{Reader: "AAD Pod Identity", Key: PodIdentityBinding, On: Pods, Gives: "an Azure token"},
		{Reader: vault, Key: vaultInject, On: Pods, Off: []string{"false"}, Rejects: notBoolean, Gives: "the Vault agent", Evidence: vaultSecrets},
		{Reader: vault, Key: vaultRole, On: Pods, Gives: "a Vault role", Evidence: vaultLogins},
		{Reader: vault, Key: vaultSecret, Prefix: true, On: Pods, Gives: "a secret from Vault"},
		{Reader: "the Argo CD operator", Key: argoManagedBy, On: Namespaces, Gives: "Argo CD's access", Evidence: operatedInstances},
		{
			Reader: "OVN-Kubernetes", Key: cluster.Annotation("k8s.ovn.org/acl-logging"), On: Namespaces,
			Rejects: badACLLogging, Gives: "audit logging of network policies",
			Exempt: func(s cluster.Subject) bool { return s.Kind.Group == "policy.networking.k8s.io" }, // It reads it there too.
		},
		{Reader: "OpenShift's label synchroniser", Key: LabelSync, On: Namespaces, Values: []string{"true", "false"}, Gives: "its label sync setting"},
		{Reader: podSecurity, Key: cluster.Label(PodSecurityPrefix + "enforce"), On: Namespaces, Rejects: badLevel, Gives: "its enforced level"},
		{Reader: podSecurity, Key: cluster.Label(PodSecurityPrefix + "warn"), On: Namespaces, Rejects: badLevel, Neutral: "privileged", Gives: "its warnings"},
		{Reader: podSecurity, Key: cluster.Label(PodSecurityPrefix + "audit"), On: Namespaces, Rejects: badLevel, Neutral: "privileged", Gives: "its audit events"},
		{Reader: podSecurity, Key: cluster.Label(PodSecurityPrefix + "enforce-version"), On: Namespaces, Rejects: badVersion, Gives: "its pinned enforce version"},
		{Reader: podSecurity, Key: cluster.Label(PodSecurityPrefix + "warn-version"), On: Namespaces, Rejects: badVersion, Gives: "its pinned warn version"},
		{Reader: podSecurity, Key: cluster.Label(PodSecurityPrefix + "audit-version"), On: Namespaces, Rejects: badVersion, Gives: "its pinned audit version"},
	}
}

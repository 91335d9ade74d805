package kinds

import "strings"

// An api is a built-in group version, served from Kubernetes 1.since until
// before 1.until.
type api struct {
	apiVersion                string
	since, until              int
	namespaced, clusterScoped string
}

func (a api) group() string {
	if group, _, ok := strings.Cut(a.apiVersion, "/"); ok {
		return group
	}
	return ""
}

var builtin = []api{
	{"v1", 0, 0, "Binding ConfigMap Endpoints Event LimitRange PersistentVolumeClaim Pod PodTemplate ReplicationController ResourceQuota Secret Service ServiceAccount", "ComponentStatus Namespace Node PersistentVolume"},
	{"admissionregistration.k8s.io/v1", 16, 0, "", "MutatingWebhookConfiguration ValidatingWebhookConfiguration"},
	{"admissionregistration.k8s.io/v1", 30, 0, "", "ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding"},
	{"admissionregistration.k8s.io/v1", 36, 0, "", "MutatingAdmissionPolicy MutatingAdmissionPolicyBinding"},
	{"apiextensions.k8s.io/v1", 16, 0, "", "CustomResourceDefinition"},
	{"apiregistration.k8s.io/v1", 0, 0, "", "APIService"},
	{"apps/v1", 0, 0, "ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet", ""},
	{"authentication.k8s.io/v1", 0, 0, "", "SelfSubjectReview TokenReview"},
	{"authorization.k8s.io/v1", 0, 0, "LocalSubjectAccessReview", "SelfSubjectAccessReview SelfSubjectRulesReview SubjectAccessReview"},
	{"autoscaling/v1", 0, 0, "HorizontalPodAutoscaler", ""},
	{"autoscaling/v2", 23, 0, "HorizontalPodAutoscaler", ""},
	{"autoscaling/v2beta2", 0, 26, "HorizontalPodAutoscaler", ""},
	{"batch/v1", 0, 0, "CronJob Job", ""},
	{"batch/v1beta1", 0, 25, "CronJob", ""},
	{"certificates.k8s.io/v1", 19, 0, "", "CertificateSigningRequest"},
	{"coordination.k8s.io/v1", 0, 0, "Lease", ""},
	{"discovery.k8s.io/v1", 21, 0, "EndpointSlice", ""},
	{"events.k8s.io/v1", 19, 0, "Event", ""},
	{"extensions/v1beta1", 0, 22, "Ingress", ""},
	{"flowcontrol.apiserver.k8s.io/v1", 29, 0, "", "FlowSchema PriorityLevelConfiguration"},
	{"networking.k8s.io/v1", 0, 0, "Ingress NetworkPolicy", "IngressClass"},
	{"networking.k8s.io/v1", 33, 0, "", "IPAddress ServiceCIDR"},
	{"node.k8s.io/v1", 20, 0, "", "RuntimeClass"},
	{"policy/v1", 21, 0, "PodDisruptionBudget", ""},
	{"policy/v1beta1", 0, 25, "PodDisruptionBudget", "PodSecurityPolicy"},
	{"rbac.authorization.k8s.io/v1", 0, 0, "Role RoleBinding", "ClusterRole ClusterRoleBinding"},
	{"resource.k8s.io/v1", 34, 0, "ResourceClaim ResourceClaimTemplate", "DeviceClass ResourceSlice"},
	{"scheduling.k8s.io/v1", 0, 0, "", "PriorityClass"},
	{"storage.k8s.io/v1", 0, 0, "CSIStorageCapacity", "CSIDriver CSINode StorageClass VolumeAttachment"},
	{"storage.k8s.io/v1", 34, 0, "", "VolumeAttributesClass"},
}

// custom lists kinds whose definitions usually come from a chart that may not
// be at hand, and which a rule reads or whose scope the name would not betray.
var custom = []struct{ group, namespaced, clusterScoped string }{
	{"aadpodidentity.k8s.io", "AzureIdentity AzureIdentityBinding", ""},
	{"apiextensions.crossplane.io", "", "CompositeResourceDefinition Composition EnvironmentConfig"},
	{"apps.openshift.io", "DeploymentConfig", ""},
	{"argoproj.io", "AppProject Application ApplicationSet ArgoCD CronWorkflow Rollout WorkflowTemplate", "ClusterWorkflowTemplate"},
	{"awx.ansible.com", "AWX", ""},
	{"cert-manager.io", "Certificate Issuer", "ClusterIssuer"},
	{"cilium.io", "CiliumNetworkPolicy", "CiliumBGPAdvertisement CiliumBGPClusterConfig CiliumBGPPeerConfig CiliumBGPPeeringPolicy CiliumCIDRGroup CiliumClusterwideNetworkPolicy CiliumL2AnnouncementPolicy CiliumLoadBalancerIPPool"},
	{"console.openshift.io", "", "ConsoleLink ConsoleNotification ConsolePlugin"},
	{"elbv2.k8s.aws", "TargetGroupBinding", ""},
	{"external-secrets.io", "ExternalSecret PushSecret SecretStore", "ClusterExternalSecret ClusterSecretStore"},
	{"fluxcd.controlplane.io", "FluxInstance ResourceSet ResourceSetInputProvider", ""},
	{"gateway.networking.k8s.io", "GRPCRoute Gateway HTTPRoute ReferenceGrant TCPRoute TLSRoute UDPRoute", "GatewayClass"},
	{"helm.toolkit.fluxcd.io", "HelmRelease", ""},
	{"image.toolkit.fluxcd.io", "ImagePolicy ImageRepository ImageUpdateAutomation", ""},
	{"karpenter.sh", "", "NodePool"},
	{"kustomize.toolkit.fluxcd.io", "Kustomization", ""},
	{"kyverno.io", "Policy PolicyException", "ClusterPolicy"},
	{"machineconfiguration.openshift.io", "", "KubeletConfig MachineConfig MachineConfigPool"},
	{"monitoring.coreos.com", "Alertmanager PodMonitor Probe Prometheus PrometheusRule ScrapeConfig ServiceMonitor ThanosRuler", ""},
	{"mutations.gatekeeper.sh", "", "Assign AssignImage ModifySet"},
	{"nfd.k8s-sigs.io", "", "NodeFeatureRule"},
	{"notification.toolkit.fluxcd.io", "Alert Provider Receiver", ""},
	{"olm.operatorframework.io", "", "ClusterExtension"},
	{"operators.coreos.com", "CatalogSource ClusterServiceVersion OperatorGroup Subscription", ""},
	{"pkg.crossplane.io", "", "Configuration DeploymentRuntimeConfig Function Provider"},
	{"policies.kyverno.io", "", "MutatingPolicy ValidatingPolicy"},
	{"project.openshift.io", "", "Project"},
	{"security.istio.io", "AuthorizationPolicy PeerAuthentication", ""},
	{"security.openshift.io", "", "SecurityContextConstraints"},
	{"source.extensions.fluxcd.io", "ArtifactGenerator", ""},
	{"source.toolkit.fluxcd.io", "Bucket ExternalArtifact GitRepository HelmChart HelmRepository OCIRepository", ""},
	{"templates.gatekeeper.sh", "", "ConstraintTemplate"},
	{"trust.cert-manager.io", "", "Bundle"},
	{"user.openshift.io", "", "Group User"},
}

package references

import (
	"github.com/synclint/synclint/internal/cluster/rbac"
	"github.com/synclint/synclint/internal/model"
)

// A row describes the blocks of a kind that each name one object.
type row struct {
	// block is their dotted path, in which "*" stands for every item of a list.
	block string
	role  Role
	// to is the kind of the target, which a health check gives itself.
	// If kinds is set, a block's kind field may choose among them, and a block
	// that names any other kind is not judged.
	to    model.GroupKind
	kinds []string
	// name is the block's field with the name, if that is not called "name".
	name string
	// namespaced is true if a block's namespace field may name another namespace
	// than the referrer's.
	namespaced bool
	// part is what the block's partFields name within the target. defaultPart
	// applies if they are not set.
	part        PartKind
	partFields  []string
	defaultPart string
	// optional is true if the referrer works without the target. Such a row gives
	// no finding, and only shows that its target is in use.
	optional bool
	// unless tells a block that is no reference after all.
	unless func(object, block field) bool
}

const (
	sourceGroup  = model.FluxSourceGroup
	gatewayGroup = "gateway.networking.k8s.io"
	secretsGroup = "external-secrets.io"
	certsGroup   = "cert-manager.io"
)

func kind(group, name string) model.GroupKind { return model.GroupKind{Group: group, Kind: name} }

var (
	claimKind   = kind("", "PersistentVolumeClaim")
	ingressKind = kind("networking.k8s.io", "Ingress")
	gatewayKind = kind(gatewayGroup, "Gateway")
	gitKind     = kind(sourceGroup, "GitRepository")
	issuerKind  = kind(certsGroup, "Issuer")
	storeKind   = kind(secretsGroup, "SecretStore")

	sourceKinds = []string{"GitRepository", "OCIRepository", "HelmRepository", "HelmChart", "Bucket", "ExternalArtifact"}
	dataKinds   = []string{"ConfigMap", "Secret"}
	storeKinds  = []string{"SecretStore", "ClusterSecretStore"}
)

// rows lists the references by the kind of the referrer. Those of pods are in
// pods.go and those of Applications in argocd.go, as both are decoded already.
var rows = map[model.GroupKind][]row{
	model.KustomizationKind: {
		{block: "spec.dependsOn.*", role: Dependency, to: model.KustomizationKind, namespaced: true},
		{block: "spec.sourceRef", role: Source, to: gitKind, kinds: sourceKinds, namespaced: true},
		{block: "spec.postBuild.substituteFrom.*", role: Input, to: model.ConfigMapKind, kinds: dataKinds},
		{block: "spec.decryption.secretRef", role: Input, to: model.SecretKind},
		{block: "spec.healthChecks.*", role: HealthCheck, namespaced: true, unless: checksElsewhere},
		{block: "spec", name: "serviceAccountName", role: Input, to: model.ServiceAccountKind, optional: true},
	},
	model.HelmReleaseKind: {
		{block: "spec.dependsOn.*", role: Dependency, to: model.HelmReleaseKind, namespaced: true},
		{block: "spec.chart.spec.sourceRef", role: Source, to: gitKind, kinds: sourceKinds, namespaced: true},
		{block: "spec.chartRef", role: Source, to: gitKind, kinds: sourceKinds, namespaced: true},
		{
			block: "spec.valuesFrom.*", role: Values, to: model.ConfigMapKind, kinds: dataKinds,
			part: Key, partFields: []string{"valuesKey"}, defaultPart: "values.yaml",
		},
		{block: "spec", name: "serviceAccountName", role: Input, to: model.ServiceAccountKind, optional: true},
	},
	kind(sourceGroup, "HelmChart"): {{block: "spec.sourceRef", role: Source, to: gitKind, kinds: sourceKinds}},

	ingressKind: {
		ingressBackend("spec.defaultBackend.service"),
		ingressBackend("spec.rules.*.http.paths.*.backend.service"),
		{block: "spec.tls.*", name: "secretName", role: Provider, to: model.SecretKind, optional: true},
	},
	kind(gatewayGroup, "HTTPRoute"): routeRows,
	kind(gatewayGroup, "GRPCRoute"): routeRows,
	kind(gatewayGroup, "TLSRoute"):  routeRows,
	kind(gatewayGroup, "TCPRoute"):  routeRows,
	kind(gatewayGroup, "UDPRoute"):  routeRows,
	kind("route.openshift.io", "Route"): {
		{block: "spec.to", role: Backend, to: model.ServiceKind, kinds: []string{"Service"}},
	},

	kind("autoscaling", "HorizontalPodAutoscaler"): {
		{block: "spec.scaleTargetRef", role: Scaled, to: model.DeploymentKind, kinds: []string{"Deployment", "StatefulSet"}, unless: scalesCustomKind},
	},

	rbac.RoleBindingKind:        {{block: "roleRef", role: Grant, to: rbac.RoleKind, kinds: []string{"Role", "ClusterRole"}}},
	rbac.ClusterRoleBindingKind: {{block: "roleRef", role: Grant, to: rbac.ClusterRoleKind}},

	kind(certsGroup, "Certificate"): {{block: "spec.issuerRef", role: Provider, to: issuerKind, kinds: []string{"Issuer", "ClusterIssuer"}}},
	kind(secretsGroup, "ExternalSecret"): {
		{block: "spec.secretStoreRef", role: Provider, to: storeKind, kinds: storeKinds},
		{block: "spec.data.*.sourceRef.storeRef", role: Provider, to: storeKind, kinds: storeKinds},
		{block: "spec.dataFrom.*.sourceRef.storeRef", role: Provider, to: storeKind, kinds: storeKinds},
	},
	kind(secretsGroup, "ClusterExternalSecret"): {{block: "spec.externalSecretSpec.secretStoreRef", role: Provider, to: storeKind, kinds: storeKinds}},
	kind(secretsGroup, "PushSecret"):            {{block: "spec.secretStoreRefs.*", role: Provider, to: storeKind, kinds: storeKinds}},
}

var routeRows = []row{
	{
		block: "spec.parentRefs.*", role: Parent, to: gatewayKind, kinds: []string{"Gateway"}, namespaced: true,
		part: Listener, partFields: []string{"sectionName"},
	},
	{
		block: "spec.rules.*.backendRefs.*", role: Backend, to: model.ServiceKind, kinds: []string{"Service"}, namespaced: true,
		part: Port, partFields: []string{"port"},
	},
}

func ingressBackend(block string) row {
	return row{block: block, role: Backend, to: model.ServiceKind, part: Port, partFields: []string{"port.number", "port.name"}, unless: namesAction}
}

// namesAction tells the backend by which the AWS Load Balancer Controller is
// pointed at an annotation instead of a Service.
func namesAction(_, backend field) bool { return backend.get("port.name").text() == "use-annotation" }

// scalesCustomKind tells a target that only has the name of a built-in kind, such as OpenKruise's StatefulSet.
func scalesCustomKind(_, target field) bool {
	return target.get("apiVersion").text() != "apps/v1"
}

// checksElsewhere tells a Kustomization whose healthChecks do not name objects
// of its own cluster: wait replaces them, and kubeConfig sends them to another.
func checksElsewhere(kustomization, _ field) bool {
	return kustomization.get("spec.wait").mayBeTrue() || kustomization.get("spec.kubeConfig").value != nil
}

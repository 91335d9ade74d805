package kinds

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/synclint/synclint/internal/model"
)

// A Lifetime is the span of Kubernetes releases that serve a kind in one API version.
type Lifetime struct {
	APIVersion string
	// Since is the first minor release of Kubernetes 1 that serves it, and
	// Until the first that no longer does. Either is 0 if there is no such bound.
	Since, Until int
}

// Covers reports whether a release lies within the lifetime.
func (l Lifetime) Covers(release model.Version) bool {
	return release.AtLeast(1, l.Since) && (l.Until == 0 || !release.AtLeast(1, l.Until))
}

func (a api) lifetime() Lifetime { return Lifetime{a.apiVersion, a.since, a.until} }

// Lifetimes lists every API version that a built-in kind has ever had. The
// stable ones come first. It is empty for any other kind.
func Lifetimes(gk model.GroupKind) []Lifetime { return lifetimes()[gk] }

// Builtin lists every kind that Kubernetes has ever defined, in no order.
func Builtin() []model.GroupKind { return slices.Collect(maps.Keys(lifetimes())) }

var lifetimes = sync.OnceValue(func() map[model.GroupKind][]Lifetime {
	all := map[model.GroupKind][]Lifetime{}
	for _, a := range slices.Concat(builtin, unlisted) {
		for _, kind := range strings.Fields(a.namespaced + " " + a.clusterScoped) {
			gk := model.GroupKind{Group: a.group(), Kind: kind}
			all[gk] = append(all[gk], a.lifetime())
		}
	}
	return all
})

// unlisted holds the versions that charts are not told of: those long removed,
// and those that a feature gate or a recent release brings. The removals follow
// Kubernetes' Deprecated API Migration Guide.
var unlisted = []api{
	{"admissionregistration.k8s.io/v1alpha1", 0, 0, "", "MutatingAdmissionPolicy MutatingAdmissionPolicyBinding"},
	{"admissionregistration.k8s.io/v1alpha1", 0, 32, "", "ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding"},
	{"admissionregistration.k8s.io/v1beta1", 0, 0, "", "MutatingAdmissionPolicy MutatingAdmissionPolicyBinding"},
	{"admissionregistration.k8s.io/v1beta1", 0, 22, "", "MutatingWebhookConfiguration ValidatingWebhookConfiguration"},
	{"admissionregistration.k8s.io/v1beta1", 0, 34, "", "ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding"},
	{"apiextensions.k8s.io/v1beta1", 0, 22, "", "CustomResourceDefinition"},
	{"apiregistration.k8s.io/v1beta1", 0, 22, "", "APIService"},
	{"apps/v1beta1", 0, 16, "ControllerRevision Deployment StatefulSet", ""},
	{"apps/v1beta2", 0, 16, "ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet", ""},
	{"autoscaling/v2beta1", 0, 25, "HorizontalPodAutoscaler", ""},
	{"batch/v2alpha1", 0, 21, "CronJob", ""},
	{"certificates.k8s.io/v1", 0, 0, "PodCertificateRequest", "ClusterTrustBundle"},
	{"certificates.k8s.io/v1alpha1", 0, 0, "PodCertificateRequest", "ClusterTrustBundle"},
	{"certificates.k8s.io/v1beta1", 0, 0, "PodCertificateRequest", "ClusterTrustBundle"},
	{"certificates.k8s.io/v1beta1", 0, 22, "", "CertificateSigningRequest"},
	{"coordination.k8s.io/v1alpha2", 0, 0, "LeaseCandidate", ""},
	{"coordination.k8s.io/v1beta1", 0, 0, "LeaseCandidate", ""},
	{"coordination.k8s.io/v1beta1", 0, 22, "Lease", ""},
	{"discovery.k8s.io/v1beta1", 0, 25, "EndpointSlice", ""},
	{"events.k8s.io/v1beta1", 0, 25, "Event", ""},
	{"extensions/v1beta1", 0, 16, "DaemonSet Deployment NetworkPolicy ReplicaSet", "PodSecurityPolicy"},
	{"flowcontrol.apiserver.k8s.io/v1alpha1", 0, 21, "", "FlowSchema PriorityLevelConfiguration"},
	{"flowcontrol.apiserver.k8s.io/v1beta1", 0, 26, "", "FlowSchema PriorityLevelConfiguration"},
	{"flowcontrol.apiserver.k8s.io/v1beta2", 0, 29, "", "FlowSchema PriorityLevelConfiguration"},
	{"flowcontrol.apiserver.k8s.io/v1beta3", 0, 32, "", "FlowSchema PriorityLevelConfiguration"},
	{"networking.k8s.io/v1alpha1", 0, 0, "", "ClusterCIDR IPAddress ServiceCIDR"},
	{"networking.k8s.io/v1beta1", 0, 0, "", "IPAddress ServiceCIDR"},
	{"networking.k8s.io/v1beta1", 0, 22, "Ingress", "IngressClass"},
	{"node.k8s.io/v1alpha1", 0, 24, "", "RuntimeClass"},
	{"node.k8s.io/v1beta1", 0, 25, "", "RuntimeClass"},
	{"rbac.authorization.k8s.io/v1alpha1", 0, 23, "Role RoleBinding", "ClusterRole ClusterRoleBinding"},
	{"rbac.authorization.k8s.io/v1beta1", 0, 22, "Role RoleBinding", "ClusterRole ClusterRoleBinding"},
	{"resource.k8s.io/v1", 0, 0, "", "DeviceTaintRule"},
	{"resource.k8s.io/v1alpha2", 0, 31, "PodSchedulingContext ResourceClaim ResourceClaimTemplate", "ResourceClass"},
	{"resource.k8s.io/v1alpha3", 0, 0, "ResourceClaim ResourceClaimTemplate", "DeviceClass DeviceTaintRule ResourcePoolStatusRequest ResourceSlice"},
	{"resource.k8s.io/v1beta1", 0, 0, "ResourceClaim ResourceClaimTemplate", "DeviceClass ResourceSlice"},
	{"resource.k8s.io/v1beta2", 0, 0, "ResourceClaim ResourceClaimTemplate", "DeviceClass DeviceTaintRule ResourceSlice"},
	{"scheduling.k8s.io/v1alpha1", 0, 0, "Workload", ""},
	{"scheduling.k8s.io/v1alpha1", 0, 23, "", "PriorityClass"},
	{"scheduling.k8s.io/v1alpha2", 0, 0, "PodGroup Workload", ""},
	{"scheduling.k8s.io/v1alpha3", 0, 0, "CompositePodGroup PodGroup Workload", ""},
	{"scheduling.k8s.io/v1beta1", 0, 0, "PodGroup Workload", ""},
	{"scheduling.k8s.io/v1beta1", 0, 22, "", "PriorityClass"},
	{"storage.k8s.io/v1alpha1", 0, 0, "", "VolumeAttributesClass"},
	{"storage.k8s.io/v1alpha1", 0, 24, "CSIStorageCapacity", "VolumeAttachment"},
	{"storage.k8s.io/v1beta1", 0, 0, "", "VolumeAttributesClass"},
	{"storage.k8s.io/v1beta1", 0, 22, "", "CSIDriver CSINode StorageClass VolumeAttachment"},
	{"storage.k8s.io/v1beta1", 0, 27, "CSIStorageCapacity", ""},
}

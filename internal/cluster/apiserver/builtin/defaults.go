package builtin

import (
	"cmp"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
)

// These functions fill in the defaults within immutable fields, so that writing
// one out is no change (k8s.io/kubernetes, pkg/apis/core/v1/defaults.go).

func setDefault[T comparable](field *T, value T) { *field = cmp.Or(*field, value) }

func defaultPod(s *corev1.PodSpec) {
	setDefault(&s.DNSPolicy, corev1.DNSClusterFirst)
	setDefault(&s.SchedulerName, corev1.DefaultSchedulerName)
	setDefault(&s.SecurityContext, &corev1.PodSecurityContext{})
	setDefault(&s.TerminationGracePeriodSeconds, new(int64(corev1.DefaultTerminationGracePeriodSeconds)))
	setDefault(&s.ServiceAccountName, s.DeprecatedServiceAccount)
	s.DeprecatedServiceAccount = ""
	for _, containers := range [][]corev1.Container{s.InitContainers, s.Containers} {
		for i := range containers {
			defaultContainer(&containers[i])
		}
	}
	for i := range s.Volumes {
		defaultVolume(&s.Volumes[i].VolumeSource)
	}
}

func defaultContainer(c *corev1.Container) {
	setDefault(&c.ImagePullPolicy, pullPolicyFor(c.Image))
	setDefault(&c.TerminationMessagePath, corev1.TerminationMessagePathDefault)
	setDefault(&c.TerminationMessagePolicy, corev1.TerminationMessageReadFile)
	for i := range c.Ports {
		setDefault(&c.Ports[i].Protocol, corev1.ProtocolTCP)
	}
	for _, e := range c.Env {
		if e.ValueFrom != nil {
			defaultFieldSelector(e.ValueFrom.FieldRef)
		}
	}
	for _, p := range []*corev1.Probe{c.LivenessProbe, c.ReadinessProbe, c.StartupProbe} {
		defaultProbe(p)
	}
	if c.Lifecycle != nil {
		for _, handler := range []*corev1.LifecycleHandler{c.Lifecycle.PostStart, c.Lifecycle.PreStop} {
			if handler != nil {
				defaultRequest(handler.HTTPGet)
			}
		}
	}
}

// pullPolicyFor returns Always for the tag latest, which an image with neither
// a tag nor a digest has too.
func pullPolicyFor(image string) corev1.PullPolicy {
	name, _, hasDigest := strings.Cut(image[strings.LastIndex(image, "/")+1:], "@")
	_, tag, hasTag := strings.Cut(name, ":")
	untagged := !hasTag && !hasDigest && isKnown(name)
	if tag == "latest" || untagged {
		return corev1.PullAlways
	}
	return corev1.PullIfNotPresent
}

func defaultProbe(p *corev1.Probe) {
	if p == nil {
		return
	}
	setDefault(&p.TimeoutSeconds, 1)
	setDefault(&p.PeriodSeconds, 10)
	setDefault(&p.SuccessThreshold, 1)
	setDefault(&p.FailureThreshold, 3)
	defaultRequest(p.HTTPGet)
	if p.GRPC != nil {
		setDefault(&p.GRPC.Service, new(""))
	}
}

func defaultRequest(a *corev1.HTTPGetAction) {
	if a != nil {
		setDefault(&a.Path, "/")
		setDefault(&a.Scheme, corev1.URISchemeHTTP)
	}
}

func defaultFieldSelector(s *corev1.ObjectFieldSelector) {
	if s != nil {
		setDefault(&s.APIVersion, "v1")
	}
}

func defaultVolume(v *corev1.VolumeSource) {
	mode := new(int32(0o644))
	var files []corev1.DownwardAPIVolumeFile
	switch {
	case *v == corev1.VolumeSource{}:
		v.EmptyDir = &corev1.EmptyDirVolumeSource{}
	case v.Secret != nil:
		setDefault(&v.Secret.DefaultMode, mode)
	case v.ConfigMap != nil:
		setDefault(&v.ConfigMap.DefaultMode, mode)
	case v.HostPath != nil:
		setDefault(&v.HostPath.Type, new(corev1.HostPathUnset))
	case v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate != nil:
		defaultClaim(&v.Ephemeral.VolumeClaimTemplate.Spec)
	case v.DownwardAPI != nil:
		setDefault(&v.DownwardAPI.DefaultMode, mode)
		files = v.DownwardAPI.Items
	case v.Projected != nil:
		setDefault(&v.Projected.DefaultMode, mode)
		for _, source := range v.Projected.Sources {
			if source.ServiceAccountToken != nil {
				setDefault(&source.ServiceAccountToken.ExpirationSeconds, new(int64(3600)))
			}
			if source.DownwardAPI != nil {
				files = append(files, source.DownwardAPI.Items...)
			}
		}
	}
	for _, file := range files {
		defaultFieldSelector(file.FieldRef)
	}
}

func defaultClaim(s *corev1.PersistentVolumeClaimSpec) {
	setDefault(&s.VolumeMode, new(corev1.PersistentVolumeFilesystem))
}

func defaultPersistentSource(s *corev1.PersistentVolumeSource) {
	switch {
	case s.HostPath != nil:
		setDefault(&s.HostPath.Type, new(corev1.HostPathUnset))
	case s.ISCSI != nil:
		setDefault(&s.ISCSI.ISCSIInterface, "default")
	case s.RBD != nil:
		setDefault(&s.RBD.RBDPool, "rbd")
		setDefault(&s.RBD.RadosUser, "admin")
		setDefault(&s.RBD.Keyring, "/etc/ceph/keyring")
	case s.AzureDisk != nil:
		setDefault(&s.AzureDisk.CachingMode, new(corev1.AzureDataDiskCachingReadWrite))
		setDefault(&s.AzureDisk.Kind, new(corev1.AzureSharedBlobDisk))
		setDefault(&s.AzureDisk.FSType, new("ext4"))
		setDefault(&s.AzureDisk.ReadOnly, new(false))
	}
}

func defaultFailurePolicy(p *batchv1.PodFailurePolicy) {
	if p == nil {
		return
	}
	for _, rule := range p.Rules {
		for i := range rule.OnPodConditions {
			setDefault(&rule.OnPodConditions[i].Status, corev1.ConditionTrue)
		}
	}
}

package builtin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/synclint/synclint/internal/cluster/apiserver/fault"
)

func containerChecks() []check {
	return []check{
		required[corev1.Container]("name image"),
		spelt[corev1.Container](dnsLabel, "name"),
		on(checkContainer),
		enum[corev1.PullPolicy]("Always IfNotPresent Never"),
		enum[corev1.TerminationMessagePolicy]("File FallbackToLogsOnError"),
		enum[corev1.ContainerRestartPolicy]("Always OnFailure Never"),

		enum[corev1.Protocol]("TCP UDP SCTP"),
		required[corev1.ContainerPort]("containerPort"),
		spelt[corev1.ContainerPort](portName, "name"),
		on(func(at *fault.Field, p *corev1.ContainerPort) {
			checkPort(at.In("containerPort"), p.ContainerPort)
			if p.HostPort != 0 {
				checkPort(at.In("hostPort"), p.HostPort)
			}
		}),

		required[corev1.EnvVar]("name"),
		spelt[corev1.EnvVar](envName, "name"),
		on(func(at *fault.Field, e *corev1.EnvVar) {
			at.In("valueFrom").Forbid(e.Value != "" && isKnown(e.Value) && e.ValueFrom != nil, "cannot stand beside value")
		}),
		on(exactlyOne[corev1.EnvVarSource]),
		on(exactlyOne[corev1.EnvFromSource]),
		spelt[corev1.EnvFromSource](envName, "prefix"),
		required[corev1.ConfigMapKeySelector]("name key"),
		spelt[corev1.ConfigMapKeySelector](dnsName, "name"),
		spelt[corev1.ConfigMapKeySelector](dataKey, "key"),
		required[corev1.SecretKeySelector]("name key"),
		spelt[corev1.SecretKeySelector](dnsName, "name"),
		spelt[corev1.SecretKeySelector](dataKey, "key"),
		on(func(at *fault.Field, s *corev1.ConfigMapEnvSource) { checkEnvSource(at, s.Name) }),
		on(func(at *fault.Field, s *corev1.SecretEnvSource) { checkEnvSource(at, s.Name) }),
		required[corev1.ObjectFieldSelector]("fieldPath"),
		on(checkFieldSelector),
		required[corev1.ResourceFieldSelector]("resource"),
		on(checkResourceSelector),

		on(checkResources),
		required[corev1.VolumeMount]("name mountPath"),
		spelt[corev1.VolumeMount](relativePath, "subPath subPathExpr"),
		on(func(at *fault.Field, m *corev1.VolumeMount) {
			at.In("subPathExpr").Forbid(m.SubPath != "" && m.SubPathExpr != "", "cannot stand beside subPath")
		}),
		enum[corev1.MountPropagationMode]("None HostToContainer Bidirectional"),
		required[corev1.VolumeDevice]("name devicePath"),

		on(exactlyOne[corev1.ProbeHandler]),
		on(exactlyOne[corev1.LifecycleHandler]),
		atLeast[corev1.Probe](0, "initialDelaySeconds timeoutSeconds periodSeconds successThreshold failureThreshold"),
		atLeast[corev1.Probe](1, "terminationGracePeriodSeconds"),
		required[corev1.ExecAction]("command"),
		required[corev1.HTTPGetAction]("port"),
		on(func(at *fault.Field, a *corev1.HTTPGetAction) { checkPortOrName(at.In("port"), a.Port) }),
		enum[corev1.URIScheme]("HTTP HTTPS"),
		required[corev1.HTTPHeader]("name"),
		spelt[corev1.HTTPHeader](headerName, "name"),
		required[corev1.TCPSocketAction]("port"),
		on(func(at *fault.Field, a *corev1.TCPSocketAction) { checkPortOrName(at.In("port"), a.Port) }),
		required[corev1.GRPCAction]("port"),
		on(func(at *fault.Field, a *corev1.GRPCAction) { checkPort(at.In("port"), a.Port) }),
		atLeast[corev1.SleepAction](0, "seconds"),

		on(checkSecurityContext),
		enum[corev1.ProcMountType]("Default Unmasked"),
	}
}

func checkContainer(at *fault.Field, c *corev1.Container) {
	unique(at.In("ports"), c.Ports, "name", func(p corev1.ContainerPort) string { return p.Name })
	uniqueServerSide(at.In("ports"), c.Ports, "containerPort", func(p corev1.ContainerPort) string { return portKey(p.ContainerPort, p.Protocol) })
	uniqueServerSide(at.In("env"), c.Env, "name", func(e corev1.EnvVar) string { return e.Name })
	uniqueOnCreation(at.In("volumeMounts"), c.VolumeMounts, "mountPath", func(m corev1.VolumeMount) string { return m.MountPath })
	checkSingleSuccess(at.In("livenessProbe"), c.LivenessProbe)
	checkSingleSuccess(at.In("startupProbe"), c.StartupProbe)
	if c.ReadinessProbe != nil {
		at.In("readinessProbe", "terminationGracePeriodSeconds").Forbid(c.ReadinessProbe.TerminationGracePeriodSeconds != nil, "cannot be set in a readiness probe")
	}
	privileged := c.SecurityContext != nil && isTrue(c.SecurityContext.Privileged)
	for i, m := range c.VolumeMounts {
		if m.MountPropagation != nil && *m.MountPropagation == corev1.MountPropagationBidirectional && !privileged {
			at.In("securityContext", "privileged").Lacks(fmt.Sprintf("must be true, as volumeMounts[%d] is Bidirectional", i))
		}
	}
}

func portKey(port int32, protocol corev1.Protocol) string {
	if port == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%s", port, cmp.Or(protocol, corev1.ProtocolTCP))
}

func isTrue(flag *bool) bool { return flag != nil && *flag }

func checkSingleSuccess(at *fault.Field, p *corev1.Probe) {
	if p != nil && p.SuccessThreshold > 1 {
		at.In("successThreshold").Invalid(p.SuccessThreshold, "must be 1 in any but a readiness probe")
	}
}

// checkEnvSource allows a final hyphen, as the API server does here.
func checkEnvSource(at *fault.Field, name string) {
	at.Require("name", name != "")
	if name != "" && !strings.HasSuffix(name, "-") {
		dnsName.check(at.In("name"), name)
	}
}

func checkFieldSelector(at *fault.Field, s *corev1.ObjectFieldSelector) {
	if s.APIVersion != "" {
		at.In("apiVersion").OneOf(s.APIVersion, "v1")
	}
	subscripted := strings.HasPrefix(s.FieldPath, "metadata.labels['") || strings.HasPrefix(s.FieldPath, "metadata.annotations['")
	namesOneKey := subscripted && strings.HasSuffix(s.FieldPath, "']")
	// spec.host is an old name for spec.nodeName.
	if s.FieldPath == "" || namesOneKey || s.FieldPath == "spec.host" {
		return
	}
	allowed := []string{"metadata.name", "metadata.namespace", "metadata.uid"}
	if slices.Contains(at.Path(), "env") {
		allowed = append(allowed, "spec.nodeName", "spec.serviceAccountName", "status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs")
	} else {
		allowed = append(allowed, "metadata.labels", "metadata.annotations")
	}
	at.In("fieldPath").OneOf(s.FieldPath, allowed...)
}

func checkResourceSelector(at *fault.Field, s *corev1.ResourceFieldSelector) {
	if s.Resource != "" && !strings.Contains(s.Resource, ".hugepages-") {
		at.In("resource").OneOf(s.Resource,
			"limits.cpu", "limits.memory", "limits.ephemeral-storage", "requests.cpu", "requests.memory", "requests.ephemeral-storage")
	}
}

func checkResources(at *fault.Field, r *corev1.ResourceRequirements) {
	checkResourceList(at.In("limits"), r.Limits)
	checkResourceList(at.In("requests"), r.Requests)
	for name, request := range r.Requests {
		limit, limited := r.Limits[name]
		field := at.In("requests", string(name))
		// Only CPU, memory and storage can be overcommitted.
		exact := isExtended(name) || strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix)
		switch {
		case exact && !limited:
			at.In("limits").Require(string(name), false)
		case exact && request.Cmp(limit) != 0:
			field.Invalid(request.String(), "must equal its limit, "+limit.String())
		case limited && request.Cmp(limit) > 0:
			field.Invalid(request.String(), "must not exceed its limit, "+limit.String())
		}
	}
}

func isExtended(name corev1.ResourceName) bool {
	return strings.Contains(string(name), "/") && !strings.Contains(string(name), "kubernetes.io/")
}

func checkResourceList(at *fault.Field, list corev1.ResourceList) {
	checkResourceNames(at, list)
	for name, amount := range list {
		checkNotNegative(at.In(string(name)), amount)
		if isExtended(name) && amount.MilliValue()%1000 != 0 {
			at.In(string(name)).Invalid(amount.String(), "must be a whole number")
		}
	}
}

func checkResourceNames(at *fault.Field, list corev1.ResourceList) {
	standard := []string{"cpu", "memory", "ephemeral-storage"}
	for key := range list {
		name := string(key)
		switch {
		case slices.Contains(standard, name) || strings.HasPrefix(name, corev1.ResourceHugePagesPrefix):
		case strings.Contains(name, "/"):
			qualifiedName.check(at.In(name), name)
		default:
			at.In(name).Add(fault.Fault{
				Kind: fault.UnknownResource, Value: name, Meant: fault.Nearest(name, standard),
				Detail: "is no resource: use cpu, memory, ephemeral-storage, or a name with a domain",
			})
		}
	}
}

func checkNotNegative(at *fault.Field, amount resource.Quantity) {
	if amount.Sign() < 0 {
		at.Invalid(amount.String(), "must not be negative")
	}
}

func checkSecurityContext(at *fault.Field, c *corev1.SecurityContext) {
	checkID(at.In("runAsUser"), c.RunAsUser)
	checkID(at.In("runAsGroup"), c.RunAsGroup)
	if c.AllowPrivilegeEscalation == nil || *c.AllowPrivilegeEscalation {
		return
	}
	escalation := at.In("allowPrivilegeEscalation")
	escalation.Forbid(isTrue(c.Privileged), "cannot be false in a privileged container")
	escalation.Forbid(c.Capabilities != nil && slices.Contains(c.Capabilities.Add, "CAP_SYS_ADMIN"), "cannot be false beside CAP_SYS_ADMIN")
}

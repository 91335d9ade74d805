package builtin

import (
	"cmp"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/synclint/synclint/internal/cluster/apiserver/fault"
	"github.com/synclint/synclint/internal/model"
)

func podChecks() []check {
	return []check{
		required[corev1.PodSpec]("containers"),
		spelt[corev1.PodSpec](dnsName, "serviceAccountName nodeName priorityClassName runtimeClassName"),
		spelt[corev1.PodSpec](dnsLabel, "hostname subdomain"),
		atLeast[corev1.PodSpec](1, "activeDeadlineSeconds"),
		on(checkPodSpec),
		on(func(at *fault.Field, p *corev1.Pod) { checkMounts(at.In("spec"), &p.Spec, nil) }),
		on(func(at *fault.Field, p *corev1.PodTemplate) {
			checkMounts(at.In("template", "spec"), &p.Template.Spec, nil)
		}),
		enum[corev1.RestartPolicy]("Always OnFailure Never"),
		enum[corev1.DNSPolicy]("ClusterFirst ClusterFirstWithHostNet Default None"),
		enum[corev1.PreemptionPolicy]("PreemptLowerPriority Never"),
		enum[corev1.OSName]("linux windows"),
		required[corev1.PodOS]("name"),
		required[corev1.PodReadinessGate]("conditionType"),
		spelt[corev1.PodReadinessGate](qualifiedName, "conditionType"),
		required[corev1.HostAlias]("ip"),
		spelt[corev1.HostAlias](ipAddress, "ip"),
		on(func(at *fault.Field, a *corev1.HostAlias) { dnsName.checkEach(at.In("hostnames"), a.Hostnames) }),
		required[corev1.PodDNSConfigOption]("name"),
		on(checkDNSConfig),

		on(checkPodSecurityContext),
		enum[corev1.PodFSGroupChangePolicy]("OnRootMismatch Always"),
		enum[corev1.SupplementalGroupsPolicy]("Merge Strict"),
		required[corev1.Sysctl]("name"),
		enum[corev1.SeccompProfileType]("RuntimeDefault Localhost Unconfined"),
		enum[corev1.AppArmorProfileType]("RuntimeDefault Localhost Unconfined"),
		on(func(at *fault.Field, p *corev1.SeccompProfile) { checkProfile(at, string(p.Type), p.LocalhostProfile) }),
		on(func(at *fault.Field, p *corev1.AppArmorProfile) { checkProfile(at, string(p.Type), p.LocalhostProfile) }),
	}
}

func checkPodSpec(at *fault.Field, s *corev1.PodSpec) {
	containerName := func(c corev1.Container) string { return c.Name }
	uniqueOnCreation(at.In("containers"), s.Containers, "name", containerName)
	uniqueOnCreation(at.In("initContainers"), s.InitContainers, "name", containerName)
	uniqueOnCreation(at.In("volumes"), s.Volumes, "name", func(v corev1.Volume) string { return v.Name })
	uniqueServerSide(at.In("imagePullSecrets"), s.ImagePullSecrets, "name", func(r corev1.LocalObjectReference) string { return r.Name })
	uniqueServerSide(at.In("hostAliases"), s.HostAliases, "ip", func(a corev1.HostAlias) string { return a.IP })
	unique(at.In("topologySpreadConstraints"), s.TopologySpreadConstraints, "topologyKey", func(c corev1.TopologySpreadConstraint) string {
		return c.TopologyKey + ", " + string(c.WhenUnsatisfiable)
	})
	checkLabels(at.In("nodeSelector"), s.NodeSelector)
	if s.DNSPolicy == corev1.DNSNone {
		at.In("dnsConfig").Require("nameservers", s.DNSConfig != nil && len(s.DNSConfig.Nameservers) > 0)
	}
	sharesProcesses := s.ShareProcessNamespace != nil && *s.ShareProcessNamespace
	at.In("shareProcessNamespace").Forbid(sharesProcesses && s.HostPID, "cannot stand beside hostPID")
	at.In("ephemeralContainers").Forbid(len(s.EphemeralContainers) > 0, "cannot be set by a manifest")
	for i := range s.InitContainers {
		checkInitContainer(at.In("initContainers").Item(i), &s.InitContainers[i], s)
	}
	checkHostPorts(at, s)
}

func checkInitContainer(at *fault.Field, c *corev1.Container, pod *corev1.PodSpec) {
	sameName := func(other corev1.Container) bool { return other.Name == c.Name }
	if c.Name != "" && slices.ContainsFunc(pod.Containers, sameName) {
		at.In("name").Invalid(c.Name, "is also the name of a container")
	}
	if c.RestartPolicy != nil {
		return
	}
	const detail = "needs restartPolicy: Always in an init container"
	at.In("lifecycle").Forbid(c.Lifecycle != nil, detail)
	at.In("livenessProbe").Forbid(c.LivenessProbe != nil, detail)
	at.In("readinessProbe").Forbid(c.ReadinessProbe != nil, detail)
	at.In("startupProbe").Forbid(c.StartupProbe != nil, detail)
}

func checkHostPorts(at *fault.Field, s *corev1.PodSpec) {
	type binding struct {
		ip       string
		port     int32
		protocol corev1.Protocol
	}
	var taken []binding
	for i, c := range s.Containers {
		for k, port := range c.Ports {
			if port.HostPort == 0 {
				continue
			}
			hostPort := at.In("containers").Item(i).In("ports").Item(k).In("hostPort")
			if s.HostNetwork && port.ContainerPort != 0 && port.HostPort != port.ContainerPort {
				hostPort.Invalid(port.HostPort, "must equal containerPort under hostNetwork")
			}
			b := binding{port.HostIP, port.HostPort, cmp.Or(port.Protocol, corev1.ProtocolTCP)}
			if slices.Contains(taken, b) {
				hostPort.Invalid(port.HostPort, "is taken by an earlier port")
			}
			taken = append(taken, b)
		}
	}
}

// checkMounts checks that each mount names a volume, or one of a StatefulSet's
// claim templates.
func checkMounts(at *fault.Field, s *corev1.PodSpec, claims []corev1.PersistentVolumeClaim) {
	var names []string
	for _, v := range s.Volumes {
		names = append(names, v.Name)
	}
	for _, claim := range claims {
		names = append(names, claim.Name)
	}
	if slices.ContainsFunc(names, model.IsUnknown) {
		return
	}
	check := func(list string, containers []corev1.Container) {
		for i, c := range containers {
			for k, mount := range c.VolumeMounts {
				if mount.Name == "" || slices.Contains(names, mount.Name) {
					continue
				}
				at.In(list).Item(i).In("volumeMounts").Item(k).In("name").Add(fault.Fault{
					Kind: fault.Missing, Value: mount.Name, Detail: "names no volume of the pod", Meant: fault.Nearest(mount.Name, names),
				})
			}
		}
	}
	check("initContainers", s.InitContainers)
	check("containers", s.Containers)
}

func checkDNSConfig(at *fault.Field, c *corev1.PodDNSConfig) {
	ipAddress.checkEach(at.In("nameservers"), c.Nameservers)
	at.In("nameservers").Forbid(len(c.Nameservers) > 3, "must have at most 3 items")
	for i, domain := range c.Searches {
		// Since 1.33 a domain may be "." or hold underscores.
		relaxed := strings.ReplaceAll(strings.TrimSuffix(domain, "."), "_", "a")
		if domain != "." && !dnsName.allows(relaxed) {
			at.In("searches").Item(i).Invalid(domain, dnsName.detail)
		}
	}
}

func checkPodSecurityContext(at *fault.Field, c *corev1.PodSecurityContext) {
	checkID(at.In("runAsUser"), c.RunAsUser)
	checkID(at.In("runAsGroup"), c.RunAsGroup)
	checkID(at.In("fsGroup"), c.FSGroup)
	for i, group := range c.SupplementalGroups {
		checkID(at.In("supplementalGroups").Item(i), &group)
	}
	unique(at.In("sysctls"), c.Sysctls, "name", func(s corev1.Sysctl) string { return s.Name })
	for i, s := range c.Sysctls {
		if strings.ToLower(s.Name) != s.Name || strings.ContainsAny(s.Name, " $:") {
			at.In("sysctls").Item(i).In("name").Invalid(s.Name, "must be the name of a kernel parameter")
		}
	}
}

func checkID(at *fault.Field, id *int64) {
	if id != nil {
		checkRange(at, *id, 0, math.MaxInt32)
	}
}

// checkProfile checks a seccomp or AppArmor profile.
func checkProfile(at *fault.Field, kind string, file *string) {
	at.Require("type", kind != "")
	switch kind {
	case "Localhost":
		at.Require("localhostProfile", file != nil)
	case "RuntimeDefault", "Unconfined":
		at.In("localhostProfile").Forbid(file != nil, "needs the type Localhost")
	}
}

func schedulingChecks() []check {
	return []check{
		enum[corev1.TaintEffect]("NoSchedule PreferNoSchedule NoExecute"),
		spelt[corev1.Toleration](qualifiedName, "key"),
		on(checkToleration),
		required[corev1.NodeSelector]("nodeSelectorTerms"),
		required[corev1.NodeSelectorRequirement]("key operator"),
		spelt[corev1.NodeSelectorRequirement](qualifiedName, "key"),
		enum[corev1.NodeSelectorOperator]("In NotIn Exists DoesNotExist Gt Lt"),
		on(func(at *fault.Field, r *corev1.NodeSelectorRequirement) {
			checkOperands(at, string(r.Operator), r.Values)
		}),
		on(func(at *fault.Field, s *corev1.NodeSelector) {
			for i, term := range s.NodeSelectorTerms {
				for k, r := range term.MatchExpressions {
					labelValue.checkEach(at.In("nodeSelectorTerms").Item(i).In("matchExpressions").Item(k).In("values"), r.Values)
				}
			}
		}),
		on(func(at *fault.Field, t *corev1.PreferredSchedulingTerm) { checkWeight(at, t.Weight) }),
		on(func(at *fault.Field, t *corev1.WeightedPodAffinityTerm) { checkWeight(at, t.Weight) }),
		required[corev1.PodAffinityTerm]("topologyKey"),
		spelt[corev1.PodAffinityTerm](qualifiedName, "topologyKey"),
		on(func(at *fault.Field, t *corev1.PodAffinityTerm) {
			dnsLabel.checkEach(at.In("namespaces"), t.Namespaces)
		}),
		required[corev1.TopologySpreadConstraint]("maxSkew topologyKey whenUnsatisfiable"),
		atLeast[corev1.TopologySpreadConstraint](1, "maxSkew minDomains"),
		enum[corev1.UnsatisfiableConstraintAction]("DoNotSchedule ScheduleAnyway"),
		enum[corev1.NodeInclusionPolicy]("Honor Ignore"),
	}
}

func checkWeight(at *fault.Field, weight int32) {
	at.Require("weight", weight != 0)
	checkRange(at.In("weight"), weight, 1, 100)
}

func checkToleration(at *fault.Field, t *corev1.Toleration) {
	switch t.Operator {
	case "", corev1.TolerationOpEqual:
		labelValue.check(at.In("value"), t.Value)
		at.In("operator").Forbid(t.Key == "", "must be Exists where there is no key")
	case corev1.TolerationOpExists:
		at.In("value").Forbid(t.Value != "" && isKnown(t.Value), "must be empty for the operator Exists")
	case "Gt", "Lt": // A feature gate decides.
	default:
		at.In("operator").OneOf(string(t.Operator), "Equal", "Exists")
	}
	if t.TolerationSeconds != nil && isKnown(t.Effect) {
		at.In("tolerationSeconds").Forbid(t.Effect != corev1.TaintEffectNoExecute, "needs the effect NoExecute")
	}
}

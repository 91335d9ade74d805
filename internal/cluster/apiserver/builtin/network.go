package builtin

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/synclint/synclint/internal/cluster/apiserver/fault"
)

func serviceChecks() []check {
	return []check{
		enum[corev1.ServiceType]("ClusterIP NodePort LoadBalancer ExternalName"),
		enum[corev1.ServiceAffinity]("ClientIP None"),
		enum[corev1.ServiceExternalTrafficPolicy]("Cluster Local"),
		enum[corev1.ServiceInternalTrafficPolicy]("Cluster Local"),
		enum[corev1.IPFamily]("IPv4 IPv6"),
		enum[corev1.IPFamilyPolicy]("SingleStack PreferDualStack RequireDualStack"),
		spelt[corev1.ServiceSpec](qualifiedName, "loadBalancerClass"),
		on(checkService),
		on(checkServiceType),
		required[corev1.ServicePort]("port"),
		spelt[corev1.ServicePort](dnsLabel, "name"),
		spelt[corev1.ServicePort](qualifiedName, "appProtocol"),
		on(func(at *fault.Field, p *corev1.ServicePort) {
			checkPort(at.In("port"), p.Port)
			if p.NodePort != 0 {
				checkPort(at.In("nodePort"), p.NodePort)
			}
			if p.TargetPort != intstr.FromInt32(0) && p.TargetPort != intstr.FromString("") {
				checkPortOrName(at.In("targetPort"), p.TargetPort)
			}
		}),

		required[corev1.EndpointAddress]("ip"),
		spelt[corev1.EndpointAddress](ipAddress, "ip"),
		required[corev1.EndpointPort]("port"),
		spelt[corev1.EndpointPort](dnsLabel, "name"),
		on(func(at *fault.Field, p *corev1.EndpointPort) { checkPort(at.In("port"), p.Port) }),
		required[discoveryv1.EndpointSlice]("addressType"),
		enum[discoveryv1.AddressType]("IPv4 IPv6 FQDN"),
		required[discoveryv1.Endpoint]("addresses"),
	}
}

func checkService(at *fault.Field, s *corev1.ServiceSpec) {
	ports := at.In("ports")
	unique(ports, s.Ports, "name", func(p corev1.ServicePort) string { return p.Name })
	uniqueOnCreation(ports, s.Ports, "port", func(p corev1.ServicePort) string { return portKey(p.Port, p.Protocol) })
	unique(ports, s.Ports, "nodePort", func(p corev1.ServicePort) string { return portKey(p.NodePort, p.Protocol) })
	for i, port := range s.Ports {
		if port.Name == "" && len(s.Ports) > 1 {
			ports.Item(i).In("name").Lacks("is required where there are several ports")
		}
	}
	checkLabels(at.In("selector"), s.Selector)
	ipAddress.checkEach(at.In("externalIPs"), s.ExternalIPs)
	unique(at.In("ipFamilies"), s.IPFamilies, "", itself)
	checkNoneEmpty(at.In("ipFamilies"), s.IPFamilies)
	for i, text := range s.LoadBalancerSourceRanges {
		cidr.check(at.In("loadBalancerSourceRanges").Item(i), strings.TrimSpace(text))
	}
	if s.ClusterIP != "" && s.ClusterIP != corev1.ClusterIPNone && !isIP(s.ClusterIP) {
		at.In("clusterIP").Add(fault.Fault{
			Value: s.ClusterIP, Detail: "must be None or an IP address", Meant: fault.Nearest(s.ClusterIP, []string{corev1.ClusterIPNone}),
		})
	}
}

// checkServiceType checks the fields that only some types of Service have.
func checkServiceType(at *fault.Field, s *corev1.ServiceSpec) {
	headless := s.ClusterIP == corev1.ClusterIPNone || slices.Contains(s.ClusterIPs, corev1.ClusterIPNone)
	switch s.Type {
	case corev1.ServiceTypeExternalName:
		at.Require("externalName", s.ExternalName != "")
		dnsName.check(at.In("externalName"), strings.TrimSuffix(s.ExternalName, "."))
		at.In("clusterIP").Forbid(s.ClusterIP != "" && isKnown(s.ClusterIP), "cannot be set for the type ExternalName")
	case "", corev1.ServiceTypeClusterIP:
		at.Require("ports", len(s.Ports) > 0 || headless || !isKnown(s.ClusterIP))
		for i, port := range s.Ports {
			at.In("ports").Item(i).In("nodePort").Forbid(port.NodePort != 0, "needs the type NodePort or LoadBalancer")
		}
		at.In("externalTrafficPolicy").Forbid(s.ExternalTrafficPolicy != "" && len(s.ExternalIPs) == 0, "needs the type NodePort or LoadBalancer")
	case corev1.ServiceTypeNodePort, corev1.ServiceTypeLoadBalancer:
		at.Require("ports", len(s.Ports) > 0)
		at.In("clusterIP").Forbid(headless, "cannot be None for the type "+string(s.Type))
	default:
		return
	}
	if s.Type != corev1.ServiceTypeLoadBalancer {
		const detail = "needs the type LoadBalancer"
		at.In("loadBalancerSourceRanges").Forbid(len(s.LoadBalancerSourceRanges) > 0, detail)
		at.In("loadBalancerClass").Forbid(s.LoadBalancerClass != nil, detail)
		at.In("allocateLoadBalancerNodePorts").Forbid(s.AllocateLoadBalancerNodePorts != nil, detail)
	}
}

func networkChecks() []check {
	return []check{
		spelt[networkingv1.IngressSpec](dnsName, "ingressClassName"),
		on(func(at *fault.Field, s *networkingv1.IngressSpec) {
			if len(s.Rules) == 0 && s.DefaultBackend == nil {
				at.In("rules").Lacks("is required, unless there is a defaultBackend")
			}
		}),
		on(func(at *fault.Field, r *networkingv1.IngressRule) {
			if r.Host != "" {
				checkHost(at.In("host"), r.Host)
				at.In("host").Forbid(isIP(r.Host), "must be a DNS name, not an IP address")
			}
		}),
		spelt[networkingv1.IngressTLS](dnsName, "secretName"),
		on(func(at *fault.Field, t *networkingv1.IngressTLS) {
			for i, host := range t.Hosts {
				checkHost(at.In("hosts").Item(i), host)
			}
		}),
		required[networkingv1.HTTPIngressRuleValue]("paths"),
		enum[networkingv1.PathType]("Exact Prefix ImplementationSpecific"),
		on(checkIngressPath),
		on(exactlyOne[networkingv1.IngressBackend]),
		required[networkingv1.IngressServiceBackend]("name"),
		spelt[networkingv1.IngressServiceBackend](dnsLabel, "name"),
		spelt[networkingv1.ServiceBackendPort](portName, "name"),
		on(checkBackendPort),
		required[networkingv1.IngressClassSpec]("controller"),
		on(func(at *fault.Field, s *networkingv1.IngressClassSpec) {
			domain, path, _ := strings.Cut(s.Controller, "/")
			if s.Controller != "" && (path == "" || !dnsName.allows(domain)) {
				at.In("controller").Invalid(s.Controller, "must be a domain and a path, such as example.com/ingress")
			}
		}),

		enum[networkingv1.PolicyType]("Ingress Egress"),
		on(func(at *fault.Field, s *networkingv1.NetworkPolicySpec) {
			checkNoneEmpty(at.In("policyTypes"), s.PolicyTypes)
			at.In("policyTypes").Forbid(len(s.PolicyTypes) > 2, "must have at most 2 items")
		}),
		on(checkPolicyPort),
		on(checkPolicyPeer),
		required[networkingv1.IPBlock]("cidr"),
		spelt[networkingv1.IPBlock](cidr, "cidr"),
		on(func(at *fault.Field, b *networkingv1.IPBlock) {
			cidr.checkEach(at.In("except"), b.Except)
			for i, except := range b.Except {
				if !contains(b.CIDR, except) {
					at.In("except").Item(i).Invalid(except, "must lie within cidr")
				}
			}
		}),
	}
}

func checkHost(at *fault.Field, host string) {
	if !dnsName.allows(strings.TrimPrefix(host, "*.")) {
		at.Invalid(host, `must be a DNS name in lower case, which may begin with "*."`)
	}
}

func checkIngressPath(at *fault.Field, p *networkingv1.HTTPIngressPath) {
	at.Require("pathType", p.PathType != nil && *p.PathType != "")
	checkAbsolute(at.In("path"), p.Path)
	pathType := ptr.Deref(p.PathType, "")
	if pathType != networkingv1.PathTypeExact && pathType != networkingv1.PathTypePrefix {
		return
	}
	at.Require("path", p.Path != "")
	for _, sequence := range []string{"//", "/./", "/../", "%2f", "%2F"} {
		if strings.Contains(p.Path, sequence) {
			at.In("path").Invalid(p.Path, "must not hold "+sequence)
		}
	}
}

func checkBackendPort(at *fault.Field, p *networkingv1.ServiceBackendPort) {
	switch {
	case p.Name != "" && p.Number != 0:
		at.In("number").Forbid(true, "cannot stand beside name")
	case p.Number != 0:
		checkPort(at.In("number"), p.Number)
	case p.Name == "":
		at.Lacks("needs a name or a number")
	}
}

func checkPolicyPort(at *fault.Field, p *networkingv1.NetworkPolicyPort) {
	if p.Port != nil {
		checkPortOrName(at.In("port"), *p.Port)
	}
	if p.EndPort == nil {
		return
	}
	at.Require("port", p.Port != nil)
	if p.Port != nil {
		at.In("endPort").Forbid(p.Port.Type == intstr.String, "needs a port that is a number")
		checkRange(at.In("endPort"), *p.EndPort, max(p.Port.IntVal, 1), 65535)
	}
}

func checkPolicyPeer(at *fault.Field, p *networkingv1.NetworkPolicyPeer) {
	selects := p.PodSelector != nil || p.NamespaceSelector != nil
	at.In("ipBlock").Forbid(selects && p.IPBlock != nil, "cannot stand beside a selector")
	if !selects && p.IPBlock == nil {
		at.Lacks("needs one of podSelector, namespaceSelector or ipBlock")
	}
}

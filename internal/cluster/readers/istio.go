package readers

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/pods"
	"github.com/synclint/synclint/internal/model"
)

// meshSettings is what the installation of Istio says about injection.
type meshSettings struct {
	roots     []string
	byDefault bool
	// annotationOptsIn is true of OpenShift Service Mesh 2.
	annotationOptsIn bool
}

type istioValues struct {
	Webhook struct {
		ByDefault bool `json:"enableNamespacesByDefault"`
	} `json:"sidecarInjectorWebhook"`
	MeshConfig struct {
		RootNamespace string `json:"rootNamespace"`
	} `json:"meshConfig"`
}

var meshOf = cluster.Derive(func(c *cluster.Cluster) meshSettings {
	m := meshSettings{roots: []string{"istio-system", "aks-istio-system"}}
	add := func(namespace string, v istioValues) {
		m.roots = append(m.roots, namespace, v.MeshConfig.RootNamespace)
		m.byDefault = m.byDefault || v.Webhook.ByDefault
	}
	for _, chart := range c.Charts("istiod") {
		var values istioValues
		_ = chart.Values.Decode(&values) // A value of the wrong type keeps its default.
		add(chart.Namespace, values)
	}
	for _, kind := range []model.GroupKind{{Group: "install.istio.io", Kind: "IstioOperator"}, {Group: "sailoperator.io", Kind: "Istio"}} {
		for _, o := range c.OfKind(kind) {
			spec, _ := model.SpecOf[struct {
				istioValues
				Namespace string      `json:"namespace"`
				Values    istioValues `json:"values"`
			}](o)
			add(spec.Namespace, spec.istioValues)
			add(spec.Namespace, spec.Values)
		}
	}
	for _, kind := range []string{"ServiceMeshControlPlane", "ServiceMeshMemberRoll", "ServiceMeshMember"} {
		m.annotationOptsIn = m.annotationOptsIn || len(c.OfKind(model.GroupKind{Group: "maistra.io", Kind: kind})) > 0
	}
	return m
})

func has(m *cluster.Metadata, key cluster.Key, values ...string) model.Verdict {
	if len(values) == 0 {
		return cluster.Want{Key: key}.Check(m)
	}
	return cluster.WantValue(key, values...).Check(m)
}

// refusesSidecar covers the pods that the injector passes over, in any namespace.
func refusesSidecar(p *cluster.Pod) model.Verdict {
	onHostNetwork := p.Spec != nil && p.Spec.HostNetwork
	if onHostNetwork || slices.Contains([]string{"kube-system", "kube-public", "kube-node-lease"}, p.Namespace) {
		return model.Holds
	}
	if p.Has(istioInject) {
		return has(&p.Metadata, istioInject, "false")
	}
	return has(&p.Metadata, istioInjectAnnotation, "false")
}

// sidecar follows istio/istio 86c9f01 pkg/kube/inject/inject.go and the
// istio-discovery chart's mutatingwebhook.yaml.
func sidecar(c *cluster.Cluster, p *cluster.Pod) model.Verdict {
	n := &c.Namespace(p.Namespace).Metadata
	settings := meshOf(c)
	asked := has(n, istioRevision).Or(has(&p.Metadata, istioRevision)).Or(has(&p.Metadata, istioInject, "true")).
		Or(model.VerdictOf(settings.byDefault)).
		Or(model.VerdictOf(settings.annotationOptsIn).And(has(&p.Metadata, istioInjectAnnotation, "true")))
	return refusesSidecar(p).Not().And(has(n, istioInjection, "enabled").Or(has(n, istioInjection).Not().And(asked)))
}

// needsNoLabel says whether a pod is in the mesh, or out of it on purpose.
func needsNoLabel(c *cluster.Cluster, p *cluster.Pod) model.Verdict {
	n := &c.Namespace(p.Namespace).Metadata
	dataplane := has(&p.Metadata, istioDataplane, "ambient", "none").Or(has(n, istioDataplane, "ambient", "none"))
	optedOut := refusesSidecar(p).Or(has(n, istioInjection, "disabled"))
	return sidecar(c, p).Or(dataplane).Or(optedOut).Or(model.VerdictOf(bringsProxy(p)))
}

// bringsProxy is true of gateways, and of pods that were injected by hand.
func bringsProxy(p *cluster.Pod) bool {
	isProxy := func(c corev1.Container) bool { return c.Name == "istio-proxy" || c.Image == "auto" }
	hasProxy := p.Spec != nil && slices.ContainsFunc(slices.Concat(p.Spec.Containers, p.Spec.InitContainers), isProxy)
	return hasProxy || strings.Contains(p.Labels["istio"].Text, "gateway") || p.Has(cluster.Label("gateway.networking.k8s.io/gateway-name")) ||
		strings.Contains(p.Annotations["inject.istio.io/templates"].Text, "gateway")
}

// meshPolicies finds security policies over pods that no proxy will guard.
func meshPolicies(c *cluster.Cluster) []cluster.Demand {
	const group = "security.istio.io"
	var demands []cluster.Demand
	for _, o := range slices.Concat(delivered(c, group, "PeerAuthentication"), delivered(c, group, "AuthorizationPolicy")) {
		spec, _ := model.SpecOf[struct {
			Selector cluster.Selector `json:"selector"`
			MTLS     struct {
				Mode string `json:"mode"`
			} `json:"mtls"`
			TargetRef  *struct{}  `json:"targetRef"`
			TargetRefs []struct{} `json:"targetRefs"`
		}](o)
		permissive := o.Kind == "PeerAuthentication" && spec.MTLS.Mode != "STRICT"
		forGateway := spec.TargetRef != nil || len(spec.TargetRefs) > 0
		if permissive || forGateway || o.Namespace == "" || slices.Contains(meshOf(c).roots, o.Namespace) {
			continue
		}
		if p, covered := firstOutside(c, o.Namespace, spec.Selector); p != nil {
			d := c.Demand(c.Namespace(o.Namespace).Subject(), cluster.WantValue(istioInjection, "enabled"), cluster.Source{
				At:      o.At("metadata", "name"),
				Outcome: "so " + o.String() + " will not protect " + p.String(),
				Why:     "only an Istio proxy enforces the policy, and nothing puts the pods in the mesh",
			})
			d.Choice = true // A revision or ambient mode would do.
			gap := model.Gap{At: p.Template, Reason: "the labels of " + p.String() + " are not all known", Remedy: "give the variable under substitute in the configuration"}
			demands = append(demands, d.Provided(covered, gap))
		}
	}
	return demands
}

// firstOutside returns a selected pod that is outside the mesh, or failing that
// one that may be.
func firstOutside(c *cluster.Cluster, namespace string, selector cluster.Selector) (*cluster.Pod, model.Verdict) {
	var perhaps *cluster.Pod
	wants := selector.Wants()
	for _, p := range pods.In(c, namespace) {
		selected := cluster.CheckAll(wants, &p.Metadata)
		if selected == model.Fails {
			continue
		}
		switch selected.And(needsNoLabel(c, p).Not()) {
		case model.Holds:
			return p, model.Holds
		case model.Unknown:
			perhaps = p
		case model.Fails:
		}
	}
	return perhaps, model.Unknown
}

// istioOwns is true of Istio's own objects, which name their revision.
func istioOwns(s cluster.Subject) bool {
	if s.AsNamespace != nil || s.AsPod != nil {
		return s.AsPod != nil && bringsProxy(s.AsPod)
	}
	group := s.Kind.Group
	return strings.HasSuffix(group, "istio.io") || group == gatewayGroup || group == "admissionregistration.k8s.io" ||
		strings.Contains(s.Namespace, "istio") || strings.Contains(s.Name, "istio") ||
		s.Has(cluster.Label("operator.istio.io/component")) || s.Has(cluster.Label("istio")) ||
		s.Labels["app.kubernetes.io/part-of"].Text == "istio"
}

func overruledOptIn(c *cluster.Cluster, s cluster.Subject) (why, help string) {
	if s.AsPod == nil || refusesSidecar(s.AsPod) != model.Fails || strings.Contains(s.Name, "istiod") {
		return "", ""
	}
	n := c.Namespace(s.Namespace)
	if !n.Has(istioInjection) || has(&n.Metadata, istioInjection, "enabled") != model.Fails {
		return "", ""
	}
	return "Namespace " + n.Name + " has the label istio-injection=" + n.Labels[istioInjection.Name].Text + ", which overrules it",
		"remove istio-injection from the namespace, so that each pod decides"
}

func annotatedOptIn(c *cluster.Cluster, s cluster.Subject) (why, help string) {
	if s.Has(istioInject) || sidecar(c, s.AsPod) == model.Holds {
		return "", ""
	}
	if c.ManifestBeside(c.Namespace(s.Namespace), istioInjection) != nil {
		return "", ""
	}
	return "only the label of that name opts a pod in", "make it a label of the pod template"
}

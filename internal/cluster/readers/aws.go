package readers

import (
	"cmp"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// The load balancer controller follows kubernetes-sigs/aws-load-balancer-controller
// 225f445 docs/deploy/pod_readiness_gate.md and its chart's webhook.yaml.
const (
	albTargetType = "alb.ingress.kubernetes.io/target-type"
	nlbTargetType = "service.beta.kubernetes.io/aws-load-balancer-nlb-target-type"
	nlbType       = "service.beta.kubernetes.io/aws-load-balancer-type"

	elbGroup        = "elbv2.k8s.aws"
	networkingGroup = "networking.k8s.io"
)

// loadBalancers holds the controller's chart values.
type loadBalancers struct {
	ReadinessGates    *bool                `json:"enablePodReadinessGateInject"`
	DefaultTargetType string               `json:"defaultTargetType"`
	ServiceMutator    *bool                `json:"enableServiceMutatorWebhook"`
	IngressClass      string               `json:"ingressClass"`
	Namespaces        []cluster.Expression `json:"webhookNamespaceSelectors"`
}

func loadBalancerSettings(c *cluster.Cluster) loadBalancers {
	var settings loadBalancers
	for _, chart := range c.Charts("aws-load-balancer-controller") {
		_ = chart.Values.Decode(&settings) // A value of the wrong type keeps its default.
	}
	for _, p := range c.Pods {
		if p.Spec == nil {
			continue
		}
		for _, container := range p.Spec.Containers {
			if slices.Contains(container.Args, "--enable-pod-readiness-gate-inject=false") {
				settings.ReadinessGates = new(false)
			}
			if slices.Contains(container.Args, "--default-target-type=ip") {
				settings.DefaultTargetType = "ip"
			}
		}
	}
	return settings
}

// ipTargets finds load balancers that send traffic straight to pods.
func ipTargets(c *cluster.Cluster) []cluster.Demand {
	settings := loadBalancerSettings(c)
	if settings.ReadinessGates != nil && !*settings.ReadinessGates {
		return nil
	}
	wants := []cluster.Want{cluster.WantValue(readinessGate, "enabled")}
	if len(settings.Namespaces) > 0 {
		wants = cluster.Selector{MatchExpressions: settings.Namespaces}.Wants()
	}
	var demands []cluster.Demand
	for _, at := range slices.Concat(settings.ipIngresses(c), settings.ipServices(c), ipBindings(c)) {
		demands = append(demands, demandOfNamespace(c, at.Object, [][]cluster.Want{wants}, cluster.Source{
			At:       at,
			Outcome:  "so rollouts behind " + at.Object.String() + " can drop requests",
			Identity: "so rollouts behind " + at.Object.String() + " can drop requests",
			Why:      "with IP targets, only a readiness gate keeps old pods until the load balancer finds the new ones healthy",
		})...)
	}
	return demands
}

// classTargets maps each IngressClass to the target type that its parameters
// force, if any. The default class is also listed under "".
func classTargets(c *cluster.Cluster) map[string]string {
	targets := map[string]string{}
	for _, class := range c.OfKind(model.GroupKind{Group: networkingGroup, Kind: "IngressClass"}) {
		spec, _ := model.SpecOf[struct {
			Parameters model.Reference `json:"parameters"`
		}](class)
		params := c.Object(model.GroupKind{Group: elbGroup, Kind: spec.Parameters.Kind}.ID("", spec.Parameters.Name))
		if params == nil {
			continue
		}
		targets[class.Name] = targetTypeOf(params)
		if class.Annotation("ingressclass.kubernetes.io/is-default-class") == "true" {
			targets[""] = targets[class.Name]
		}
	}
	// The chart makes the class, and names its parameters after it.
	for _, params := range c.OfKind(model.GroupKind{Group: elbGroup, Kind: "IngressClassParams"}) {
		if _, ok := targets[params.Name]; !ok {
			targets[params.Name] = targetTypeOf(params)
		}
	}
	return targets
}

func targetTypeOf(o *model.Object) string {
	spec, _ := model.SpecOf[struct {
		TargetType string `json:"targetType"`
	}](o)
	return spec.TargetType
}

func (s loadBalancers) ipIngresses(c *cluster.Cluster) []model.Ref {
	forced := classTargets(c)
	var found []model.Ref
	for _, o := range delivered(c, networkingGroup, "Ingress") {
		spec, _ := model.SpecOf[struct {
			Class string `json:"ingressClassName"`
		}](o)
		class := cmp.Or(spec.Class, o.Annotation("kubernetes.io/ingress.class"))
		fallback := ""
		if _, known := forced[class]; known || class == cmp.Or(s.IngressClass, "alb") {
			fallback = s.DefaultTargetType
		}
		switch {
		case isAutoModeClass(c, class):
		case cmp.Or(forced[class], o.Annotation(albTargetType), fallback) != "ip":
		case forced[class] == "" && onlyInstanceBackends(c, o):
		case o.Annotation(albTargetType) == "ip":
			found = append(found, o.At("metadata", "annotations", albTargetType))
		default:
			found = append(found, o.At("spec", "ingressClassName"))
		}
	}
	return found
}

// isAutoModeClass reports whether EKS Auto Mode serves an IngressClass, or with ""
// the default one. It takes the same annotations, but is another controller.
func isAutoModeClass(c *cluster.Cluster, name string) bool {
	return slices.ContainsFunc(c.OfKind(model.GroupKind{Group: networkingGroup, Kind: "IngressClass"}), func(class *model.Object) bool {
		spec, _ := model.SpecOf[networkingv1.IngressClassSpec](class)
		isDefault := name == "" && class.Annotation("ingressclass.kubernetes.io/is-default-class") == "true"
		isChosen := isDefault || class.Name == name
		return isChosen && spec.Controller == "eks.amazonaws.com/alb"
	})
}

// onlyInstanceBackends reports whether each Service behind an Ingress asks for
// instance targets, which beats what the Ingress says.
func onlyInstanceBackends(c *cluster.Cluster, ingress *model.Object) bool {
	spec, _ := model.SpecOf[networkingv1.IngressSpec](ingress)
	var backends []networkingv1.IngressBackend
	if spec.DefaultBackend != nil {
		backends = append(backends, *spec.DefaultBackend)
	}
	for _, rule := range spec.Rules {
		for _, path := range cmp.Or(rule.HTTP, &networkingv1.HTTPIngressRuleValue{}).Paths {
			backends = append(backends, path.Backend)
		}
	}
	return len(backends) > 0 && !slices.ContainsFunc(backends, func(b networkingv1.IngressBackend) bool {
		if b.Service == nil {
			return true
		}
		service := c.Object(model.ServiceKind.ID(ingress.Namespace, b.Service.Name))
		return service == nil || service.Annotation(albTargetType) != "instance"
	})
}

func (s loadBalancers) ipServices(c *cluster.Cluster) []model.Ref {
	var found []model.Ref
	for _, o := range delivered(c, "", "Service") {
		annotation := func(name string) model.Ref { return o.At("metadata", "annotations", name) }
		switch {
		case o.Annotation(albTargetType) == "ip":
			found = append(found, annotation(albTargetType))
		case o.Annotation(nlbTargetType) == "ip":
			found = append(found, annotation(nlbTargetType))
		case o.Annotation(nlbType) == "nlb-ip":
			found = append(found, annotation(nlbType))
		case s.DefaultTargetType == "ip" && o.Annotation(nlbTargetType) == "" && s.serves(o):
			found = append(found, o.At("spec", "type"))
		}
	}
	return found
}

// serves reports whether the controller makes a Service's load balancer. Its
// webhook, which is on by default, gives its class to one that has none.
func (s loadBalancers) serves(service *model.Object) bool {
	spec, _ := model.SpecOf[struct {
		Type  string `json:"type"`
		Class string `json:"loadBalancerClass"`
	}](service)
	if spec.Type == "LoadBalancer" && spec.Class == "" && (s.ServiceMutator == nil || *s.ServiceMutator) {
		return true
	}
	return spec.Class == "service.k8s.aws/nlb" || service.Annotation(nlbType) == "external"
}

func ipBindings(c *cluster.Cluster) []model.Ref {
	var found []model.Ref
	for _, o := range delivered(c, elbGroup, "TargetGroupBinding") {
		if targetTypeOf(o) == "ip" {
			found = append(found, o.At("spec", "targetType"))
		}
	}
	return found
}

// fargateConfig follows awsdocs/amazon-eks-user-guide 4d52b4d latest/ug/nodes/fargate-logging.adoc.
func fargateConfig(c *cluster.Cluster) []cluster.Demand {
	o := c.Object(model.ConfigMapKind.ID("aws-observability", "aws-logging"))
	if o == nil || o.Delivery == nil {
		return nil
	}
	return demandOfNamespace(c, o, [][]cluster.Want{{cluster.WantValue(fargateLogging, "enabled")}}, cluster.Source{
		At: o.At("metadata", "name"), Breaks: true,
		Outcome: "so Fargate will ignore ConfigMap aws-logging and ship no logs",
	})
}

package builtin

import (
	"slices"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"

	"github.com/synclint/synclint/internal/cluster/apiserver/fault"
)

// policyChecks covers the kinds that scale, limit and rank pods.
func policyChecks() []check {
	return []check{
		on(func(at *fault.Field, s *policyv1.PodDisruptionBudgetSpec) {
			checkAmount(at.In("minAvailable"), s.MinAvailable, false)
			checkAmount(at.In("maxUnavailable"), s.MaxUnavailable, false)
			at.In("maxUnavailable").Forbid(s.MinAvailable != nil && s.MaxUnavailable != nil, "cannot stand beside minAvailable")
		}),
		enum[policyv1.UnhealthyPodEvictionPolicyType]("IfHealthyBudget AlwaysAllow"),

		on(func(at *fault.Field, s *autoscalingv1.HorizontalPodAutoscalerSpec) {
			checkBounds(at, s.MinReplicas, s.MaxReplicas)
		}),
		atLeast[autoscalingv1.HorizontalPodAutoscalerSpec](1, "targetCPUUtilizationPercentage"),
		required[autoscalingv1.CrossVersionObjectReference]("kind name"),
		on(checkAutoscaler),
		required[autoscalingv2.CrossVersionObjectReference]("kind name"),
		spelt[autoscalingv2.CrossVersionObjectReference](pathSegment, "kind name"),
		required[autoscalingv2.MetricSpec]("type"),
		enum[autoscalingv2.MetricSourceType]("Resource ContainerResource Pods Object External"),
		on(checkMetric),
		required[autoscalingv2.ResourceMetricSource]("name"),
		required[autoscalingv2.ContainerResourceMetricSource]("name container"),
		required[autoscalingv2.MetricIdentifier]("name"),
		spelt[autoscalingv2.MetricIdentifier](pathSegment, "name"),
		required[autoscalingv2.MetricTarget]("type"),
		enum[autoscalingv2.MetricTargetType]("Utilization Value AverageValue"),
		atLeast[autoscalingv2.MetricTarget](1, "averageUtilization"),
		on(checkMetricTarget),
		on(func(at *fault.Field, r *autoscalingv2.HPAScalingRules) {
			if r.StabilizationWindowSeconds != nil {
				checkRange(at.In("stabilizationWindowSeconds"), *r.StabilizationWindowSeconds, 0, 3600)
			}
		}),
		enum[autoscalingv2.ScalingPolicySelect]("Max Min Disabled"),
		required[autoscalingv2.HPAScalingPolicy]("type value periodSeconds"),
		enum[autoscalingv2.HPAScalingPolicyType]("Pods Percent"),
		atLeast[autoscalingv2.HPAScalingPolicy](1, "value"),
		on(func(at *fault.Field, p *autoscalingv2.HPAScalingPolicy) {
			checkRange(at.In("periodSeconds"), p.PeriodSeconds, 1, 1800)
		}),

		on(checkQuota),
		enum[corev1.ResourceQuotaScope]("Terminating NotTerminating BestEffort NotBestEffort PriorityClass CrossNamespacePodAffinity VolumeAttributesClass"),
		required[corev1.LimitRangeItem]("type"),
		on(checkLimits),

		on(func(at *fault.Field, c *schedulingv1.PriorityClass) {
			const highest = 1_000_000_000
			if c.Value > highest && !strings.HasPrefix(c.Name, "system-") {
				at.In("value").Invalid(c.Value, "must not exceed 1000000000")
			}
		}),
		required[nodev1.RuntimeClass]("handler"),
		spelt[nodev1.RuntimeClass](dnsLabel, "handler"),
	}
}

// checkBounds allows a minimum of 0, which a feature gate decides.
func checkBounds(at *fault.Field, minimum *int32, maximum int32) {
	at.Require("maxReplicas", maximum != 0)
	checkAtLeast(at.In("maxReplicas"), maximum, 1)
	if minimum == nil {
		return
	}
	checkAtLeast(at.In("minReplicas"), *minimum, 0)
	if maximum < *minimum {
		at.In("maxReplicas").Invalid(maximum, "must not be below minReplicas")
	}
}

func checkAutoscaler(at *fault.Field, s *autoscalingv2.HorizontalPodAutoscalerSpec) {
	checkBounds(at, s.MinReplicas, s.MaxReplicas)
	needsNoPod := func(m autoscalingv2.MetricSpec) bool { return m.Object != nil || m.External != nil }
	if s.MinReplicas != nil && *s.MinReplicas == 0 && !slices.ContainsFunc(s.Metrics, needsNoPod) {
		at.In("minReplicas").Invalid(0, "must be at least 1, unless a metric is of the type Object or External")
	}
}

func checkMetric(at *fault.Field, m *autoscalingv2.MetricSpec) {
	atMostOne(at, m)
	switch m.Type {
	case autoscalingv2.ResourceMetricSourceType:
		at.Require("resource", m.Resource != nil)
	case autoscalingv2.ContainerResourceMetricSourceType:
		at.Require("containerResource", m.ContainerResource != nil)
	case autoscalingv2.PodsMetricSourceType:
		at.Require("pods", m.Pods != nil)
	case autoscalingv2.ObjectMetricSourceType:
		at.Require("object", m.Object != nil)
	case autoscalingv2.ExternalMetricSourceType:
		at.Require("external", m.External != nil)
	}
	if m.Resource != nil {
		target := m.Resource.Target
		at.In("resource", "target", "averageValue").Forbid(target.AverageUtilization != nil && target.AverageValue != nil, "cannot stand beside averageUtilization")
	}
}

func checkMetricTarget(at *fault.Field, t *autoscalingv2.MetricTarget) {
	if t.Value == nil && t.AverageValue == nil && t.AverageUtilization == nil {
		at.Lacks("needs one of value, averageValue or averageUtilization")
	}
	at.In("value").Forbid(t.Value != nil && t.Value.Sign() <= 0, "must be more than zero")
	at.In("averageValue").Forbid(t.AverageValue != nil && t.AverageValue.Sign() <= 0, "must be more than zero")
}

func checkQuota(at *fault.Field, s *corev1.ResourceQuotaSpec) {
	standard := strings.Fields(`cpu memory ephemeral-storage requests.cpu requests.memory requests.storage
		requests.ephemeral-storage limits.cpu limits.memory limits.ephemeral-storage pods services services.nodeports
		services.loadbalancers replicationcontrollers resourcequotas secrets configmaps persistentvolumeclaims`)
	checkNoneEmpty(at.In("scopes"), s.Scopes)
	for name, amount := range s.Hard {
		field := at.In("hard", string(name))
		checkNotNegative(field, amount)
		free := strings.Contains(string(name), "/") || strings.Contains(string(name), corev1.ResourceHugePagesPrefix)
		if !free && !slices.Contains(standard, string(name)) {
			field.Add(fault.Fault{
				Kind: fault.UnknownResource, Value: string(name), Meant: fault.Nearest(string(name), standard),
				Detail: "is no resource that a quota can limit",
			})
		}
	}
}

// checkLimits checks that each resource's amounts stand in order.
func checkLimits(at *fault.Field, item *corev1.LimitRangeItem) {
	if item.Type != "" && !strings.Contains(string(item.Type), "/") {
		at.In("type").OneOf(string(item.Type), "Container", "Pod", "PersistentVolumeClaim")
	}
	ascending := []struct {
		name    string
		amounts corev1.ResourceList
	}{{"min", item.Min}, {"defaultRequest", item.DefaultRequest}, {"default", item.Default}, {"max", item.Max}}
	for i, lower := range ascending {
		if item.Type == corev1.LimitTypeContainer || item.Type == corev1.LimitTypePod {
			checkResourceNames(at.In(lower.name), lower.amounts)
		}
		for _, higher := range ascending[i+1:] {
			for name, amount := range lower.amounts {
				if bound, ok := higher.amounts[name]; ok && amount.Cmp(bound) > 0 {
					at.In(lower.name, string(name)).Invalid(amount.String(), "must not exceed "+higher.name+", "+bound.String())
				}
			}
		}
	}
}

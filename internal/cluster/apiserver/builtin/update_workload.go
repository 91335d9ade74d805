package builtin

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/synclint/synclint/internal/cluster/apiserver/fault"
	"github.com/synclint/synclint/internal/model"
)

func compareDeployments(c *comparison, old, now *appsv1.Deployment) {
	c.fixed("spec.selector", old.Spec.Selector, now.Spec.Selector)
	was := old.Spec.Strategy
	rolledByDefault := was.RollingUpdate == nil && (was.Type == "" || was.Type == appsv1.RollingUpdateDeploymentStrategyType)
	if rolledByDefault && now.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
		c.refuse("spec.strategy.type", fault.Change{
			Detail:   "cannot become Recreate, because the Deployment keeps the rollingUpdate that it got by default",
			Leftover: true, ServerSideOnly: true,
		})
	}
}

func compareStatefulSets(c *comparison, old, now *appsv1.StatefulSet) {
	for _, s := range []*appsv1.StatefulSetSpec{&old.Spec, &now.Spec} {
		s.PodManagementPolicy = cmp.Or(s.PodManagementPolicy, appsv1.OrderedReadyPodManagement)
		for i := range s.VolumeClaimTemplates {
			claim := &s.VolumeClaimTemplates[i]
			claim.TypeMeta = metav1.TypeMeta{}
			claim.Status = corev1.PersistentVolumeClaimStatus{}
			defaultClaim(&claim.Spec)
		}
	}
	c.fixed("spec.selector", old.Spec.Selector, now.Spec.Selector)
	c.fixed("spec.serviceName", old.Spec.ServiceName, now.Spec.ServiceName)
	c.fixed("spec.podManagementPolicy", old.Spec.PodManagementPolicy, now.Spec.PodManagementPolicy)
	c.fixed("spec.volumeClaimTemplates", old.Spec.VolumeClaimTemplates, now.Spec.VolumeClaimTemplates)
}

// clearsRollingUpdate reports whether a StatefulSet writes rollingUpdate: null,
// by which a client-side apply removes the default.
func clearsRollingUpdate(o *model.Object) bool {
	spec, _ := model.SpecOf[struct {
		Strategy model.Values `json:"updateStrategy"`
	}](o)
	return spec.Strategy["rollingUpdate"].Type == model.Null
}

func compareUpdateStrategies(c *comparison, old, now *appsv1.StatefulSet, clearsDefault bool) {
	if old.Spec.UpdateStrategy == (appsv1.StatefulSetUpdateStrategy{}) && now.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
		c.refuse("spec.updateStrategy.type", fault.Change{
			Detail:   "cannot become OnDelete, because the StatefulSet keeps the rollingUpdate that it got by default",
			Leftover: true, ServerSideOnly: clearsDefault,
		})
	}
}

func compareJobs(c *comparison, old, now *batchv1.Job) {
	suspended := isTrue(old.Spec.Suspend)
	for _, template := range []*corev1.PodTemplateSpec{&old.Spec.Template, &now.Spec.Template} {
		defaultPod(&template.Spec)
		if suspended {
			clearScheduling(template)
		}
	}
	for _, policy := range []*batchv1.PodFailurePolicy{old.Spec.PodFailurePolicy, now.Spec.PodFailurePolicy} {
		defaultFailurePolicy(policy)
	}
	c.fixed("spec.template", old.Spec.Template, now.Spec.Template)
	if isTrue(old.Spec.ManualSelector) {
		c.fixed("spec.selector", old.Spec.Selector, now.Spec.Selector)
	}
	c.fixed("spec.completionMode", ptr.Deref(old.Spec.CompletionMode, batchv1.NonIndexedCompletion), ptr.Deref(now.Spec.CompletionMode, batchv1.NonIndexedCompletion))
	c.fixed("spec.podFailurePolicy", old.Spec.PodFailurePolicy, now.Spec.PodFailurePolicy)
	c.fixed("spec.successPolicy", old.Spec.SuccessPolicy, now.Spec.SuccessPolicy)
	c.fixed("spec.backoffLimitPerIndex", old.Spec.BackoffLimitPerIndex, now.Spec.BackoffLimitPerIndex)
	compareCompletions(c, &old.Spec, &now.Spec)
}

// compareCompletions allows for the default of 1, which a Job gets only if it
// sets neither completions nor parallelism, and then keeps.
func compareCompletions(c *comparison, old, now *batchv1.JobSpec) {
	if old.Completions == nil && now.Completions == nil {
		return
	}
	// An indexed Job may change its completions together with its parallelism.
	if isIndexed(now) && ptr.Deref(now.Completions, 1) == ptr.Deref(now.Parallelism, 1) {
		return
	}
	for _, s := range []*batchv1.JobSpec{old, now} {
		if s.Completions == nil && s.Parallelism == nil {
			s.Completions = new(int32(1))
		}
	}
	c.fixed("spec.completions", old.Completions, now.Completions)
}

// clearScheduling removes what a suspended Job may change. Since Kubernetes
// 1.35 that may include resources.
func clearScheduling(template *corev1.PodTemplateSpec) {
	template.ObjectMeta = metav1.ObjectMeta{}
	pod := &template.Spec
	pod.NodeSelector = nil
	pod.Tolerations = nil
	pod.SchedulingGates = nil
	pod.Affinity = cmp.Or(pod.Affinity, &corev1.Affinity{})
	pod.Affinity.NodeAffinity = nil
	for _, containers := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range containers {
			containers[i].Resources = corev1.ResourceRequirements{}
		}
	}
}

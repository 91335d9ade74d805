package builtin

import (
	"strings"
	"time"
	_ "time/tzdata" // The API server embeds the zones too.

	"github.com/robfig/cron/v3"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/synclint/synclint/internal/cluster/apiserver/fault"
)

// Whether a selector matches its template is the subject of the package selectors.
func workloadChecks() []check {
	return []check{
		atLeast[appsv1.DeploymentSpec](0, "replicas minReadySeconds revisionHistoryLimit progressDeadlineSeconds"),
		on(checkDeployment),
		enum[appsv1.DeploymentStrategyType]("RollingUpdate Recreate"),
		on(func(at *fault.Field, s *appsv1.DeploymentStrategy) {
			at.In("rollingUpdate").Forbid(s.Type == appsv1.RecreateDeploymentStrategyType && s.RollingUpdate != nil, "cannot stand beside the type Recreate")
		}),
		on(func(at *fault.Field, u *appsv1.RollingUpdateDeployment) {
			checkAmount(at.In("maxUnavailable"), u.MaxUnavailable, false)
			checkAmount(at.In("maxSurge"), u.MaxSurge, true)
			at.In("maxUnavailable").Forbid(isNone(u.MaxUnavailable) && isNone(u.MaxSurge), "cannot be 0 while maxSurge is 0")
		}),

		atLeast[appsv1.ReplicaSetSpec](0, "replicas minReadySeconds"),
		on(func(at *fault.Field, s *appsv1.ReplicaSetSpec) {
			checkReplicated(at, s.Selector, &s.Template.Spec, nil)
		}),

		atLeast[appsv1.DaemonSetSpec](0, "minReadySeconds revisionHistoryLimit"),
		on(checkDaemonSet),
		enum[appsv1.DaemonSetUpdateStrategyType]("RollingUpdate OnDelete"),

		atLeast[appsv1.StatefulSetSpec](0, "replicas minReadySeconds"),
		spelt[appsv1.StatefulSetSpec](dnsLabel, "serviceName"),
		on(func(at *fault.Field, s *appsv1.StatefulSetSpec) {
			checkReplicated(at, s.Selector, &s.Template.Spec, s.VolumeClaimTemplates)
		}),
		enum[appsv1.PodManagementPolicyType]("OrderedReady Parallel"),
		enum[appsv1.PersistentVolumeClaimRetentionPolicyType]("Retain Delete"),
		on(checkStatefulStrategy),
		atLeast[appsv1.RollingUpdateStatefulSetStrategy](0, "partition"),
		atLeast[appsv1.StatefulSetOrdinals](0, "start"),

		on(func(at *fault.Field, j *batchv1.Job) {
			// The name becomes the value of a label.
			if !isTrue(j.Spec.ManualSelector) {
				checkLength(at.In("metadata", "name"), j.Name, 63)
			}
		}),
		atLeast[batchv1.JobSpec](0, "parallelism completions activeDeadlineSeconds backoffLimit ttlSecondsAfterFinished backoffLimitPerIndex"),
		on(checkJob),
		enum[batchv1.CompletionMode]("NonIndexed Indexed"),
		enum[batchv1.PodReplacementPolicy]("TerminatingOrFailed Failed"),
		required[batchv1.PodFailurePolicyRule]("action"),
		enum[batchv1.PodFailurePolicyAction]("FailJob FailIndex Ignore Count"),
		required[batchv1.PodFailurePolicyOnExitCodesRequirement]("operator values"),
		enum[batchv1.PodFailurePolicyOnExitCodesOperator]("In NotIn"),

		required[batchv1.CronJobSpec]("schedule"),
		atLeast[batchv1.CronJobSpec](0, "startingDeadlineSeconds successfulJobsHistoryLimit failedJobsHistoryLimit"),
		on(checkCronJob),
		enum[batchv1.ConcurrencyPolicy]("Allow Forbid Replace"),
	}
}

// checkReplicated checks what Deployments, ReplicaSets, DaemonSets and
// StatefulSets share.
func checkReplicated(at *fault.Field, selector *metav1.LabelSelector, pod *corev1.PodSpec, claims []corev1.PersistentVolumeClaim) {
	at.Require("selector", selector != nil && len(selector.MatchLabels)+len(selector.MatchExpressions) > 0)
	podAt := at.In("template", "spec")
	checkMounts(podAt, pod, claims)
	if pod.RestartPolicy != "" {
		podAt.In("restartPolicy").OneOf(string(pod.RestartPolicy), "Always")
	}
	podAt.In("activeDeadlineSeconds").Forbid(pod.ActiveDeadlineSeconds != nil, "cannot be set for pods that are restarted")
}

func checkDeployment(at *fault.Field, s *appsv1.DeploymentSpec) {
	checkReplicated(at, s.Selector, &s.Template.Spec, nil)
	if s.ProgressDeadlineSeconds != nil && *s.ProgressDeadlineSeconds <= s.MinReadySeconds {
		at.In("progressDeadlineSeconds").Invalid(*s.ProgressDeadlineSeconds, "must exceed minReadySeconds")
	}
	const defaultDeadline = 600
	if s.ProgressDeadlineSeconds == nil && s.MinReadySeconds >= defaultDeadline {
		at.In("progressDeadlineSeconds").Lacks("must exceed minReadySeconds, and is 600 by default")
	}
}

func checkDaemonSet(at *fault.Field, s *appsv1.DaemonSetSpec) {
	checkReplicated(at, s.Selector, &s.Template.Spec, nil)
	update := s.UpdateStrategy.RollingUpdate
	rolls := s.UpdateStrategy.Type == "" || s.UpdateStrategy.Type == appsv1.RollingUpdateDaemonSetStrategyType
	if update == nil || !rolls {
		return
	}
	at = at.In("updateStrategy", "rollingUpdate")
	checkAmount(at.In("maxUnavailable"), update.MaxUnavailable, false)
	checkAmount(at.In("maxSurge"), update.MaxSurge, false)
	// By default maxUnavailable is 1 and maxSurge is 0.
	surges := update.MaxSurge != nil && !isNone(update.MaxSurge)
	at.Forbid(surges != isNone(update.MaxUnavailable), "must have exactly one of maxSurge and maxUnavailable above 0")
}

func checkStatefulStrategy(at *fault.Field, s *appsv1.StatefulSetUpdateStrategy) {
	switch s.Type {
	case "", appsv1.RollingUpdateStatefulSetStrategyType:
	case appsv1.OnDeleteStatefulSetStrategyType:
		at.In("rollingUpdate").Forbid(s.RollingUpdate != nil, "cannot stand beside the type OnDelete")
	case "Recreate":
		at.In("type").Add(fault.Fault{Kind: fault.NotAllowed, Value: "Recreate", Detail: "must be RollingUpdate or OnDelete", AcceptedFrom: 37})
	default:
		at.In("type").OneOf(string(s.Type), "RollingUpdate", "OnDelete")
	}
}

func checkJob(at *fault.Field, s *batchv1.JobSpec) {
	pod := &s.Template.Spec
	podAt := at.In("template", "spec")
	checkMounts(podAt, pod, nil)
	switch {
	case pod.RestartPolicy == "":
		podAt.In("restartPolicy").Lacks("is required in a Job: OnFailure or Never")
	case s.PodFailurePolicy != nil:
		podAt.In("restartPolicy").OneOf(string(pod.RestartPolicy), "Never")
	default:
		podAt.In("restartPolicy").OneOf(string(pod.RestartPolicy), "OnFailure", "Never")
	}
	if isIndexed(s) && s.Parallelism != nil {
		at.Require("completions", s.Completions != nil)
	}
	if s.PodFailurePolicy != nil {
		for i, rule := range s.PodFailurePolicy.Rules {
			both := rule.OnExitCodes != nil && len(rule.OnPodConditions) > 0
			neither := rule.OnExitCodes == nil && len(rule.OnPodConditions) == 0
			at.In("podFailurePolicy", "rules").Item(i).Forbid(both || neither, "needs exactly one of onExitCodes and onPodConditions")
		}
	}
}

func isIndexed(s *batchv1.JobSpec) bool {
	return s.CompletionMode != nil && *s.CompletionMode == batchv1.IndexedCompletion
}

func checkCronJob(at *fault.Field, s *batchv1.CronJobSpec) {
	// The server lets a CronJob that already has a zone in its schedule keep it.
	if s.Schedule != "" && !strings.Contains(s.Schedule, "TZ=") {
		if _, err := cron.ParseStandard(s.Schedule); err != nil {
			at.In("schedule").Invalid(s.Schedule, "must be a cron schedule of five fields, with weekdays from 0 to 6")
		}
	}
	if s.TimeZone != nil && !isTimeZone(*s.TimeZone) {
		at.In("timeZone").Invalid(*s.TimeZone, "must name a time zone, such as Europe/Paris")
	}
	job := at.In("jobTemplate", "spec")
	job.In("selector").Forbid(s.JobTemplate.Spec.Selector != nil, "cannot be set in a CronJob")
}

func isTimeZone(name string) bool {
	_, err := time.LoadLocation(name)
	return err == nil && name != "" && name != "Local"
}

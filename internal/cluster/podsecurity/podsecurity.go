// Package podsecurity predicts the decisions of Pod Security Admission, with
// the checks that the API server itself runs.
package podsecurity

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/olm"
	"github.com/synclint/synclint/internal/cluster/readers"
	"github.com/synclint/synclint/internal/model"
)

// The labels that decide what is refused.
var (
	Enforce        = cluster.Label(api.EnforceLevelLabel)
	EnforceVersion = cluster.Label(api.EnforceVersionLabel)
)

// A Decision says whether pods will be admitted.
type Decision struct {
	Verdict model.Verdict
	// Gap explains an unknown Verdict.
	Gap model.Gap
	// Level is the one enforced, as in "restricted" or "baseline v1.30", and
	// LevelAt is where it is set.
	Level   string
	LevelAt model.Place
	// Violations are in the API server's words. At is the first one's field.
	Violations []string
	At         model.Place
	// Doubts say what could avert a refusal.
	Doubts []model.Doubt
}

var evaluatorOf = cluster.Derive(func(c *cluster.Cluster) policy.Evaluator {
	version := c.Kubernetes
	if version.Major == 0 {
		version = model.DefaultKubernetes
	}
	evaluator, _ := policy.NewEvaluator(policy.DefaultChecks(), new(api.MajorMinorVersion(version.Major, version.Minor))) // The default checks are valid.
	return evaluator
})

// Decide judges pods in their namespace. Pods without a spec are admitted.
func Decide(c *cluster.Cluster, p *cluster.Pod) Decision {
	suggested := olm.ConsoleNamespace(c, p)
	n := cmp.Or(suggested, c.Namespace(p.Namespace))
	if p.Spec == nil || p.Namespace == "" || slices.Contains(c.Policy.PodSecurity.ExemptNamespaces, n.Name) {
		return Decision{Verdict: model.Holds}
	}
	level, d := enforced(c, n)
	if level.Level == api.LevelPrivileged {
		return Decision{Verdict: model.Holds}
	}
	if p.SpecGap != nil {
		return Decision{Gap: *p.SpecGap}
	}

	violations := evaluate(c, level, p, withDefaults(p.Spec))
	switch unknown := unknownSetting(p.Spec, violations); {
	case len(violations) == 0:
		return Decision{Verdict: model.Holds}
	case d.Gap.Reason != "":
		return d
	case unknown != "":
		return Decision{Gap: c.Why(unknown)}
	}
	d.Verdict = model.Fails
	d.At = fieldOf(p, violations[0])
	for _, v := range violations {
		text := v.ForbiddenReason
		if v.ForbiddenDetail != "" {
			text += " (" + v.ForbiddenDetail + ")"
		}
		d.Violations = append(d.Violations, text)
	}
	switch {
	case p.SpecMutator != nil:
		d.Doubts = append(d.Doubts, model.Unless("%s mends them", p.SpecMutator))
	case suggested != nil:
		d.Doubts = append(d.Doubts, model.Unless("the bundle is installed in another namespace than it suggests"))
	case n.Entry(readers.LabelSync).Text == "true":
		d.Doubts = append(d.Doubts, model.Unless("OpenShift rewrites the namespace's level"))
	case c.ForOpenShift() && len(evaluate(c, level, p, withConstraints(withDefaults(p.Spec)))) == 0:
		d.Doubts = append(d.Doubts, model.Unless("an OpenShift SecurityContextConstraint fills in the fields"))
	}
	return d
}

// enforced returns the policy of a namespace. If that is unknown it returns the
// strictest, with a gap: pods that meet it are admitted in any case.
func enforced(c *cluster.Cluster, n *cluster.Namespace) (api.LevelVersion, Decision) {
	defaults := c.Policy.PodSecurity
	open := api.LevelVersion{Level: api.LevelPrivileged}
	policy := api.LevelVersion{Level: api.LevelRestricted, Version: api.LatestVersion()}
	unknown := func(key cluster.Key) (api.LevelVersion, Decision) {
		return policy, Decision{Gap: c.WhyUnknown(&n.Metadata, cluster.Want{Key: key})}
	}

	entry, present := n.Get(Enforce)
	_, mutated := n.Open[Enforce]
	d := Decision{Level: entry.Text, LevelAt: entry.At}
	switch {
	case !n.Has(Enforce) && !mutated && defaults.Enforce == "":
		return open, d
	case present == model.Unknown || !entry.Known():
		return unknown(Enforce)
	case present == model.Fails:
		d.Level = defaults.Enforce
		d.LevelAt = model.Site{Position: defaults.At}
		if n.Doubt != nil {
			d.Doubts = append(d.Doubts, model.Unless("a source that was not rendered labels the namespace"))
		}
	}
	var err error
	if policy.Level, err = api.ParseLevel(d.Level); err != nil {
		return open, d // The Namespace itself is refused.
	}

	entry, present = n.Get(EnforceVersion)
	switch {
	case present == model.Unknown || !entry.Known():
		return unknown(EnforceVersion)
	case present == model.Holds:
		if policy.Version, err = api.ParseVersion(entry.Text); err != nil {
			return open, d
		}
		if !policy.Latest() {
			d.Level += " " + entry.Text
		}
	}
	return policy, d
}

func evaluate(c *cluster.Cluster, level api.LevelVersion, p *cluster.Pod, spec *corev1.PodSpec) []policy.CheckResult {
	meta := metav1.ObjectMeta{Annotations: make(map[string]string, len(p.Annotations))}
	for name, entry := range p.Annotations {
		meta.Annotations[name] = entry.Text
	}
	return slices.DeleteFunc(evaluatorOf(c).EvaluatePod(level, &meta, spec), func(r policy.CheckResult) bool { return r.Allowed })
}

// withDefaults applies those of kubernetes/kubernetes pkg/apis/core/v1/defaults.go
// that a check can see.
func withDefaults(spec *corev1.PodSpec) *corev1.PodSpec {
	defaulted := *spec
	defaulted.Volumes = slices.Clone(spec.Volumes)
	for i, v := range defaulted.Volumes {
		if v.VolumeSource == (corev1.VolumeSource{}) {
			defaulted.Volumes[i].EmptyDir = &corev1.EmptyDirVolumeSource{}
		}
	}
	return &defaulted
}

// withConstraints fills the omitted fields as OpenShift's restricted-v2 would.
func withConstraints(spec *corev1.PodSpec) *corev1.PodSpec {
	spec = spec.DeepCopy()
	pod := orNew(&spec.SecurityContext)
	if pod.RunAsNonRoot == nil {
		pod.RunAsNonRoot = new(true)
	}
	if pod.SeccompProfile == nil {
		pod.SeccompProfile = &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}
	}
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			context := orNew(&containers[i].SecurityContext)
			orNew(&context.AllowPrivilegeEscalation)
			capabilities := orNew(&context.Capabilities)
			capabilities.Drop = append(capabilities.Drop, "ALL")
		}
	}
	return spec
}

func orNew[T any](field **T) *T {
	if *field == nil {
		*field = new(T)
	}
	return *field
}

// unknownSetting returns text that holds an unknown value on which the
// violations may rest, or "".
func unknownSetting(spec *corev1.PodSpec, violations []policy.CheckResult) string {
	if len(violations) == 0 {
		return ""
	}
	settings := []any{spec.SecurityContext, violations}
	for _, container := range slices.Concat(spec.InitContainers, spec.Containers) {
		settings = append(settings, container.SecurityContext)
	}
	if text, err := json.Marshal(settings); err == nil && model.IsUnknown(string(text)) {
		return string(text)
	}
	return ""
}

// fieldOf returns the field that a violation is about, as nearly as its text tells.
func fieldOf(p *cluster.Pod, v policy.CheckResult) model.Place {
	spec := p.Template.At("spec")
	named := func(name string) bool { return strings.Contains(v.ForbiddenDetail, `"`+name+`"`) }
	switch reason := v.ForbiddenReason; {
	case reason == "host namespaces":
		field, _, _ := strings.Cut(v.ForbiddenDetail, "=")
		return spec.At(field)
	case strings.Contains(reason, "volume"):
		if i := slices.IndexFunc(p.Spec.Volumes, func(v corev1.Volume) bool { return named(v.Name) }); i >= 0 {
			return spec.At("volumes", model.Index(i), "name")
		}
	}
	lists := []struct {
		field      string
		containers []corev1.Container
	}{{"initContainers", p.Spec.InitContainers}, {"containers", p.Spec.Containers}}
	for _, list := range lists {
		if i := slices.IndexFunc(list.containers, func(c corev1.Container) bool { return named(c.Name) }); i >= 0 {
			return spec.At(list.field, model.Index(i)).At(containerField(list.containers[i], v.ForbiddenReason)...)
		}
	}
	return spec.At("securityContext").Key()
}

func containerField(c corev1.Container, reason string) model.Path {
	if reason == "hostPort" {
		i := slices.IndexFunc(c.Ports, func(p corev1.ContainerPort) bool { return p.HostPort != 0 })
		return model.Path{"ports", model.Index(max(i, 0)), "hostPort"}
	}
	for _, field := range []string{"privileged", "allowPrivilegeEscalation", "capabilities", "runAsNonRoot", "runAsUser", "seccompProfile", "seLinuxOptions", "procMount"} {
		if strings.Contains(reason, field) {
			return model.Path{"securityContext", field}
		}
	}
	return model.Path{"securityContext"}
}

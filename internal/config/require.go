package config

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/synclint/synclint/internal/model"
)

func (v value) requirements() []model.Requirement {
	return slices.DeleteFunc(listOf(value.requirement)(v), func(r model.Requirement) bool {
		return r.Severity == model.Off
	})
}

func (v value) requirement() model.Requirement {
	r := model.Requirement{Severity: model.Error}
	keys := func(section model.Section) func(value) {
		return func(v value) {
			for _, entry := range v.entries() {
				r.Keys = append(r.Keys, entry.requiredKey(section))
			}
		}
	}
	sound := v.object(fields{
		"kind":        into(&r.Kind, value.kind),
		"names":       into(&r.Names, listOf(value.word)),
		"namespaces":  into(&r.Namespaces, listOf(value.word)),
		"clusters":    into(&r.Clusters, listOf(value.word)),
		"matchLabels": into(&r.MatchLabels, value.textMap),
		"labels":      keys(model.Labels),
		"annotations": keys(model.Annotations),
		"severity":    into(&r.Severity, value.severity),
		"reason":      into(&r.Reason, value.text),
	}, "kind")
	r.Reason = strings.Join(strings.Fields(r.Reason), " ")
	if sound && len(r.Keys) == 0 {
		v.failf("%s requires nothing; give it labels or annotations", v.name())
	}
	return r
}

func (v value) requiredKey(section model.Section) model.RequiredKey {
	key := v.key.Value
	name := key
	if section == model.Annotations {
		name = strings.ToLower(key) // as apimachinery's ValidateAnnotations
	}
	if len(validation.IsQualifiedName(name)) > 0 {
		v.failKeyf("no object can have the %s %q: a key is an optional DNS prefix and a slash, then up to 63 letters, digits, '-', '_' or '.'", section.Noun(), key)
	} else if v.isNull() {
		v.failf(`%s %s has no value; write "*" to accept any`, section.Noun(), key)
	}
	return model.RequiredKey{Section: section, Key: key, Value: v.text(), At: v.positionOf(v.key)}
}

var kindPattern = regexp.MustCompile(`^[A-Z][A-Za-z0-9]*$`)

// kind accepts any kind, since custom ones cannot be known, but catches slips
// in the common ones: a requirement on "Namespaces" would pass for ever.
func (v value) kind() string {
	const shortestSafe = 9 // shorter kinds have real neighbours, such as Pod and Pool
	kind := v.word()
	common := []string{
		"Namespace", "Pod", "Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob",
		"Service", "ServiceAccount", "ConfigMap", "Secret", "Ingress",
	}
	if kind == "" || slices.Contains(common, kind) {
		return kind
	}
	for _, known := range common {
		if strings.EqualFold(kind, known) || strings.EqualFold(kind, known+"s") ||
			len(known) >= shortestSafe && len(kind) <= len(known) && distance(kind, known) == 1 {
			v.failf("unknown kind %q; did you mean %q?", kind, known)
			return kind
		}
	}
	if !kindPattern.MatchString(kind) {
		v.failf("%q is not a kind; spell it as manifests do, such as Namespace or HelmRelease", kind)
	}
	return kind
}

func (v value) severity() model.Severity {
	// Tools that speak YAML 1.1 rewrite off as false.
	if v.node.Value == "false" {
		return model.Off
	}
	var severity model.Severity
	_ = severity.UnmarshalText([]byte(oneOf("off", "note", "warning", "error")(v))) // oneOf has reported any fault.
	return severity
}

package config

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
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
		"apiGroup":    into(&r.APIGroup, pointerTo(value.apiGroup)),
		"paths":       into(&r.Paths, listOf(value.requiredPath)),
		"names":       into(&r.Names, listOf(value.word)),
		"namespaces":  into(&r.Namespaces, listOf(value.word)),
		"clusters":    into(&r.Clusters, listOf(value.word)),
		"matchLabels": into(&r.MatchLabels, value.textMap),
		"labels":      keys(model.Labels),
		"annotations": keys(model.Annotations),
		"severity":    into(&r.Severity, value.severity),
		"reason":      into(&r.Reason, value.text),
	}, "kind")
	if r.Paths != nil {
		r.ConfigDir = v.config.dir()
	}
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
	return model.RequiredKey{Section: section, Key: key, Values: v.acceptedValues(), At: v.positionOf(v.key)}
}

// acceptedValues reads one glob, or a list of them.
func (v value) acceptedValues() []string {
	if v.node.Kind != yaml.SequenceNode {
		return []string{v.text()}
	}
	values := listOf(value.text)(v)
	if len(values) == 0 {
		v.failf(`%s lists no value, so nothing could meet it; write "*" to accept any`, v.name())
	}
	return values
}

func (v value) apiGroup() string {
	group := v.text()
	if group == "core" {
		return ""
	}
	name, _, hasVersion := strings.Cut(group, "/")
	switch {
	case hasVersion:
		v.failf("%s takes no version; write %q", v.name(), name)
	case group == "v1":
		v.failf(`%s takes no version; write "" for the core group`, v.name())
	case group != "" && len(validation.IsDNS1123Subdomain(group)) > 0:
		v.failf("%q is not an API group; write one such as apps or cert-manager.io", group)
	}
	return group
}

// requiredPath reads a pattern of paths, which may begin with "!".
func (v value) requiredPath() string {
	written := v.word()
	pattern, excludes := strings.CutPrefix(written, "!")
	pattern = strings.TrimPrefix(path.Clean(pattern), "/")
	switch {
	case !doublestar.ValidatePattern(pattern):
		v.failf("%q is not a pattern; close each [ and {", written)
	case tree.Within(pattern, ".."):
		v.failf("%s is outside the repository; give a path from the repository's top", written)
	case pattern == "." || pattern == "":
		pattern = "**"
	}
	if excludes {
		return "!" + pattern
	}
	return pattern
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
		isSlip := len(known) >= shortestSafe && len(kind) <= len(known) && distance(kind, known) == 1
		if isSlip || strings.EqualFold(kind, known) || strings.EqualFold(kind, known+"s") {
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

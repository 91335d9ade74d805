package rbac

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Cure returns, as YAML, the smallest roles and bindings that meet the needs:
// one pair for each namespace, and one for the cluster scope. purpose
// distinguishes their names from those of other cures for the account.
func (p *Principal) Cure(denied Needs, purpose string) string {
	byScope := map[string][]*permission{}
	for _, permission := range denied.permissions() {
		byScope[permission.namespace] = append(byScope[permission.namespace], permission)
	}
	var docs []string
	for _, namespace := range slices.Sorted(maps.Keys(byScope)) {
		name := p.Name + "-" + purpose
		kind := RoleKind.Kind
		meta := fmt.Sprintf("{name: %s, namespace: %s}", name, namespace)
		if namespace == "" {
			name = p.Namespace + "-" + name
			kind = ClusterRoleKind.Kind
			meta = fmt.Sprintf("{name: %s}", name)
		} else if !p.auth.namespaces[namespace] {
			// A binding cannot wait for the sync that it permits to create its namespace.
			docs = append(docs, fmt.Sprintf("apiVersion: v1\nkind: Namespace\nmetadata: {name: %s}\n", namespace))
		}
		docs = append(docs,
			fmt.Sprintf(roleTemplate, kind, meta, rulesText(byScope[namespace])),
			fmt.Sprintf(bindingTemplate, kind, meta, name, p.Name, p.Namespace))
	}
	return strings.Join(docs, "---\n")
}

const (
	roleTemplate = `apiVersion: rbac.authorization.k8s.io/v1
kind: %s
metadata: %s
rules:
%s`
	bindingTemplate = `apiVersion: rbac.authorization.k8s.io/v1
kind: %[1]sBinding
metadata: %[2]s
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: %[1]s, name: %[3]s}
subjects: [{kind: ServiceAccount, name: %[4]s, namespace: %[5]s}]
`
)

// rulesText writes one rule for the resources of a group that need the same verbs.
func rulesText(permissions []*permission) string {
	type shape struct{ group, rest string }
	var order []shape
	resources := map[shape][]string{}
	for _, p := range permissions {
		s := shape{p.group, "verbs: [" + strings.Join(slices.Sorted(slices.Values(p.verbs)), ", ") + "]"}
		if p.name != "" {
			s.rest = "resourceNames: [" + strconv.Quote(p.name) + "], " + s.rest
		}
		if resources[s] == nil {
			order = append(order, s)
		}
		resources[s] = append(resources[s], p.resource)
	}
	var text strings.Builder
	for _, s := range order {
		fmt.Fprintf(&text, "  - {apiGroups: [%q], resources: [%s], %s}\n", s.group, strings.Join(resources[s], ", "), s.rest)
	}
	return text.String()
}

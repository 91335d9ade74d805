package rbac

import (
	"fmt"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/display"
)

// A permission is the verbs that are needed on one resource in one scope.
type permission struct {
	group, resource, namespace string
	verbs                      []string
	name                       string // or "" for any
}

// permissions merges needs, keeping their order. Names are kept where a grant
// on every name would be a grant of the whole cluster.
func (n Needs) permissions() []*permission {
	var list []*permission
	byKey := map[Request]*permission{}
	for _, need := range n {
		key := Request{Group: need.Group, Resource: need.Resource, Namespace: need.Namespace}
		if need.Resource == "namespaces" || need.Verb == "bind" || need.Verb == "escalate" {
			key.Name = need.Name
		}
		p := byKey[key]
		if p == nil {
			p = &permission{group: key.Group, resource: key.Resource, namespace: key.Namespace, name: key.Name}
			byKey[key] = p
			list = append(list, p)
		}
		if !slices.Contains(p.verbs, need.Verb) {
			p.verbs = append(p.verbs, need.Verb)
		}
	}
	return list
}

// String completes "the account cannot": "get or patch deployments or services
// in namespace shop, nor create namespaces at cluster scope".
func (n Needs) String() string {
	type clause struct{ verbs, scope string }
	var clauses []clause
	resources := map[clause][]string{}
	for _, p := range n.permissions() {
		c := clause{display.Or(p.verbs), p.scope()}
		resource := p.resource
		if p.name != "" {
			resource += " named " + p.name
		}
		if resources[c] == nil {
			clauses = append(clauses, c)
		}
		resources[c] = append(resources[c], resource)
	}

	const mostClauses, mostResources = 4, 5
	var parts []string
	omitted := 0
	for i, c := range clauses {
		shown := min(len(resources[c]), mostResources)
		if i >= mostClauses {
			omitted += len(resources[c])
			continue
		}
		omitted += len(resources[c]) - shown
		part := c.verbs + " " + display.Or(resources[c][:shown])
		if i+1 == min(len(clauses), mostClauses) || clauses[i+1].scope != c.scope {
			part += c.scope
		}
		parts = append(parts, part)
	}
	text := strings.Join(parts, ", nor ")
	if omitted > 0 {
		text += fmt.Sprintf(" (and %d more)", omitted)
	}
	return text
}

func (p *permission) scope() string {
	switch {
	case p.namespace == "":
		return " at cluster scope"
	case p.resource == "namespaces":
		return ""
	}
	return " in namespace " + p.namespace
}

// Why joins the first distinct explanations of the needs.
func (n Needs) Why() string {
	var reasons []string
	for _, need := range n {
		if need.Why != "" && len(reasons) < 2 && !slices.Contains(reasons, need.Why) {
			reasons = append(reasons, need.Why)
		}
	}
	return strings.Join(reasons, "; ")
}

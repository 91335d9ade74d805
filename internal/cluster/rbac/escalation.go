package rbac

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/synclint/synclint/internal/model"
)

// Escalation returns the request that lets an account write a role or binding
// which grants more than the account holds. The result is false for any other
// object. named says whether the write carries the object's name, as a
// server-side apply does and a POST does not.
func Escalation(o *model.Object, named bool) (Request, bool) {
	r := Request{Group: rbacv1.GroupName, Namespace: o.Namespace}
	target := o.ID
	switch o.GroupKind {
	case RoleKind, ClusterRoleKind:
		r.Verb = "escalate"
	case RoleBindingKind, ClusterRoleBindingKind:
		r.Verb = "bind"
		target = BoundRole(o)
		named = true
	default:
		return Request{}, false
	}
	r.Resource = "clusterroles"
	if target.GroupKind == RoleKind {
		r.Resource = "roles"
	}
	if named {
		r.Name = target.Name
	}
	return r, true
}

// BoundRole returns the role that a binding refers to.
func BoundRole(binding *model.Object) model.ID {
	return roleID(bodyOf(binding).RoleRef, binding.Namespace)
}

// holdsAll says whether the account has every permission that a role or binding
// grants, which spares it the Escalation (kubernetes, pkg/registry/rbac/*/policybased).
func (p *Principal) holdsAll(o *model.Object) Answer {
	b := bodyOf(o)
	granted := newRole(b.Rules, false)
	switch {
	case o.GroupKind == RoleBindingKind || o.GroupKind == ClusterRoleBindingKind:
		id := roleID(b.RoleRef, o.Namespace)
		granted = p.auth.roles[id]
		if granted == nil {
			return Answer{Gap: missingRole(o.ID, id)}
		}
	case b.AggregationRule != nil && len(b.AggregationRule.ClusterRoleSelectors) > 0:
		// Aggregation can gather anything, so it takes full authority.
		granted = p.auth.roles[ClusterRoleKind.ID("", "cluster-admin")]
	}

	var held []rbacv1.PolicyRule
	for _, g := range p.grants {
		if role := p.auth.roles[g.role]; role != nil && !g.uncertain && g.covers(o.Namespace) {
			if role == granted {
				return Answer{Verdict: model.Holds}
			}
			held = append(held, role.rules...)
		}
	}
	_, lacking := validation.Covers(held, granted.rules)
	answer := Answer{Verdict: model.Holds}
	for _, rule := range lacking {
		answer = p.couldHold(rule, o.Namespace)
		if answer.Verdict == model.Fails {
			break
		}
	}
	return answer
}

// couldHold judges one permission that no known rule covers.
func (p *Principal) couldHold(rule rbacv1.PolicyRule, namespace string) Answer {
	if len(rule.Resources) == 0 {
		return Answer{Verdict: model.Fails}
	}
	r := Request{Verb: rule.Verbs[0], Group: rule.APIGroups[0], Resource: rule.Resources[0], Namespace: namespace}
	if len(rule.ResourceNames) > 0 {
		r.Name = rule.ResourceNames[0]
	}
	if slices.ContainsFunc([]string{r.Verb, r.Group, r.Resource}, model.IsUnknown) {
		return Answer{Gap: p.auth.cluster.Why(r.Verb + r.Group + r.Resource)}
	}
	if answer := p.Can(r); answer.Verdict == model.Unknown {
		return answer
	}
	return Answer{Verdict: model.Fails}
}

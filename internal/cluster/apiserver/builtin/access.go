package builtin

import (
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/synclint/synclint/internal/cluster/apiserver/fault"
)

func accessChecks() []check {
	return []check{
		required[rbacv1.PolicyRule]("verbs"),
		on(checkPolicyRule),
		on(func(at *fault.Field, r *rbacv1.Role) {
			for i, rule := range r.Rules {
				at.In("rules").Item(i).In("nonResourceURLs").Forbid(len(rule.NonResourceURLs) > 0, "needs a ClusterRole")
			}
		}),
		required[rbacv1.AggregationRule]("clusterRoleSelectors"),

		required[rbacv1.RoleRef]("kind name"),
		spelt[rbacv1.RoleRef](pathSegment, "name"),
		on(func(at *fault.Field, b *rbacv1.RoleBinding) {
			checkRoleRef(at.In("roleRef"), b.RoleRef, "Role", "ClusterRole")
		}),
		on(func(at *fault.Field, b *rbacv1.ClusterRoleBinding) {
			checkRoleRef(at.In("roleRef"), b.RoleRef, "ClusterRole")
			for i, s := range b.Subjects {
				at.In("subjects").Item(i).Require("namespace", s.Kind != rbacv1.ServiceAccountKind || s.Namespace != "")
			}
		}),
		required[rbacv1.Subject]("kind name"),
		on(checkSubject),

		on(func(at *fault.Field, a *corev1.ServiceAccount) {
			uniqueServerSide(at.In("secrets"), a.Secrets, "name", func(r corev1.ObjectReference) string { return r.Name })
		}),
	}
}

func checkPolicyRule(at *fault.Field, r *rbacv1.PolicyRule) {
	if len(r.NonResourceURLs) > 0 {
		at.In("nonResourceURLs").Forbid(len(r.APIGroups)+len(r.Resources)+len(r.ResourceNames) > 0, "cannot stand beside resources or groups")
		return
	}
	at.Require("apiGroups", len(r.APIGroups) > 0)
	at.Require("resources", len(r.Resources) > 0)
}

func checkRoleRef(at *fault.Field, ref rbacv1.RoleRef, kinds ...string) {
	if ref.Kind != "" {
		at.In("kind").OneOf(ref.Kind, kinds...)
	}
	if ref.APIGroup != "" {
		at.In("apiGroup").OneOf(ref.APIGroup, rbacv1.GroupName)
	}
}

func checkSubject(at *fault.Field, s *rbacv1.Subject) {
	switch s.Kind {
	case "":
	case rbacv1.ServiceAccountKind:
		if s.Name != "" {
			dnsName.check(at.In("name"), s.Name)
		}
		if s.APIGroup != "" {
			at.In("apiGroup").Invalid(s.APIGroup, "must be empty for a ServiceAccount")
		}
	case rbacv1.UserKind, rbacv1.GroupKind:
		if s.APIGroup != "" {
			at.In("apiGroup").OneOf(s.APIGroup, rbacv1.GroupName)
		}
	default:
		at.In("kind").OneOf(s.Kind, rbacv1.ServiceAccountKind, rbacv1.UserKind, rbacv1.GroupKind)
	}
}

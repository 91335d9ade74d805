// Package rbac answers what a ServiceAccount may do in a cluster. It reads
// roles and bindings through kubernetes.Interface, so the same code serves a
// predicted cluster, held in a fake clientset, and a real API server in tests.
package rbac

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// The kinds of RBAC object.
var (
	RoleKind               = model.GroupKind{Group: rbacv1.GroupName, Kind: "Role"}
	ClusterRoleKind        = model.GroupKind{Group: rbacv1.GroupName, Kind: "ClusterRole"}
	RoleBindingKind        = model.GroupKind{Group: rbacv1.GroupName, Kind: "RoleBinding"}
	ClusterRoleBindingKind = model.GroupKind{Group: rbacv1.GroupName, Kind: "ClusterRoleBinding"}
)

// An Authorizer is an index of one cluster's namespaces, accounts and RBAC.
type Authorizer struct {
	namespaces map[string]bool
	accounts   map[Account]bool
	roles      map[model.ID]*role
	bindings   map[subject][]*binding
	// vague lists the bindings that have a subject whose name is not known.
	vague []*binding

	// These are unset for a real API server.
	operated   []operatedGrant
	cluster    *cluster.Cluster
	openGroups func(group string) bool
}

type role struct {
	rules []rbacv1.PolicyRule
	// aggregates is true if other ClusterRoles supply the rules.
	aggregates bool
	// vague is true if a rule holds an unknown string.
	vague bool
}

type binding struct {
	id, role model.ID
	// unknown lists the accounts among its subjects whose names are not wholly known.
	unknown []Account
}

// A subject is a user or a group, by the name that authentication gives it.
type subject struct {
	group bool
	name  string
}

// account returns the account that a subject stands for, without a name if it
// is all those of a namespace. Any other subject is taken for a person or a team.
func (s subject) account() (Account, bool) {
	prefix := "system:serviceaccount:"
	if s.group {
		prefix = "system:serviceaccounts:"
	}
	rest, ok := strings.CutPrefix(s.name, prefix)
	namespace, name, _ := strings.Cut(rest, ":")
	return Account{namespace, name}, ok
}

// Load reads a cluster's RBAC. A fake clientset copies on every read, so
// nothing is asked of the client afterwards.
func Load(ctx context.Context, client kubernetes.Interface) (*Authorizer, error) {
	var all metav1.ListOptions
	namespaces, err1 := client.CoreV1().Namespaces().List(ctx, all)
	accounts, err2 := client.CoreV1().ServiceAccounts("").List(ctx, all)
	roles, err3 := client.RbacV1().Roles("").List(ctx, all)
	clusterRoles, err4 := client.RbacV1().ClusterRoles().List(ctx, all)
	bindings, err5 := client.RbacV1().RoleBindings("").List(ctx, all)
	clusterBindings, err6 := client.RbacV1().ClusterRoleBindings().List(ctx, all)
	if err := errors.Join(err1, err2, err3, err4, err5, err6); err != nil {
		return nil, fmt.Errorf("list RBAC: %w", err)
	}

	a := &Authorizer{
		namespaces: map[string]bool{},
		accounts:   map[Account]bool{},
		roles:      map[model.ID]*role{},
		bindings:   map[subject][]*binding{},
	}
	for _, n := range namespaces.Items {
		a.namespaces[n.Name] = true
	}
	for _, account := range accounts.Items {
		a.accounts[Account{account.Namespace, account.Name}] = true
	}
	for _, r := range roles.Items {
		a.roles[RoleKind.ID(r.Namespace, r.Name)] = newRole(r.Rules, false)
	}
	a.addClusterRoles(clusterRoles.Items)
	for _, b := range bindings.Items {
		a.addBinding(RoleBindingKind.ID(b.Namespace, b.Name), b.RoleRef, b.Subjects)
	}
	for _, b := range clusterBindings.Items {
		a.addBinding(ClusterRoleBindingKind.ID("", b.Name), b.RoleRef, b.Subjects)
	}
	// A fake clientset lists in map order.
	for _, list := range a.bindings {
		slices.SortFunc(list, compareBindings)
	}
	slices.SortFunc(a.vague, compareBindings)
	return a, nil
}

func compareBindings(a, b *binding) int {
	return cmp.Or(cmp.Compare(a.id.Namespace, b.id.Namespace), cmp.Compare(a.id.Name, b.id.Name))
}

func newRole(rules []rbacv1.PolicyRule, aggregates bool) *role {
	vague := slices.ContainsFunc(rules, func(r rbacv1.PolicyRule) bool {
		return slices.ContainsFunc(slices.Concat(r.Verbs, r.APIGroups, r.Resources, r.ResourceNames), model.IsUnknown)
	})
	return &role{rules: rules, aggregates: aggregates, vague: vague}
}

// addClusterRoles does the work of the clusterrole-aggregation controller,
// which replaces an aggregating role's rules by those of the roles it selects.
func (a *Authorizer) addClusterRoles(roles []rbacv1.ClusterRole) {
	slices.SortFunc(roles, func(a, b rbacv1.ClusterRole) int { return cmp.Compare(a.Name, b.Name) })
	members := map[int][]int{}
	for i, r := range roles {
		if r.AggregationRule != nil {
			members[i] = selectRoles(r.AggregationRule, roles)
		}
	}
	for i, r := range roles {
		var rules []rbacv1.PolicyRule
		seen := map[int]bool{i: true}
		for queue := []int{i}; len(queue) > 0; queue = queue[1:] {
			if next := roles[queue[0]]; next.AggregationRule == nil {
				rules = append(rules, next.Rules...)
			}
			for _, member := range members[queue[0]] {
				if !seen[member] {
					seen[member] = true
					queue = append(queue, member)
				}
			}
		}
		a.roles[ClusterRoleKind.ID("", r.Name)] = newRole(rules, r.AggregationRule != nil)
	}
}

func selectRoles(rule *rbacv1.AggregationRule, roles []rbacv1.ClusterRole) []int {
	var selected []int
	for _, s := range rule.ClusterRoleSelectors {
		selector, err := metav1.LabelSelectorAsSelector(&s)
		if err != nil {
			continue // The API server refuses such a role.
		}
		for i := range roles {
			if selector.Matches(labels.Set(roles[i].Labels)) {
				selected = append(selected, i)
			}
		}
	}
	return selected
}

func (a *Authorizer) addBinding(id model.ID, ref rbacv1.RoleRef, subjects []rbacv1.Subject) {
	b := &binding{id: id, role: roleID(ref, id.Namespace)}
	for _, s := range subjects {
		key := subject{group: s.Kind == rbacv1.GroupKind, name: s.Name}
		if s.Kind == rbacv1.ServiceAccountKind {
			key.name = Account{cmp.Or(s.Namespace, id.Namespace), s.Name}.User()
		}
		a.bindings[key] = append(a.bindings[key], b)
		if account, ok := key.account(); ok && model.IsUnknown(key.name) {
			b.unknown = append(b.unknown, account)
		}
	}
	if b.unknown != nil {
		a.vague = append(a.vague, b)
	}
}

func roleID(ref rbacv1.RoleRef, namespace string) model.ID {
	if ref.Kind == RoleKind.Kind {
		return RoleKind.ID(namespace, ref.Name)
	}
	return ClusterRoleKind.ID("", ref.Name)
}

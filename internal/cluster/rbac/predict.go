package rbac

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/kinds"
	"github.com/synclint/synclint/internal/model"
)

// Of returns the index of a predicted cluster. It is built on first use, which
// in most repositories never comes.
func Of(c *cluster.Cluster) *Authorizer { return authorizerOf(c) }

var authorizerOf = cluster.Derive(func(c *cluster.Cluster) *Authorizer {
	a, err := Load(context.Background(), clientset(c))
	if err != nil {
		panic(err) // Listing built-in kinds from memory cannot fail.
	}
	a.cluster = c
	a.openGroups = openGroups(c)
	a.operated = operatedGrants(c)
	return a
})

// clientset holds what the cluster's API server will know about access. The
// simple tracker is used because nothing here needs field management.
func clientset(c *cluster.Cluster) kubernetes.Interface {
	client := fake.NewSimpleClientset()
	add := func(o runtime.Object) {
		_ = client.Tracker().Add(o) // Of objects with one name, the first stands.
	}
	for _, n := range c.Namespaces() {
		if n.Builtin || n.Declared() {
			add(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: n.Name}})
		}
	}
	for _, o := range c.OfKind(model.ServiceAccountKind) {
		add(&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: o.Namespace, Name: o.Name}})
	}
	for _, kind := range []model.GroupKind{RoleKind, ClusterRoleKind, RoleBindingKind, ClusterRoleBindingKind} {
		for _, o := range c.OfKind(kind) {
			add(typed(o))
		}
	}
	for _, o := range append(fluxObjects(c), builtinObjects()...) {
		add(o)
	}
	return client
}

// A body is what the four kinds of RBAC object hold beside their metadata.
type body struct {
	Rules           []rbacv1.PolicyRule     `json:"rules,omitempty"`
	AggregationRule *rbacv1.AggregationRule `json:"aggregationRule,omitempty"`
	RoleRef         rbacv1.RoleRef          `json:"roleRef,omitzero"`
	Subjects        []rbacv1.Subject        `json:"subjects,omitempty"`
}

func bodyOf(o *model.Object) body {
	var b body
	_ = o.Decode(&b) // A field of the wrong type grants nothing.
	return b
}

func typed(o *model.Object) runtime.Object {
	b := bodyOf(o)
	meta := metav1.ObjectMeta{Name: o.Name}
	switch o.GroupKind {
	case ClusterRoleKind:
		meta.Labels = o.Labels.Strings()
		return &rbacv1.ClusterRole{ObjectMeta: meta, Rules: b.Rules, AggregationRule: b.AggregationRule}
	case ClusterRoleBindingKind:
		return &rbacv1.ClusterRoleBinding{ObjectMeta: meta, RoleRef: b.RoleRef, Subjects: b.Subjects}
	case RoleKind:
		meta.Namespace = o.Namespace
		return &rbacv1.Role{ObjectMeta: meta, Rules: b.Rules}
	default:
		meta.Namespace = o.Namespace
		return &rbacv1.RoleBinding{ObjectMeta: meta, RoleRef: b.RoleRef, Subjects: b.Subjects}
	}
}

// openGroups tells the API groups whose operator is out of sight. It may ship
// ClusterRoles that aggregate into admin, edit and view, as most do.
func openGroups(c *cluster.Cluster) func(string) bool {
	settled := map[string]bool{rbacv1.APIGroupAll: true}
	for _, crd := range c.OfKind(model.CRDKind) {
		_, group, ok := strings.Cut(crd.Name, ".")
		whollyKnown := crd.Delivery == nil || crd.Delivery.Complete()
		if ok && whollyKnown {
			settled[group] = true
		}
	}
	return func(group string) bool {
		return !settled[group] && !kinds.IsBuiltinGroup(group) && !strings.HasSuffix(group, ".toolkit.fluxcd.io")
	}
}

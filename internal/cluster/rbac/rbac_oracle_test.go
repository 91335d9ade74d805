//go:build oracle

package rbac

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/oracle"
)

// A world draws RBAC from a vocabulary so small that requests often meet rules.
type world struct {
	*rand.Rand
	t       *testing.T
	server  *oracle.Server
	objects []*model.Object
}

var (
	someNamespaces = []string{"north", "south", "east"}
	someNames      = []string{"one", "two", "view", "edit"}
	someVerbs      = []string{"get", "list", "create", "update", "patch", "delete"}
	someResources  = [][2]string{
		{"", "secrets"}, {"", "namespaces"}, {"", "pods"}, {"", "pods/log"}, {"", "resourcequotas"},
		{"apps", "deployments"}, {"apps", "deployments/scale"}, {rbacv1.GroupName, "roles"}, {rbacv1.GroupName, "clusterroles"},
	}
)

const rolesOfEachKind = 12

func pick[T any](w *world, items ...T) T { return items[w.IntN(len(items))] }

func (w *world) account() Account {
	return Account{pick(w, someNamespaces...), fmt.Sprint("account-", w.IntN(12))}
}

func (w *world) rule() rbacv1.PolicyRule {
	resource := pick(w, someResources...)
	rule := rbacv1.PolicyRule{
		APIGroups: []string{pick(w, resource[0], resource[0], resource[0], "*")},
		Resources: []string{pick(w, resource[1], resource[1], resource[1], resource[1], "*", "*/scale")},
		Verbs:     []string{pick(w, someVerbs...), pick(w, append(someVerbs, "*", "bind", "escalate")...)},
	}
	if w.IntN(4) == 0 {
		rule.ResourceNames = []string{pick(w, someNames...)}
	}
	return rule
}

func (w *world) object(kind, namespace, name string, labels map[string]string, b body) *model.Object {
	o := builtinObject{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: kind, body: b}
	o.Metadata.Namespace, o.Metadata.Name, o.Metadata.Labels = namespace, name, labels
	data, err := json.Marshal(o)
	require.NoError(w.t, err)
	return parse(w.t, string(data))[0]
}

// role draws a Role or, with no namespace, a ClusterRole.
func (w *world) role(namespace, name string, rules int) *model.Object {
	var b body
	for range rules {
		b.Rules = append(b.Rules, w.rule())
	}
	if namespace != "" {
		return w.object("Role", namespace, name, nil, b)
	}
	labels := map[string]string{pick(w, "gathered", "plain", "plain", rbacv1.GroupName+"/aggregate-to-edit"): "true"}
	if w.IntN(6) == 0 {
		b.AggregationRule = &rbacv1.AggregationRule{ClusterRoleSelectors: []metav1.LabelSelector{{MatchLabels: map[string]string{"gathered": "true"}}}}
		b.Rules, labels = nil, nil
	}
	return w.object("ClusterRole", "", name, labels, b)
}

// binding draws a RoleBinding or, with no namespace, a ClusterRoleBinding.
func (w *world) binding(namespace, name string) *model.Object {
	account, drawn := w.account(), fmt.Sprint("role-", w.IntN(rolesOfEachKind))
	b := body{RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: pick(w, drawn, drawn, drawn, drawn, "view", "edit", "admin")}}
	s := account.subject()
	switch w.IntN(16) {
	case 0:
		s, b.RoleRef.Name = rbacv1.Subject{Kind: rbacv1.GroupKind, Name: "system:serviceaccounts:" + account.Namespace}, drawn
	case 1, 2:
		s = rbacv1.Subject{Kind: rbacv1.UserKind, Name: account.User()}
	case 3:
		b.RoleRef.Name = "cluster-admin"
	}
	b.Subjects = []rbacv1.Subject{s}
	if namespace == "" {
		return w.object("ClusterRoleBinding", "", name, nil, b)
	}
	if w.IntN(3) == 0 {
		b.RoleRef = rbacv1.RoleRef{Kind: "Role", Name: drawn}
	}
	if w.IntN(4) == 0 {
		b.Subjects[0].Namespace = ""
	}
	return w.object("RoleBinding", namespace, name, nil, b)
}

func write(ctx context.Context, client kubernetes.Interface, o *model.Object, serverSide, dryRun bool) error {
	request := client.RbacV1().RESTClient().Post().SetHeader("Content-Type", "application/json")
	if serverSide {
		request = client.RbacV1().RESTClient().Patch(types.ApplyPatchType).Name(o.Name).Param("fieldManager", "test")
	}
	if dryRun {
		request = request.Param("dryRun", metav1.DryRunAll)
	}
	return request.NamespaceIfScoped(o.Namespace, o.Namespace != "").Resource(o.Resource).Body(o.JSON).Do(ctx).Error()
}

func (w *world) add(objects ...*model.Object) {
	for _, o := range objects {
		require.NoError(w.t, write(w.t.Context(), w.server.Client, o, false, false))
		w.objects = append(w.objects, o)
	}
}

func (w *world) allowed(ctx context.Context, account Account, r Request) (bool, error) {
	resource, subresource, _ := strings.Cut(r.Resource, "/")
	review, err := w.server.Client.AuthorizationV1().SubjectAccessReviews().Create(ctx, &authorizationv1.SubjectAccessReview{
		Spec: authorizationv1.SubjectAccessReviewSpec{
			User:   account.User(),
			Groups: []string{"system:serviceaccounts", "system:serviceaccounts:" + account.Namespace, "system:authenticated"},
			ResourceAttributes: &authorizationv1.ResourceAttributes{
				Verb: r.Verb, Group: r.Group, Resource: resource, Subresource: subresource, Namespace: r.Namespace, Name: r.Name,
			},
		},
	}, metav1.CreateOptions{})
	return err == nil && review.Status.Allowed, err
}

// newWorld fills a server with random RBAC, and waits until it has taken effect.
func newWorld(t *testing.T) *world {
	w := &world{Rand: rand.New(rand.NewPCG(1, 2)), t: t, server: oracle.Start(t)}
	for _, namespace := range append([]string{""}, someNamespaces...) {
		if namespace != "" {
			w.server.CreateNamespace(t, namespace, nil)
		}
		for i := range rolesOfEachKind {
			w.add(w.role(namespace, fmt.Sprint("role-", i), 3))
		}
		for i := range 36 {
			w.add(w.binding(namespace, fmt.Sprint("binding-", i)))
		}
	}
	w.server.Await(t, "aggregation to give the predicted rules", func(ctx context.Context) error {
		roles, err := w.server.Client.RbacV1().ClusterRoles().List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		predicted := Of(predict(w.objects))
		for _, role := range roles.Items {
			rules := predicted.roles[ClusterRoleKind.ID("", role.Name)].rules
			_, extra := validation.Covers(role.Rules, rules)
			_, lacking := validation.Covers(rules, role.Rules)
			if differences := slices.Concat(extra, lacking); len(differences) > 0 {
				return fmt.Errorf("%s differs in %v", role.Name, differences)
			}
		}
		return nil
	})

	// Everyone may try to write RBAC. Once this is seen, so is all before it.
	w.add(parse(t, `kind: ClusterRole
metadata: {name: writer}
rules: [{apiGroups: [rbac.authorization.k8s.io], resources: ["*"], verbs: [create, patch]}]
---
kind: ClusterRoleBinding
metadata: {name: writer}
roleRef: {kind: ClusterRole, name: writer}
subjects: [{kind: Group, name: "system:serviceaccounts"}]
`)...)
	w.server.Await(t, "the authorizer to see the last binding", func(ctx context.Context) error {
		if ok, err := w.allowed(ctx, deployer, Request{Verb: "create", Group: rbacv1.GroupName, Resource: "clusterroles"}); !ok {
			return fmt.Errorf("not allowed: %w", err)
		}
		return nil
	})
	return w
}

func TestAgreesWithAPIServer(t *testing.T) {
	w := newWorld(t)
	predicted := Of(predict(w.objects))
	loaded, err := Load(t.Context(), w.server.Client)
	require.NoError(t, err)

	t.Run("decisions", func(t *testing.T) {
		const total = 4000
		granted := 0
		for range total {
			account, resource := w.account(), pick(w, someResources...)
			r := Request{
				Verb: pick(w, someVerbs...), Group: resource[0], Resource: resource[1],
				Namespace: pick(w, append(someNamespaces, "")...), Name: pick(w, append(someNames, "")...),
			}
			allowed, err := w.allowed(t.Context(), account, r)
			require.NoError(t, err)
			require.Equal(t, model.VerdictOf(allowed), predicted.Principal(account).Can(r).Verdict, "predicted: %s: %+v", account, r)
			require.Equal(t, model.VerdictOf(allowed), loaded.Principal(account).Can(r).Verdict, "loaded: %s: %+v", account, r)
			if allowed {
				granted++
			}
		}
		t.Logf("%d of %d allowed", granted, total)
		assert.InDelta(t, total/2, granted, total/4, "both answers are well represented")
	})

	t.Run("escalate and bind", func(t *testing.T) {
		const total = 1000
		outcomes := map[string]int{}
		for range total {
			account, serverSide := w.account(), w.IntN(2) == 0
			namespace, name := pick(w, append(someNamespaces, "")...), pick(w, "one", "two")
			o := pick(w, w.role(namespace, name, 1), w.binding(namespace, name))
			err := write(t.Context(), w.server.As(t, account.User()), o, serverSide, true)
			require.True(t, err == nil || apierrors.IsForbidden(err), "%v", err)

			var needs Needs
			needs.Grant(o, serverSide)
			principal := predicted.Principal(account)
			denied, gaps := principal.Review(needs)
			require.Empty(t, gaps)
			require.Equal(t, err != nil, len(denied) > 0, "%s writes %s: %v", account, o.JSON, err)
			switch {
			case err != nil:
				outcomes["refused"]++
			case principal.holdsAll(o).Verdict == model.Holds:
				outcomes["held"]++
			default:
				outcomes[needs[0].Verb]++
			}
		}
		t.Log(outcomes)
		for _, outcome := range []string{"refused", "held", "escalate", "bind"} {
			assert.Greater(t, outcomes[outcome], total/100, outcome)
		}
	})
}

package rbac

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/kinds"
	"github.com/synclint/synclint/internal/model"
)

var deployer = Account{"shop", "deployer"}

// parse reads YAML documents. Those without an apiVersion are RBAC objects.
func parse(t testing.TB, text string) []*model.Object {
	t.Helper()
	var objects []*model.Object
	for doc := range strings.SplitSeq(text, "---\n") {
		if !strings.Contains(doc, "apiVersion") {
			doc = "apiVersion: rbac.authorization.k8s.io/v1\n" + doc
		}
		data, err := yaml.YAMLToJSON([]byte(doc))
		require.NoError(t, err)
		o, err := model.ParseObject(data)
		require.NoError(t, err)
		info := kinds.Lookup(o.GroupKind)
		o.Scope, o.Resource = info.Scope, info.Resource
		objects = append(objects, o)
	}
	return objects
}

// predict returns a cluster in which the objects exist.
func predict(objects []*model.Object) *cluster.Cluster {
	r := &model.Rendering{Clusters: []*model.Cluster{{Existing: objects}}, Placeholders: &model.Placeholders{}}
	return cluster.Index(r, model.Policy{})[0]
}

func bindingTo(role string) string {
	return fmt.Sprintf(`kind: RoleBinding
metadata: {name: to-%[1]s, namespace: shop}
roleRef: {kind: ClusterRole, name: %[1]s}
subjects: [{kind: ServiceAccount, name: deployer}]
`, role)
}

func TestCan(t *testing.T) {
	const (
		crd        = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: widgets.acme.io}\n"
		aggregated = `kind: ClusterRole
metadata: {name: widgets, labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}}
rules: [{apiGroups: [acme.io], resources: [widgets], verbs: [get]}]
`
		named = `kind: ClusterRole
metadata: {name: named}
rules: [{apiGroups: [""], resources: [configmaps], resourceNames: [settings], verbs: ["*"]}]
`
		toGroup = `kind: ClusterRoleBinding
metadata: {name: all}
roleRef: {kind: ClusterRole, name: view}
subjects: [{kind: Group, name: "system:serviceaccounts:shop"}]
`
	)
	pods := Request{Verb: "get", Resource: "pods", Namespace: "shop"}
	widgets := Request{Verb: "get", Group: "acme.io", Resource: "widgets", Namespace: "shop"}
	guessed := widgets
	guessed.Guessed = true
	for _, tt := range []struct {
		name    string
		docs    []string
		request Request
		want    model.Verdict
	}{
		{"view flows through edit into admin", []string{bindingTo("admin")}, pods, model.Holds},
		{"a RoleBinding stops at its namespace", []string{bindingTo("admin")}, Request{Verb: "get", Resource: "pods", Namespace: "bank"}, model.Fails},
		{"a RoleBinding covers its Namespace", []string{bindingTo("cluster-admin")}, Request{Verb: "patch", Resource: "namespaces", Namespace: "shop", Name: "shop"}, model.Holds},
		{"admin only reads its Namespace", []string{bindingTo("admin")}, Request{Verb: "patch", Resource: "namespaces", Namespace: "shop", Name: "shop"}, model.Fails},
		{"the namespace's group", []string{toGroup}, pods, model.Holds},
		{"a listed name", []string{named, bindingTo("named")}, Request{Verb: "create", Resource: "configmaps", Namespace: "shop", Name: "settings"}, model.Holds},
		{"a POST has no name", []string{named, bindingTo("named")}, Request{Verb: "create", Resource: "configmaps", Namespace: "shop"}, model.Fails},
		{"an unknown name", []string{named, bindingTo("named")}, Request{Verb: "get", Resource: "configmaps", Namespace: "shop", Name: model.Varying}, model.Unknown},
		{"an unknown role", []string{bindingTo("elsewhere")}, pods, model.Unknown},
		{"an unknown role in another namespace", []string{bindingTo("elsewhere")}, Request{Verb: "get", Resource: "pods", Namespace: "bank"}, model.Fails},
		{"an unknown subject", []string{strings.Replace(bindingTo("view"), "deployer", model.Varying, 1)}, pods, model.Unknown},
		{"an unknown subject of another name", []string{strings.Replace(bindingTo("view"), "deployer", "ci-"+model.Varying, 1)}, pods, model.Fails},
		{"an operator out of sight may aggregate", []string{bindingTo("admin")}, widgets, model.Unknown},
		{"one in sight does not", []string{bindingTo("admin"), crd}, widgets, model.Fails},
		{"unless it says so", []string{bindingTo("admin"), crd, aggregated}, widgets, model.Holds},
		{"a guessed kind of a group that nothing grants", []string{named, bindingTo("named")}, guessed, model.Fails},
	} {
		t.Run(tt.name, func(t *testing.T) {
			answer := Of(predict(parse(t, strings.Join(tt.docs, "---\n")))).Principal(deployer).Can(tt.request)
			assert.Equal(t, tt.want, answer.Verdict)
			assert.Equal(t, tt.want == model.Unknown, answer.Gap.Reason != "")
		})
	}
}

func TestAggregationCycleEnds(t *testing.T) {
	const role = `kind: ClusterRole
metadata: {name: %s, labels: {ring: "true"}}
aggregationRule: {clusterRoleSelectors: [{matchLabels: {ring: "true"}}]}
rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]
---
`
	p := Of(predict(parse(t, fmt.Sprintf(role+role, "a", "b")+bindingTo("a")))).Principal(deployer)
	assert.Equal(t, model.Fails, p.Can(Request{Verb: "get", Resource: "pods", Namespace: "shop"}).Verdict)
}

func TestCureMeetsTheNeedsAndNoMore(t *testing.T) {
	var needs Needs
	needs.Add(Request{Resource: "secrets", Namespace: "shop"}, "", "list", "create")
	needs.Add(Request{Resource: "services", Namespace: "shop", Name: "web"}, "", "get", "create")
	needs.Add(Request{Group: "apps", Resource: "deployments", Namespace: "bank", Name: "web"}, "", "patch")
	needs.Add(Request{Resource: "namespaces", Name: "bank"}, "", "patch")
	needs.Grant(parse(t, bindingTo("edit"))[0], true)

	before := Of(predict(parse(t, bindingTo("view")))).Principal(deployer)
	denied, _ := before.Review(needs)
	assert.Equal(t, "list or create secrets, nor create services in namespace shop, nor patch deployments in namespace bank, "+
		"nor patch namespaces named bank at cluster scope (and 1 more)", denied.String())

	after := Of(predict(parse(t, bindingTo("view")+"---\n"+before.Cure(denied, "web")))).Principal(deployer)
	denied, gaps := after.Review(needs)
	assert.Empty(t, denied)
	assert.Empty(t, gaps)
	for _, r := range []Request{
		{Verb: "delete", Resource: "secrets", Namespace: "shop"},
		{Verb: "list", Resource: "secrets", Namespace: "bank"},
		{Verb: "patch", Resource: "namespaces", Namespace: "kube-system", Name: "kube-system"},
		{Verb: "bind", Group: RoleKind.Group, Resource: "clusterroles", Namespace: "shop", Name: "cluster-admin"},
	} {
		assert.Equal(t, model.Fails, after.Can(r).Verdict, r)
	}
}

func BenchmarkThousandBindings(b *testing.B) {
	docs := make([]string, 1000)
	for i := range docs {
		docs[i] = strings.Replace(bindingTo("admin"), "shop", fmt.Sprint("team-", i), 1)
	}
	objects := parse(b, strings.Join(docs, "---\n"))
	for b.Loop() {
		Of(predict(objects))
	}
}

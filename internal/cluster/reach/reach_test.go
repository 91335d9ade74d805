package reach

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

func unrendered(kind model.GroupKind, name, target string) *model.Delivery {
	return &model.Delivery{
		Kind: model.DeliveryKind(kind.Kind), Namespace: "argocd", Name: name, Target: target,
		Spec: &model.Object{ID: kind.ID("argocd", name)}, Gaps: []model.Gap{{Reason: "not fetched"}},
	}
}

func kustomization(name, target string) *model.Delivery {
	d := unrendered(model.KustomizationKind, name, target)
	d.Flux = &model.KustomizationSpec{}
	return d
}

func application(project, target string) *model.Delivery {
	d := unrendered(model.ApplicationKind, "app", target)
	d.App = &model.ApplicationSpec{Project: project, Resolved: model.Destination{Name: model.InClusterName, Server: model.InClusterServer}}
	return d
}

func release(chart, target, values string) *model.Delivery {
	d := unrendered(model.HelmReleaseKind, chart, target)
	d.Release = &model.Release{}
	d.Charts = []model.Chart{{Name: chart, Namespace: target, Values: &model.Object{JSON: []byte(values)}}}
	return d
}

func predict(deliveries ...*model.Delivery) *cluster.Cluster {
	project := &model.Object{
		ID:   model.AppProjectKind.ID("argocd", "media"),
		JSON: []byte(`{"spec": {"destinations": [{"server": "*", "namespace": "media"}]}}`),
	}
	c := &model.Cluster{Deliveries: deliveries, Existing: []*model.Object{project}}
	for _, d := range deliveries {
		d.Home = c
		d.Cluster = c
	}
	return cluster.Index(&model.Rendering{Clusters: []*model.Cluster{c}}, model.Policy{})[0]
}

func TestReachDecidesWhatCouldBeSupplied(t *testing.T) {
	const cannot, could, tied = "cannot", "could", "tied"
	secret := model.SecretKind.ID("shop", "db")
	namespace := model.NamespaceKind.ID("", "shop")
	for name, test := range map[string]struct {
		source *model.Delivery
		id     model.ID
		want   string
	}{
		"manifests aimed at the namespace":          {kustomization("a", "shop"), secret, tied},
		"manifests aimed at no namespace":           {kustomization("a", ""), secret, tied},
		"manifests that Flux moves elsewhere":       {kustomization("a", "media"), secret, cannot},
		"the same, whatever they are called":        {kustomization("cluster-namespaces-shop", "media"), namespace, cannot},
		"manifests aimed at an unknown namespace":   {kustomization("a", model.Varying), secret, tied},
		"an Application aimed elsewhere":            {application("default", "media"), secret, could},
		"an Application aimed at Argo CD itself":    {application("default", "argocd"), secret, tied},
		"one in a project that confines it":         {application("media", "media"), secret, cannot},
		"a project that allows no Namespace":        {application("media", "shop"), namespace, cannot},
		"a chart in the namespace":                  {release("web", "shop", `{}`), secret, tied},
		"a chart elsewhere":                         {release("web", "media", `{"name": "db"}`), secret, cannot},
		"a chart that is given the namespace":       {release("web", "media", `{"watch": ["shop"]}`), secret, could},
		"a chart that is given both names":          {release("web", "media", `{"copy": {"namespace": "shop", "name": "db"}}`), secret, tied},
		"a chart elsewhere, for a Namespace":        {release("web", "media", `{}`), namespace, could},
		"a chart, for a CRD":                        {release("web", "media", `{}`), model.CRDKind.ID("", "a.example.com"), could},
		"an ApplicationSet that was not worked out": {unrendered(model.ApplicationSetKind, "a", ""), secret, could},
	} {
		t.Run(name, func(t *testing.T) {
			got := cannot
			if supplier, ok := Find(predict(test.source), test.id); ok {
				got = map[bool]string{true: tied, false: could}[supplier.Tied]
			}
			assert.Equal(t, test.want, got)
		})
	}
}

func TestAMutatorIsTiedToItsEngineAndNotToItsName(t *testing.T) {
	mayMutate := func(deliveries ...*model.Delivery) bool {
		_, found := Mutator(predict(deliveries...))
		return found
	}
	engine := release("kyverno", "security", `{}`)
	engine.Parent = kustomization("engines", "")
	dependent := kustomization("guardrails", "")
	dependent.Flux.DependsOn = []model.Reference{{Name: "engines"}}

	assert.False(t, mayMutate(kustomization("policies", "")))
	assert.False(t, mayMutate(engine, kustomization("policies", "platform")))
	assert.False(t, mayMutate(engine, release("checks", "security", `{}`)))
	assert.True(t, mayMutate(engine, kustomization("guardrails", "security")))
	assert.True(t, mayMutate(engine, dependent))
}

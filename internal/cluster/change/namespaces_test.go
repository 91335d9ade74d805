package change

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

func namespace(name string, labels ...string) *model.Object {
	o := &model.Object{ID: model.NamespaceKind.ID("", name), Meta: model.Meta{Labels: model.Values{}}}
	for i := 0; i < len(labels); i += 2 {
		o.Labels[labels[i]] = model.Value{Text: labels[i+1]}
	}
	return o
}

// applying returns a cluster in which one pruning Kustomization applies the objects.
func applying(objects ...*model.Object) *cluster.Cluster {
	c := &model.Cluster{Key: "prod"}
	d := &model.Delivery{
		Kind: model.Kustomization, Namespace: "flux-system", Name: "apps", Home: c, Cluster: c, Objects: objects,
		Spec: &model.Object{ID: model.KustomizationKind.ID("flux-system", "apps")},
		Flux: &model.KustomizationSpec{Prune: true},
	}
	for _, o := range objects {
		o.Delivery = d
	}
	c.Deliveries = []*model.Delivery{d}
	return cluster.Index(&model.Rendering{Clusters: []*model.Cluster{c}}, model.Policy{})[0]
}

func TestNamespaces(t *testing.T) {
	base := applying(
		namespace("same", "team", "a"),
		namespace("edited", "team", "a", "tier", "web"),
		namespace("pruned", "team", "a"),
		namespace("kept", cluster.FluxPrefix+"prune", "disabled"))
	head := applying(namespace("same", "team", "a"), namespace("edited", "team", "b"), namespace("new", "team", "c"))
	assert.Equal(t, []NamespaceChange{
		{Name: "edited", Gained: []string{"team=b"}, Lost: []string{"team=a", "tier=web"}},
		{Name: "kept", Removed: true},
		{Name: "new", Created: true, Gained: []string{"team=c"}},
		{Name: "pruned", Removed: true, Deleted: true},
	}, Namespaces(base, head))
}

func TestNamespacesOfAClusterThatComesOrGoes(t *testing.T) {
	c := applying(namespace("shop"))
	assert.Equal(t, []NamespaceChange{{Name: "shop", Created: true}}, Namespaces(nil, c))
	assert.Equal(t, []NamespaceChange{{Name: "shop", Removed: true}}, Namespaces(c, nil))
	assert.Empty(t, Namespaces(nil, nil))
}

func TestNamespacesLeaveOutTheLabelOfCreateNamespace(t *testing.T) {
	head := applying().Cluster
	release := &model.Release{Name: "web", Storage: "flux-system"}
	release.Spec.TargetNamespace, release.Spec.Install.CreateNamespace = "shop", true
	head.Deliveries = append(head.Deliveries, &model.Delivery{
		Kind: model.HelmRelease, Namespace: "flux-system", Name: "web", Target: "shop", Home: head, Cluster: head, Release: release,
		Spec: &model.Object{ID: model.HelmReleaseKind.ID("flux-system", "web")},
	})
	swapped := cluster.Index(&model.Rendering{Clusters: []*model.Cluster{head}}, model.Policy{})[0]
	assert.Equal(t, []NamespaceChange{{Name: "shop", Deleted: true}}, Namespaces(applying(namespace("shop")), swapped))
}

// Package clustertest predicts clusters from literal manifests, for tests that
// need no renderer.
package clustertest

import (
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/kinds"
	"github.com/synclint/synclint/internal/model"
)

// Predict returns the cluster that applying the YAML or JSON documents leaves.
func Predict(t testing.TB, policy model.Policy, documents ...string) *cluster.Cluster {
	t.Helper()
	rendered := &model.Cluster{Name: "test", Kubernetes: model.DefaultKubernetes}
	root := &model.Delivery{Kind: model.Root, Name: ".", Home: rendered, Cluster: rendered}
	rendered.Deliveries = []*model.Delivery{root}
	for _, document := range documents {
		data, err := yaml.YAMLToJSON([]byte(document))
		require.NoError(t, err, document)
		o, err := model.ParseObject(data)
		require.NoError(t, err, document)
		info := kinds.Lookup(o.GroupKind)
		o.Delivery = root
		o.Resource = info.Resource
		o.Scope = info.Scope
		root.Objects = append(root.Objects, o)
	}
	return analyzer.Predict(&model.Rendering{Clusters: []*model.Cluster{rendered}, Placeholders: &model.Placeholders{}}, policy)[0]
}

package argocd

import (
	"bytes"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// ClusterConfigVariable is the operator's list of the instances that may look
// beyond their own namespaces.
const ClusterConfigVariable = "ARGOCD_CLUSTER_CONFIG_NAMESPACES"

func clusterConfigNamespaces(c *cluster.Cluster) *namespaceList {
	subscription := model.GroupKind{Group: "operators.coreos.com", Kind: "Subscription"}
	for _, o := range slices.Concat(c.OfKind(subscription), c.OfKind(model.DeploymentKind)) {
		if !bytes.Contains(o.JSON, []byte(ClusterConfigVariable)) {
			continue
		}
		spec, _ := model.SpecOf[struct {
			Config   corev1.Container       `json:"config"`
			Template corev1.PodTemplateSpec `json:"template"`
		}](o)
		for _, container := range append(spec.Template.Spec.Containers, spec.Config) {
			for _, env := range container.Env {
				if env.Name == ClusterConfigVariable && env.ValueFrom == nil {
					list := newNamespaceList(commaList(env.Value), model.DefaultArgoCD)
					return &list
				}
			}
		}
	}
	return nil
}

// confined reports whether the operator ignores an instance's lists.
func (w *watchers) confined(instance *model.ArgoInstance) bool {
	return instance.Operator != nil && w.clusterConfig != nil && w.clusterConfig.match(instance.Namespace) == model.Fails
}

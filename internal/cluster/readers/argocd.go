package readers

import (
	"cmp"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/argocd"
	"github.com/synclint/synclint/internal/model"
)

// operatedInstances follows argoproj-labs/argocd-operator cf5d1c0
// docs/usage/deploy-to-different-namespaces.md.
func operatedInstances(c *cluster.Cluster) []cluster.Demand {
	var demands []cluster.Demand
	reach := map[*model.ArgoInstance][]string{}
	for _, d := range c.Deliveries {
		if d.App == nil || d.App.Instance == nil || d.App.Instance.Operator == nil || d.Home != c.Cluster || d.Target == "" {
			continue
		}
		instance := d.App.Instance
		if !argocd.Runs(c, instance, d) {
			continue
		}
		if reach[instance] == nil {
			reach[instance] = grantedNamespaces(c, instance)
		}
		n := c.Namespace(d.Target)
		if cluster.AnyGlob(reach[instance], n.Name) != model.Fails {
			continue
		}
		demands = append(demands, c.Demand(n.Subject(), cluster.WantValue(argoManagedBy, instance.Namespace), cluster.Source{
			At:      d.Spec.At("spec", "destination", "namespace"),
			Outcome: "so " + instance.Operator.String() + " may not sync " + d.String() + " into it",
			Why:     "the operator grants a namespace-scoped instance access to the namespaces that carry this label",
		}))
	}
	return demands
}

// grantedNamespaces returns globs for the namespaces that an instance can
// manage without a label.
func grantedNamespaces(c *cluster.Cluster, operated *model.ArgoInstance) []string {
	instance := operated.Namespace
	// The operator honours sourceNamespaces only for a cluster-wide instance.
	watchesOthers := len(argocd.ExtraNamespaces(operated, argocd.Applications)) > 0
	if wide, _ := argocd.ClusterWide(c, instance); instance == "openshift-gitops" || watchesOthers || wide != model.Fails {
		return []string{"*"}
	}
	granted := []string{instance}
	for _, o := range c.OfKind(model.SecretKind) {
		if o.Namespace != instance || o.Label(argocd.SecretTypeLabel) != "cluster" {
			continue
		}
		if data := o.Data(); cluster.Equal(data["server"], model.InClusterServer) != model.Fails {
			granted = append(granted, argocd.CommaList(cmp.Or(data["namespaces"], "*"))...)
		}
	}
	for _, o := range c.OfKind(model.GroupKind{Group: "argoproj.io", Kind: "NamespaceManagement"}) {
		spec, _ := model.SpecOf[struct {
			ManagedBy string `json:"managedBy"`
		}](o)
		if cluster.Equal(spec.ManagedBy, instance) != model.Fails {
			granted = append(granted, o.Namespace)
		}
	}
	return granted
}

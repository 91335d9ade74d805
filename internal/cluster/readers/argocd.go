package readers

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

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
		if reach[instance] == nil {
			reach[instance] = grantedNamespaces(c, instance)
		}
		n := c.Namespace(d.Target)
		if cluster.AnyGlob(reach[instance], n.Name) != model.Fails {
			continue
		}
		demands = append(demands, c.Demand(n.Subject(), cluster.WantValue(argoManagedBy, instance.Namespace), cluster.Source{
			At: d.Spec.At("spec", "destination", "namespace"), Severity: model.Warning,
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
	if instance == "openshift-gitops" || watchesOthers || mayBeClusterWide(c, instance) {
		return []string{"*"}
	}
	granted := []string{instance}
	for _, o := range c.OfKind(model.SecretKind) {
		if o.Namespace != instance || o.Label("argocd.argoproj.io/secret-type") != "cluster" {
			continue
		}
		if data := o.Data(); cluster.Equal(data["server"], model.InClusterServer) != model.Fails {
			granted = append(granted, commaList(cmp.Or(data["namespaces"], "*"))...)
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

// clusterConfig finds the operator's variable in JSON with sorted keys, as an
// item of env or as an entry of a map.
var clusterConfig = regexp.MustCompile(`"ARGOCD_CLUSTER_CONFIG_NAMESPACES"(?:(?:,"value")?:"([^"]*)")?`)

func mayBeClusterWide(c *cluster.Cluster, instance string) bool {
	documents := slices.Concat(
		c.OfKind(model.GroupKind{Group: "operators.coreos.com", Kind: "Subscription"}),
		c.OfKind(model.DeploymentKind), c.OfKind(model.CSVKind), c.OfKind(model.HelmReleaseKind), c.OfKind(model.ApplicationKind),
	)
	for _, o := range documents {
		if m := clusterConfig.FindSubmatch(o.JSON); m != nil && (m[1] == nil || cluster.AnyGlob(commaList(string(m[1])), instance) != model.Fails) {
			return true
		}
	}
	return false
}

func commaList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
}

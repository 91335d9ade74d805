package readers

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// annotatedAccounts follows Azure/azure-workload-identity v1.6.0
// docs/book/src/topics/service-account-labels-and-annotations.md.
func annotatedAccounts(c *cluster.Cluster) []cluster.Demand {
	var demands []cluster.Demand
	for _, p := range c.Pods {
		id, known := p.ServiceAccount()
		account := c.Object(id)
		if !known || account == nil || isCopyForHook(account) || account.Annotation(azureClientID.Name) == "" ||
			slices.ContainsFunc(p.Spec.Volumes, obtainsAzureToken) || p.Labels[azureUse.Name].Text == "false" {
			continue
		}
		demands = append(demands, c.Demand(p.Subject(), cluster.WantValue(azureUse, "true"), cluster.Source{
			At:      account.At("metadata", "annotations", azureClientID.Name),
			Outcome: "so they will get no Azure token for " + id.String(),
			Why:     "the webhook of Azure Workload Identity selects pods by this label",
		}))
	}
	return demands
}

// isCopyForHook reports whether a hook's account merely repeats the identity of
// another, as when a chart gives both the same annotations.
func isCopyForHook(account *model.Object) bool {
	return account.Stage.IsHook() && slices.ContainsFunc(account.Delivery.Objects, func(o *model.Object) bool {
		return o.GroupKind == model.ServiceAccountKind && !o.Stage.IsHook() && o.Annotation(azureClientID.Name) == account.Annotation(azureClientID.Name)
	})
}

// obtainsAzureToken is true of a volume that needs no webhook: a projection of
// the token, or the Secrets Store driver, which requests its own.
func obtainsAzureToken(v corev1.Volume) bool {
	if v.CSI != nil {
		return v.CSI.Driver == "secrets-store.csi.k8s.io"
	}
	return v.Projected != nil && slices.ContainsFunc(v.Projected.Sources, func(s corev1.VolumeProjection) bool {
		return s.ServiceAccountToken != nil && (strings.Contains(s.ServiceAccountToken.Audience, "AzureADTokenExchange") || model.IsUnknown(s.ServiceAccountToken.Audience))
	})
}

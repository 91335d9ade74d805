package readers

import (
	"strconv"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
)

// vaultSecrets and vaultLogins follow hashicorp/vault-k8s v1.7.6 agent-inject/agent/agent.go.
func vaultSecrets(c *cluster.Cluster) []cluster.Demand {
	var demands []cluster.Demand
	for _, p := range c.Pods {
		first := ""
		for name := range p.Annotations {
			if strings.HasPrefix(name, vaultSecret.Name) && (first == "" || name < first) {
				first = name
			}
		}
		if first == "" {
			continue
		}
		// Any value will do: false is a choice, and a bad one is invalid.
		want := cluster.Want{Key: vaultInject}
		if p.Has(vaultRole) || !needsVaultRole(p) {
			want.Only = new("true") // Without a role, that edit would get the pods refused.
		}
		demands = append(demands, c.Demand(p.Subject(), want, cluster.Source{
			At:      p.Annotations[first].At,
			Outcome: "so the secret " + strings.TrimPrefix(first, vaultSecret.Name) + " will not be injected",
		}))
	}
	return demands
}

func needsVaultRole(p *cluster.Pod) bool {
	const prefix = "vault.hashicorp.com/"
	method := p.Annotations[prefix+"auth-type"].Text
	return (method == "" || method == "kubernetes") &&
		!p.Has(cluster.Annotation(prefix+"agent-configmap")) && !p.Has(cluster.Annotation(prefix+"auth-config-role"))
}

func vaultLogins(c *cluster.Cluster) []cluster.Demand {
	var demands []cluster.Demand
	for _, p := range c.Pods {
		inject := p.Annotations[vaultInject.Name]
		if on, _ := strconv.ParseBool(inject.Text); !on || !needsVaultRole(p) {
			continue
		}
		demands = append(demands, c.Demand(p.Subject(), cluster.Want{Key: vaultRole}, cluster.Source{
			At:      inject.At,
			Outcome: "so the Vault injector will refuse them",
			Why:     "Kubernetes authentication, the injector's default, needs a role",
		}))
	}
	return demands
}

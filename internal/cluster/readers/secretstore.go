package readers

import (
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

const secretsGroup = "external-secrets.io"

type storeCondition struct {
	Selector   *cluster.Selector `json:"namespaceSelector"`
	Namespaces []string          `json:"namespaces"`
	Regexes    []string          `json:"namespaceRegexes"`
}

// storeAlternatives lists the ways in which a namespace can be admitted, after
// external-secrets/external-secrets cc5bfbc pkg/controllers/secretstore/client_manager.go.
func storeAlternatives(store *model.Object) [][]cluster.Want {
	spec, ok := model.SpecOf[struct {
		Conditions []storeCondition `json:"conditions"`
	}](store)
	if !ok {
		return nil
	}
	var alternatives [][]cluster.Want
	for _, condition := range spec.Conditions {
		if condition.Selector != nil {
			alternatives = append(alternatives, condition.Selector.Wants())
		}
		if len(condition.Namespaces) > 0 {
			alternatives = append(alternatives, []cluster.Want{cluster.WantValue(cluster.NameLabel, condition.Namespaces...)})
		}
		for _, expression := range condition.Regexes {
			alternatives = append(alternatives, []cluster.Want{cluster.WantRegexp(cluster.NameLabel, expression)})
		}
	}
	return alternatives
}

func secretStoreConditions(c *cluster.Cluster) []cluster.Demand {
	storeKind := model.GroupKind{Group: secretsGroup, Kind: "ClusterSecretStore"}
	stores := map[string][][]cluster.Want{}
	for _, store := range c.OfKind(storeKind) {
		stores[store.Name] = append(stores[store.Name], storeAlternatives(store)...)
	}
	var demands []cluster.Demand
	for _, o := range delivered(c, secretsGroup, "ExternalSecret") {
		spec, _ := model.SpecOf[struct {
			Store model.Reference `json:"secretStoreRef"`
		}](o)
		if spec.Store.Kind == storeKind.Kind {
			demands = append(demands, demandOfNamespace(c, o, stores[spec.Store.Name], cluster.Source{
				At: o.At("spec", "secretStoreRef", "name"), Severity: model.Error,
				Outcome: "so ClusterSecretStore " + spec.Store.Name + " will refuse " + o.String(),
				Why:     "the store serves only the namespaces that one of its conditions admits",
			})...)
		}
	}
	return demands
}

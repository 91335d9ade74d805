package readers

import (
	"slices"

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
		for _, use := range storesOf(o) {
			if use.Kind == storeKind.Kind {
				demands = append(demands, demandOfNamespace(c, o, stores[use.Name], cluster.Source{
					At: use.at, Breaks: true,
					Outcome:  "so ClusterSecretStore " + use.Name + " will refuse " + o.String(),
					Identity: "so ClusterSecretStore " + use.Name + " will refuse " + o.String(),
					Why:      "the store serves only the namespaces that one of its conditions admits",
				})...)
			}
		}
	}
	return demands
}

type storeUse struct {
	model.Reference
	at model.Ref
}

// storesOf lists the stores that an ExternalSecret asks, each once. An entry's
// own source takes the place of secretStoreRef.
func storesOf(o *model.Object) []storeUse {
	type entry struct {
		Source struct {
			Store     *model.Reference `json:"storeRef"`
			Generator *model.Reference `json:"generatorRef"`
		} `json:"sourceRef"`
	}
	spec, _ := model.SpecOf[struct {
		Store    model.Reference `json:"secretStoreRef"`
		Data     []entry         `json:"data"`
		DataFrom []entry         `json:"dataFrom"`
	}](o)
	var uses []storeUse
	add := func(store model.Reference, at model.Ref) {
		if !slices.ContainsFunc(uses, func(u storeUse) bool { return u.Reference == store }) {
			uses = append(uses, storeUse{store, at.At("name")})
		}
	}
	visit := func(list string, entries []entry) {
		for i, e := range entries {
			if e.Source.Store != nil {
				add(*e.Source.Store, o.At("spec", list, model.Index(i), "sourceRef", "storeRef"))
			} else if e.Source.Generator == nil {
				add(spec.Store, o.At("spec", "secretStoreRef"))
			}
		}
	}
	visit("data", spec.Data)
	visit("dataFrom", spec.DataFrom)
	if len(spec.Data)+len(spec.DataFrom) == 0 {
		add(spec.Store, o.At("spec", "secretStoreRef"))
	}
	return uses
}

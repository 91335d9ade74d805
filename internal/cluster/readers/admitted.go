package readers

import (
	"cmp"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

const (
	secretsGroup = "external-secrets.io"
	gatewayGroup = "gateway.networking.k8s.io"
)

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

// A listener follows kubernetes-sigs/gateway-api 4564255 apis/v1/gateway_types.go.
type listener struct {
	Name          string `json:"name"`
	Port          int    `json:"port"`
	AllowedRoutes struct {
		Namespaces struct {
			From     string           `json:"from"`
			Selector cluster.Selector `json:"selector"`
		} `json:"namespaces"`
	} `json:"allowedRoutes"`
}

type parentRef struct {
	model.Reference
	Group       *string `json:"group"`
	SectionName string  `json:"sectionName"`
	Port        int     `json:"port"`
}

// selectorsFor returns the selectors of which the route's namespace must match
// one, or nil if labels do not decide.
func (p parentRef) selectorsFor(route *model.Object, listeners []listener) [][]cluster.Want {
	var alternatives [][]cluster.Want
	for _, l := range listeners {
		if p.SectionName != "" && cluster.Equal(p.SectionName, l.Name) == model.Fails || p.Port != 0 && p.Port != l.Port {
			continue
		}
		switch allowed := l.AllowedRoutes.Namespaces; cmp.Or(allowed.From, "Same") {
		case "Selector":
			alternatives = append(alternatives, allowed.Selector.Wants())
		case "None":
		case "Same":
			if cluster.Equal(route.Namespace, cmp.Or(p.Namespace, route.Namespace)) != model.Fails {
				return nil
			}
		default:
			return nil
		}
	}
	return alternatives
}

func gatewayListeners(c *cluster.Cluster) []cluster.Demand {
	gatewayKind := model.GroupKind{Group: gatewayGroup, Kind: "Gateway"}
	listeners := map[model.ID][]listener{}
	for _, gateway := range c.OfKind(gatewayKind) {
		if spec, ok := model.SpecOf[struct {
			Listeners []listener `json:"listeners"`
		}](gateway); ok {
			listeners[gateway.ID] = append(listeners[gateway.ID], spec.Listeners...)
		}
	}
	var demands []cluster.Demand
	for _, protocol := range []string{"HTTP", "GRPC", "TLS", "TCP", "UDP"} {
		for _, route := range delivered(c, gatewayGroup, protocol+"Route") {
			spec, ok := model.SpecOf[struct {
				Parents []parentRef `json:"parentRefs"`
			}](route)
			for i, parent := range spec.Parents {
				if !ok || parent.Group != nil && *parent.Group != gatewayGroup || cmp.Or(parent.Kind, gatewayKind.Kind) != gatewayKind.Kind {
					continue
				}
				gateway := gatewayKind.ID(cmp.Or(parent.Namespace, route.Namespace), parent.Name)
				demands = append(demands, demandOfNamespace(c, route, parent.selectorsFor(route, listeners[gateway]), cluster.Source{
					At: route.At("spec", "parentRefs", model.Index(i), "name"), Severity: model.Error,
					Outcome: "so " + gateway.String() + " will not accept " + route.String(),
					Why:     "a listener takes routes only from the namespaces that its allowedRoutes admits",
				})...)
			}
		}
	}
	return demands
}

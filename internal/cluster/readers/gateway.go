package readers

import (
	"cmp"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

const gatewayGroup = "gateway.networking.k8s.io"

var gatewayKind = model.GroupKind{Group: gatewayGroup, Kind: "Gateway"}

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

// isGateway applies the defaults of a reference. A group that is empty, rather
// than absent, is the core group.
func (p parentRef) isGateway() bool {
	return (p.Group == nil || *p.Group == gatewayGroup) && cmp.Or(p.Kind, gatewayKind.Kind) == gatewayKind.Kind
}

// selectorsFor returns the selectors of which the route's namespace must match
// one, or nil if labels do not decide.
func (p parentRef) selectorsFor(route *model.Object, listeners []listener) [][]cluster.Want {
	var alternatives [][]cluster.Want
	for _, l := range listeners {
		otherSection := p.SectionName != "" && cluster.Equal(p.SectionName, l.Name) == model.Fails
		otherPort := p.Port != 0 && p.Port != l.Port
		if otherSection || otherPort {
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
			if !ok {
				continue
			}
			for i, parent := range spec.Parents {
				if !parent.isGateway() {
					continue
				}
				gateway := gatewayKind.ID(cmp.Or(parent.Namespace, route.Namespace), parent.Name)
				demands = append(demands, demandOfNamespace(c, route, parent.selectorsFor(route, listeners[gateway]), cluster.Source{
					At: route.At("spec", "parentRefs", model.Index(i), "name"), Breaks: true,
					Outcome:  "so " + gateway.String() + " will not accept " + route.String(),
					Identity: "so " + gateway.String() + " will not accept " + route.String(),
					Why:      "a listener takes routes only from the namespaces that its allowedRoutes admits",
				})...)
			}
		}
	}
	return demands
}

package selectors

import (
	"slices"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

const monitoringGroup = "monitoring.coreos.com"

var (
	networkPolicyKind  = model.GroupKind{Group: "networking.k8s.io", Kind: "NetworkPolicy"}
	serviceMonitorKind = model.GroupKind{Group: monitoringGroup, Kind: "ServiceMonitor"}
)

// A Use is one selector of an object.
type Use struct {
	At    model.Ref
	Wants []cluster.Want
	// Over is the kind that it selects, and In the namespaces where it looks.
	// With none, it looks everywhere.
	Over model.GroupKind
	In   []string
}

// Reading lists the selectors that test a label of a subject.
func Reading(c *cluster.Cluster, s cluster.Subject, key cluster.Key) []Use {
	byTest := usesByTest(c)
	everywhere := byTest[test{s.Kind, key, anywhere}]
	return slices.Concat(byTest[test{s.Kind, key, s.Namespace}], everywhere)
}

const anywhere = "*"

type test struct {
	kind      model.GroupKind
	key       cluster.Key
	namespace string
}

var usesByTest = cluster.Derive(func(c *cluster.Cluster) map[test][]Use {
	byTest := map[test][]Use{}
	all := slices.Concat(serviceUses(c), networkUses(c), monitorUses(c), otherUses(c))
	for _, p := range scrapersOf(c) {
		all = append(all, p.uses()...)
	}
	for _, u := range all {
		namespaces := u.In
		if len(namespaces) == 0 {
			namespaces = []string{anywhere}
		}
		for _, w := range u.Wants {
			for _, namespace := range namespaces {
				t := test{u.Over, w.Key, namespace}
				byTest[t] = append(byTest[t], u)
			}
		}
	}
	return byTest
})

func serviceUses(c *cluster.Cluster) []Use {
	var uses []Use
	for _, o := range c.OfKind(model.ServiceKind) {
		spec, _ := model.SpecOf[struct {
			Type     string       `json:"type"`
			Selector model.Values `json:"selector"`
		}](o)
		if _, malformed := spec.Selector[model.NotAMap]; len(spec.Selector) > 0 && !malformed && spec.Type != "ExternalName" {
			wants := cluster.Selector{MatchLabels: spec.Selector}.Wants()
			uses = append(uses, Use{At: o.At("spec", "selector"), Wants: wants, Over: cluster.PodKind, In: []string{o.Namespace}})
		}
	}
	return uses
}

func networkUses(c *cluster.Cluster) []Use {
	type peer struct {
		Namespaces *cluster.Selector `json:"namespaceSelector"`
		Pods       cluster.Selector  `json:"podSelector"`
	}
	type rule struct {
		From []peer `json:"from"`
		To   []peer `json:"to"`
	}
	var uses []Use
	for _, o := range c.OfKind(networkPolicyKind) {
		spec, _ := model.SpecOf[struct {
			Pods    cluster.Selector `json:"podSelector"`
			Ingress []rule           `json:"ingress"`
			Egress  []rule           `json:"egress"`
		}](o)
		own := []string{o.Namespace}
		uses = append(uses, Use{At: o.At("spec", "podSelector"), Wants: spec.Pods.Wants(), Over: cluster.PodKind, In: own})
		add := func(peers []peer, list model.Ref) {
			for i, p := range peers {
				at := list.At(model.Index(i))
				in := own
				if p.Namespaces != nil {
					uses = append(uses, Use{At: at.At("namespaceSelector"), Wants: p.Namespaces.Wants(), Over: model.NamespaceKind})
					in = nil
					if name, pinned := p.Namespaces.MatchLabels[cluster.NameLabel.Name]; pinned {
						in = []string{name.Text}
					}
				}
				uses = append(uses, Use{At: at.At("podSelector"), Wants: p.Pods.Wants(), Over: cluster.PodKind, In: in})
			}
		}
		for i, r := range spec.Ingress {
			add(r.From, o.At("spec", "ingress", model.Index(i), "from"))
		}
		for i, r := range spec.Egress {
			add(r.To, o.At("spec", "egress", model.Index(i), "to"))
		}
	}
	return uses
}

func monitorUses(c *cluster.Cluster) []Use {
	var uses []Use
	add := func(kind, over model.GroupKind) {
		for _, o := range c.OfKind(kind) {
			spec, _ := model.SpecOf[struct {
				Selector   cluster.Selector `json:"selector"`
				Namespaces struct {
					Any   bool     `json:"any"`
					Names []string `json:"matchNames"`
				} `json:"namespaceSelector"`
			}](o)
			u := Use{At: o.At("spec", "selector"), Wants: spec.Selector.Wants(), Over: over, In: spec.Namespaces.Names}
			if spec.Namespaces.Any {
				u.In = nil
			} else if len(u.In) == 0 {
				u.In = []string{o.Namespace}
			}
			uses = append(uses, u)
		}
	}
	add(serviceMonitorKind, model.ServiceKind)
	add(model.GroupKind{Group: monitoringGroup, Kind: "PodMonitor"}, cluster.PodKind)
	return uses
}

// otherUses lists selectors that have no evident target, but whose labels a
// change may take away.
func otherUses(c *cluster.Cluster) []Use {
	var uses []Use
	for _, kind := range []model.GroupKind{
		{Group: "policy", Kind: "PodDisruptionBudget"},
		{Group: "security.istio.io", Kind: "AuthorizationPolicy"},
		{Group: "security.istio.io", Kind: "PeerAuthentication"},
	} {
		for _, o := range c.OfKind(kind) {
			spec, _ := model.SpecOf[struct {
				Selector cluster.Selector `json:"selector"`
			}](o)
			uses = append(uses, Use{At: o.At("spec", "selector"), Wants: spec.Selector.Wants(), Over: cluster.PodKind, In: []string{o.Namespace}})
		}
	}
	for _, kind := range []string{"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"} {
		for _, o := range c.OfKind(model.GroupKind{Group: "admissionregistration.k8s.io", Kind: kind}) {
			var config struct {
				Webhooks []struct {
					Namespaces cluster.Selector `json:"namespaceSelector"`
				} `json:"webhooks"`
			}
			_ = o.Decode(&config) // A field of the wrong type selects nothing.
			for i, hook := range config.Webhooks {
				uses = append(uses, Use{At: o.At("webhooks", model.Index(i), "namespaceSelector"), Wants: hook.Namespaces.Wants(), Over: model.NamespaceKind})
			}
		}
	}
	return uses
}

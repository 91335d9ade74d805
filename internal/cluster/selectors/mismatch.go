package selectors

import (
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/admission"
	"github.com/synclint/synclint/internal/cluster/readers"
	"github.com/synclint/synclint/internal/model"
)

// An Effect is what follows from a Mismatch.
type Effect uint8

// The effects.
const (
	Refused             Effect = iota // the API server refuses the workload
	NoEndpoints                       // a Service has no endpoints
	NoTraffic                         // a rule of a NetworkPolicy matches no traffic
	NoTargets                         // a ServiceMonitor has no targets
	NoIdentity                        // pods get no Azure identity
	NotLoaded                         // no Prometheus loads a monitor or a rule
	NoSelector                        // likewise, since Prometheus has no selector for its kind
	NoNamespaceSelector               // likewise, since Prometheus looks only in its own namespace
)

// A Mismatch is a selector that its evident target does not match.
type Mismatch struct {
	// At is the selector, and Target what it was written for.
	At     model.Ref
	Target cluster.Subject
	Unmet  []cluster.Want
	Effect Effect
	// Monitor is what is not loaded, for the effects that concern Prometheus.
	Monitor model.ID
	// Blame is true if the target is the one to edit, rather than the selector.
	Blame bool
	// Gap is set if the target's labels are unknown, so that it may match.
	Gap *model.Gap
}

// Mismatches lists those of a cluster.
func Mismatches(c *cluster.Cluster) []Mismatch {
	return slices.Concat(workloads(c), services(c), networkPolicies(c), serviceMonitors(c), unscraped(c), podIdentities(c))
}

func workloads(c *cluster.Cluster) []Mismatch {
	var found []Mismatch
	for _, p := range c.Pods {
		if p.Selector == nil {
			continue
		}
		if unmet := cluster.Unmet(p.Selector.Wants(), &p.Metadata); len(unmet) > 0 {
			m := Mismatch{At: p.Owner.At("spec", "selector"), Target: p.Subject(), Unmet: unmet, Effect: Refused}
			found = append(found, m)
		}
	}
	return found
}

func networkPolicies(c *cluster.Cluster) []Mismatch {
	var known index
	for _, n := range c.Namespaces() {
		if n.Unknown == nil {
			s := n.Subject()
			s.Metadata = &cluster.Metadata{Labels: n.Labels, Open: n.Open} // Doubt about one would silence all.
			known.add(s)
		}
	}
	var found []Mismatch
	for _, u := range networkUses(c) {
		if u.Over != model.NamespaceKind || !cluster.Judged(u.At.Object) || known.mayMatch(u.Wants) {
			continue
		}
		for _, w := range u.Wants {
			// OpenShift puts its own labels on namespaces that no repository lists.
			if w.Only == nil || w.Key == cluster.NameLabel || strings.Contains(w.Key.Name, "openshift.io/") {
				continue
			}
			n := c.Namespace(*w.Only)
			m := Mismatch{At: u.At, Target: n.Subject(), Unmet: cluster.Unmet(u.Wants, &n.Metadata), Effect: NoTraffic}
			if n.Unknown != nil {
				m.Unmet = []cluster.Want{w}
				m.Gap = n.Unknown
			}
			if n.Unknown == nil || n.Builtin || len(n.Objects) > 0 {
				found = append(found, m)
				break
			}
		}
	}
	return found
}

func serviceMonitors(c *cluster.Cluster) []Mismatch {
	grouped := map[string][]*model.Object{}
	for _, o := range c.OfKind(model.ServiceKind) {
		grouped[o.Namespace] = append(grouped[o.Namespace], o)
		grouped[anywhere] = append(grouped[anywhere], o)
	}
	services := byNamespace{list: func(namespace string) []cluster.Subject {
		var subjects []cluster.Subject
		for _, o := range grouped[namespace] {
			subjects = append(subjects, admission.Object(c, o))
		}
		return subjects
	}}
	var found []Mismatch
	for _, u := range monitorUses(c) {
		monitor := u.At.Object
		if u.Over != model.ServiceKind || !cluster.Judged(monitor) {
			continue
		}
		if u.In == nil {
			u.In = []string{anywhere}
		}
		var named []cluster.Subject
		matched := slices.ContainsFunc(u.In, func(namespace string) bool {
			named = append(named, services.in(namespace).byName[monitor.Name]...)
			return services.in(namespace).mayMatch(u.Wants) || c.Namespace(namespace).Unrendered() != nil
		})
		if !matched && len(named) > 0 {
			found = append(found, Mismatch{At: u.At, Target: named[0], Unmet: cluster.Unmet(u.Wants, named[0].Metadata), Effect: NoTargets})
		}
	}
	return found
}

// podIdentities follows Azure/aad-pod-identity e4e7eab pkg/mic/mic.go.
func podIdentities(c *cluster.Cluster) []Mismatch {
	bindings := c.OfKind(model.GroupKind{Group: "aadpodidentity.k8s.io", Kind: "AzureIdentityBinding"})
	selectors := map[string]bool{}
	nearest := map[string]*model.Object{}
	var unknown []string
	selectorOf := func(o *model.Object) string {
		spec, _ := model.SpecOf[struct {
			Selector string `json:"selector"`
			Legacy   string `json:"Selector"`
		}](o)
		return spec.Selector + spec.Legacy
	}
	for _, o := range bindings {
		selector := selectorOf(o)
		selectors[selector] = true
		nearest[o.Namespace] = o
		if model.IsUnknown(selector) {
			unknown = append(unknown, selector)
		}
	}
	var found []Mismatch
	for _, p := range c.Pods {
		value, labelled := p.Labels[readers.PodIdentityBinding.Name]
		if len(bindings) == 0 || !labelled || !value.Known() || selectors[value.Text] ||
			cluster.AnyGlob(unknown, value.Text) != model.Fails || c.Namespace(p.Namespace).Unrendered() != nil {
			continue
		}
		binding := nearest[p.Namespace]
		if binding == nil {
			binding = bindings[0]
		}
		found = append(found, Mismatch{
			At: binding.At("spec", "selector"), Target: p.Subject(), Blame: true,
			Unmet:  []cluster.Want{cluster.WantValue(readers.PodIdentityBinding, selectorOf(binding))},
			Effect: NoIdentity,
		})
	}
	return found
}

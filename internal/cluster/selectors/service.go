package selectors

import (
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/pods"
	"github.com/synclint/synclint/internal/cluster/rbac"
	"github.com/synclint/synclint/internal/model"
)

// podsIn lists the pods of a namespace, those of existing workloads included.
func podsIn(c *cluster.Cluster) func(string) []cluster.Subject {
	existing := map[string][]*cluster.Pod{}
	for _, o := range c.Existing {
		existing[o.Namespace] = append(existing[o.Namespace], pods.Of(c, o)...)
	}
	return func(namespace string) []cluster.Subject {
		var subjects []cluster.Subject
		for _, p := range slices.Concat(pods.In(c, namespace), existing[namespace]) {
			subjects = append(subjects, p.Subject())
		}
		return subjects
	}
}

func services(c *cluster.Cluster) []Mismatch {
	list := podsIn(c)
	running := byNamespace{list: list}
	// A workload is indexed by its own labels, and leads to its pods.
	owners := byNamespace{list: func(namespace string) []cluster.Subject {
		subjects := list(namespace)
		for i, s := range subjects {
			subjects[i].Metadata = new(cluster.MetadataOf(s.Object))
		}
		return subjects
	}}
	var found []Mismatch
	for _, u := range serviceUses(c) {
		service := u.At.Object
		if !cluster.Judged(service) || running.in(service.Namespace).mayMatch(u.Wants) {
			continue
		}
		x := owners.in(service.Namespace)
		target, ok := x.find(u.Wants, func(s cluster.Subject) bool { return cluster.CheckAll(u.Wants, s.Metadata) == model.Holds })
		if named := x.byName[service.Name]; len(named) > 0 {
			target = named[0]
			ok = true
		}
		if ok && !mayGetOtherPods(c, u) && !mayLabelItself(c, target.AsPod, u.Wants) {
			target = target.AsPod.Subject()
			found = append(found, Mismatch{At: u.At, Target: target, Unmet: cluster.Unmet(u.Wants, target.Metadata), Effect: NoEndpoints})
		}
	}
	return found
}

// mayLabelItself reports whether pods may patch pods, as an elected leader does
// to be the one that a Service selects.
func mayLabelItself(c *cluster.Cluster, p *cluster.Pod, wants []cluster.Want) bool {
	account, known := p.ServiceAccount()
	contradicts := func(w cluster.Want) bool { return p.Has(w.Key) }
	if !known || slices.ContainsFunc(cluster.Unmet(wants, &p.Metadata), contradicts) {
		return false
	}
	principal := rbac.Of(c).Principal(rbac.Account{Namespace: account.Namespace, Name: account.Name})
	return principal.Can(rbac.Request{Verb: "patch", Resource: "pods", Namespace: p.Namespace}).Verdict == model.Holds
}

// mayGetOtherPods reports whether an unrendered source, or the operator of a
// custom resource that the selector names, may supply what a Service selects.
func mayGetOtherPods(c *cluster.Cluster, u Use) bool {
	service := u.At.Object
	n := c.Namespace(service.Namespace)
	if n.Unrendered() != nil || !service.Delivery.Complete() {
		return true
	}
	return slices.ContainsFunc(n.Objects, func(o *model.Object) bool { return mayMakeOtherPods(c, o) && alludesTo(u.Wants, o) })
}

// mayMakeOtherPods is true of a custom resource whose pods, if it has any, are not predicted.
func mayMakeOtherPods(c *cluster.Cluster, o *model.Object) bool {
	podless := slices.ContainsFunc(podlessGroups, func(suffix string) bool { return strings.HasSuffix(o.Group, suffix) })
	return strings.Contains(o.Group, ".") && !podless && len(pods.OwnedBy(c, o)) == 0
}

// alludesTo reports whether a selector holds the name of a custom resource, or
// the domain of its group: cnpg.io for postgresql.cnpg.io.
func alludesTo(wants []cluster.Want, o *model.Object) bool {
	parts := strings.Split(o.Group, ".")
	domain := strings.Join(parts[max(len(parts)-2, 0):], ".")
	return slices.ContainsFunc(wants, func(w cluster.Want) bool {
		namesIt := w.Only != nil && *w.Only == o.Name
		return namesIt || strings.Contains(w.Key.Name, domain)
	})
}

// podlessGroups end the API groups whose objects often share an application's
// name but make no pods.
var podlessGroups = []string{
	"k8s.io", "istio.io", "cert-manager.io", "external-secrets.io", "monitoring.coreos.com", "route.openshift.io", "traefik.io", "cilium.io", "fluxcd.io",
}

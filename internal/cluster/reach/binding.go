package reach

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/argocd"
	"github.com/synclint/synclint/internal/cluster/rbac"
	"github.com/synclint/synclint/internal/model"
)

// FindBinder is Find for a binding of any name that grants an account more than
// it is known to hold. The delivery that the account applies does not count.
func FindBinder(p *rbac.Principal) (Supplier, bool) {
	c := p.Cluster()
	// Whatever declares or binds the account may bind it again.
	for _, o := range append(p.Bindings(), c.Object(p.ID())) {
		if o != nil && o.Delivery != nil && o.Delivery != p.Delivery && !o.Delivery.Complete() {
			return Supplier{Delivery: o.Delivery, Tied: true}, true
		}
	}
	for _, d := range unrenderedGranters(c) {
		if d != p.Delivery && mayBind(d, p) {
			return Supplier{Delivery: d, Tied: LacksOnlyCharts(d) || d.Target == p.Namespace}, true
		}
	}
	return Supplier{}, false
}

// mayBind reports whether what was not rendered of a delivery may bind an account.
func mayBind(d *model.Delivery, p *rbac.Principal) bool {
	if len(d.Charts) == 0 {
		return !p.Bound || d.Target == p.Namespace
	}
	if p.Name == "default" {
		return false // The word stands in the values of many charts.
	}
	// A chart binds the account that is named after its release, and those that its values name.
	quoted := []byte(strconv.Quote(p.Name))
	return slices.ContainsFunc(d.Charts, func(chart model.Chart) bool {
		isOwnAccount := chart.Namespace == p.Namespace && chart.Release == p.Name
		return !chart.Rendered && (isOwnAccount || bytes.Contains(chart.Values.JSON, quoted))
	})
}

// unrenderedGranters lists the unrendered deliveries that can grant permissions.
var unrenderedGranters = cluster.Derive(func(c *cluster.Cluster) []*model.Delivery {
	return slices.DeleteFunc(slices.Clone(c.Unrendered()), func(d *model.Delivery) bool { return !mayGrant(c, d) })
})

// mayGrant is false for an Application whose project allows no bindings, and for
// the delivery of a tenant, whose account cannot grant more than it holds.
func mayGrant(c *cluster.Cluster, d *model.Delivery) bool {
	if d.App != nil {
		_, project := argocd.ProjectOf(c, d)
		return project == nil ||
			project.Allows(d, rbac.RoleBindingKind.ID(d.Target, "")) != model.Fails ||
			project.Allows(d, rbac.ClusterRoleBindingKind.ID("", "")) != model.Fails
	}
	spec := d.Reconciled()
	if spec == nil || spec.ServiceAccountName == "" {
		return true
	}
	tenant := rbac.Of(c).Principal(rbac.Account{Namespace: d.Namespace, Name: spec.ServiceAccountName})
	bindAny := rbac.Request{Verb: "bind", Group: rbac.RoleKind.Group, Resource: "clusterroles"}
	return tenant.Can(bindAny).Verdict != model.Fails
}

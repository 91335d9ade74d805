package rbac

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// Doubt returns a delivery that was not wholly rendered and may well bind the
// account, or nil. A denial is then likely, but not proven.
func (p *Principal) Doubt() *model.Delivery {
	c := p.auth.cluster
	for _, o := range append(p.Bindings(), c.Object(p.ID())) {
		if o != nil && o.Delivery != nil && o.Delivery != p.delivery && !o.Delivery.Complete() {
			return o.Delivery
		}
	}
	for _, d := range unrendered(c) {
		if d != p.delivery && p.mayBeBoundBy(d) {
			return d
		}
	}
	return nil
}

func (p *Principal) mayBeBoundBy(d *model.Delivery) bool {
	if len(d.Charts) == 0 {
		return !p.Bound || d.Target == p.Namespace
	}
	// A chart binds accounts other than its own only if its values name them.
	return p.Name != "default" && slices.ContainsFunc(d.Charts, func(chart model.Chart) bool {
		return !chart.Rendered && (chart.Namespace == p.Namespace && chart.Release == p.Name ||
			bytes.Contains(chart.Values.JSON, []byte(strconv.Quote(p.Name))))
	})
}

// unrendered leaves out the deliveries of tenants, who cannot grant more than
// they hold.
var unrendered = cluster.Derive(func(c *cluster.Cluster) []*model.Delivery {
	return slices.DeleteFunc(slices.Clone(c.Unrendered()), func(d *model.Delivery) bool {
		spec := d.Reconciled()
		if spec == nil || spec.ServiceAccountName == "" {
			return false
		}
		p := Of(c).Principal(Account{d.Namespace, spec.ServiceAccountName})
		return p.Can(Request{Verb: "bind", Group: RoleKind.Group, Resource: "clusterroles"}).Verdict == model.Fails
	})
})

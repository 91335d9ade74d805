package change

import "github.com/synclint/synclint/internal/model"

// NewChartVersion returns the head's line that gives a delivery of the base
// another version of a chart, if the change does that.
func (x *Diff) NewChartVersion(prior *model.Delivery) (model.Place, bool) {
	next := x.Successor(prior)
	if next == nil {
		return nil, false
	}
	for _, now := range next.Charts {
		for _, old := range prior.Charts {
			if old.Name == now.Name && old.Release == now.Release && old.Version != now.Version {
				return now.VersionAt, true
			}
		}
	}
	return nil, false
}

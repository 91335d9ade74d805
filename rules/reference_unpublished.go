package rules

import (
	"fmt"
	"slices"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster/change"
	"github.com/synclint/synclint/internal/model"
)

// reportUnpublished reports the charts and artifacts of a delivery that their
// registry says it does not have.
func reportUnpublished(p *analyzer.Pass, d *model.Delivery) {
	for _, gap := range d.Gaps {
		if gap.Kind != model.NotPublished {
			continue
		}
		f := analyzer.Finding{
			Severity: model.Error,
			Subject:  d.ID(),
			Key:      gap.Source,
			Message:  fmt.Sprintf("%s will fail: %s", d, gap.Reason),
			At:       gap.At,
			Why:      "the registry answered, and does not have it",
			Help:     "name a chart and a version that are published",
			Via:      d,
		}
		if !bringsSource(p, d, gap) {
			f.Doubts = []model.Doubt{model.Unless("the controller still has a copy from before it was withdrawn")}
		}
		if at, ok := newVersionOf(p, d); ok {
			f.At = at
		}
		p.Report(f)
	}
}

// bringsSource reports whether the change makes a delivery ask for a source.
func bringsSource(p *analyzer.Pass, d *model.Delivery, gap model.Gap) bool {
	if p.Base == nil {
		return false
	}
	prior := change.NewDiff(p.Base, p.Cluster).Predecessor(d)
	return prior == nil || !slices.ContainsFunc(prior.Gaps, func(old model.Gap) bool { return old.Source == gap.Source })
}

// newVersionOf returns the line in which the change gives a delivery another
// version of its chart, if it does.
func newVersionOf(p *analyzer.Pass, d *model.Delivery) (model.Ref, bool) {
	if p.Base == nil {
		return model.Ref{}, false
	}
	diff := change.NewDiff(p.Base, p.Cluster)
	prior := diff.Predecessor(d)
	if prior == nil {
		return model.Ref{}, false
	}
	return diff.NewChartVersion(prior)
}

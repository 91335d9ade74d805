package rules

import (
	"fmt"
	"slices"
	"strings"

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
		var prior *model.Delivery
		if p.Base != nil {
			prior = change.NewDiff(p.Base, p.Cluster).Predecessor(d)
		}
		f := analyzer.Finding{
			Severity: model.Error,
			Subject:  d.ID(),
			Key:      gap.Source,
			Message:  fmt.Sprintf("%s will fail: %s", d, gap.Reason),
			At:       versionOf(d, prior, gap),
			Why:      "the registry answered, and does not have it",
			Help:     "name a chart and a version that are published",
			Via:      d,
		}
		isSame := func(old model.Gap) bool { return old.Source == gap.Source }
		askedBefore := prior != nil && slices.ContainsFunc(prior.Gaps, isSame)
		if p.Base == nil || askedBefore {
			f.Doubts = []model.Doubt{model.Unless("the controller still has a copy from before it was withdrawn")}
		}
		p.Report(f)
	}
}

// versionOf returns the line that chooses the version of a gap's chart, or the
// gap's own place if the source is no chart or the base had another chart there.
func versionOf(d, prior *model.Delivery, gap model.Gap) model.Place {
	for _, chart := range d.Charts {
		isSame := func(old model.Chart) bool { return old.Name == chart.Name }
		isRenamed := prior != nil && !slices.ContainsFunc(prior.Charts, isSame)
		isOfGap := strings.Contains(gap.Source, chart.Name) && strings.Contains(gap.Source, chart.Version)
		if isOfGap && !isRenamed && !chart.Rendered && chart.Version != "" && chart.VersionAt != nil {
			return chart.VersionAt
		}
	}
	return gap.At
}

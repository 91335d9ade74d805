package rules

import (
	_ "embed"
	"fmt"
	"slices"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

//go:embed render-error.md
var renderErrorDoc string

var renderError = &analyzer.Rule{
	Name: "render-error",
	Doc:  renderErrorDoc,
	Run:  checkRenderError,
}

func checkRenderError(p *analyzer.Pass) {
	for _, d := range p.Cluster.Deliveries {
		for _, failure := range d.Failures {
			p.Report(analyzer.Finding{
				Severity: model.Error,
				Doubts:   slices.Concat(inputDoubts(p.Cluster, failure), failure.Doubts),
				Subject:  d.ID(),
				Key:      failure.Key,
				At:       failure.At,
				Message:  fmt.Sprintf("%s will fail: %s", d, failure.Cause),
				Help:     failure.Help,
				Via:      d,
				Series:   seriesOf(d, failure),
			})
		}
		for _, gap := range slices.Concat(d.Gaps, d.Caveats) {
			if gap.Kind == model.NotPublished {
				continue // The rule reference-missing reports it.
			}
			gap.Reason = fmt.Sprintf("%s: %s", d, gap.Reason)
			p.Unverified(d.ID(), gap)
		}
	}
}

// inputDoubts returns a doubt if a script may apply, ahead of a delivery, what the delivery needs from itself.
func inputDoubts(c *cluster.Cluster, failure model.Failure) []model.Doubt {
	if failure.Kind != model.OwnInput {
		return nil
	}
	return scriptedDoubts(c, failure.Input.At().Locate().File, failure.Input.Name)
}

// seriesOf groups failures of which many usually have one cause: a delivery's
// undefined variables, an option that Argo CD lacks, and what one line does to a set or its Applications.
func seriesOf(d *model.Delivery, failure model.Failure) string {
	if failure.Kind == model.NoVariable {
		return "undefined variables of " + d.String()
	}
	if failure.Kind == model.NoSetting {
		return "missing setting " + failure.Key
	}
	set := d
	if d.Kind == model.Application {
		set = d.Parent
	}
	if set.Kind != model.ApplicationSet || failure.At == nil {
		return ""
	}
	at := failure.At.Locate()
	return fmt.Sprintf("failures of %s at %s:%d", set, at.File, at.Line)
}

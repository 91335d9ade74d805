package rules

import (
	_ "embed"
	"fmt"
	"regexp"
	"slices"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/model"
)

//go:embed render-error.md
var renderErrorDoc string

var renderError = &analyzer.Rule{
	Name: "render-error",
	Doc:  renderErrorDoc,
	Run:  checkRenderError,
}

// lineNumbers matches what must stay out of a fingerprint.
var lineNumbers = regexp.MustCompile(`(?:line |:)\d+`)

func checkRenderError(p *analyzer.Pass) {
	for _, d := range p.Cluster.Deliveries {
		for _, failure := range d.Failures {
			severity, outcome := model.Error, "will fail"
			if failure.Likely {
				severity, outcome = model.Warning, "is likely to fail"
			}
			p.Report(analyzer.Finding{
				Severity: severity,
				Subject:  d.ID(),
				Key:      lineNumbers.ReplaceAllString(failure.Cause, ""),
				At:       failure.At,
				Message:  fmt.Sprintf("%s %s: %s", d, outcome, failure.Cause),
				Help:     failure.Help,
				Via:      d,
			})
		}
		for _, gap := range slices.Concat(d.Gaps, d.Caveats) {
			gap.Reason = fmt.Sprintf("%s: %s", d, gap.Reason)
			p.Unverified(d.ID(), gap)
		}
	}
}

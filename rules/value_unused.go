package rules

import (
	_ "embed"
	"fmt"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/change"
	"github.com/synclint/synclint/internal/cluster/values"
	"github.com/synclint/synclint/internal/model"
)

//go:embed value-unused.md
var valueUnusedDoc string

var valueUnused = &analyzer.Rule{
	Name: "value-unused",
	Doc:  valueUnusedDoc,
	Run:  checkValueUnused,
}

func checkValueUnused(p *analyzer.Pass) {
	if p.Base == nil {
		return
	}
	diff := change.NewDiff(p.Base, p.Cluster)
	for _, d := range p.Cluster.Deliveries {
		if len(d.Charts) == 0 || len(d.Failures) > 0 {
			continue
		}
		result := values.Judge(p.Cluster, d, diff.Predecessor(d))
		for _, key := range result.Unused {
			p.Report(unusedValueFinding(d, key))
		}
		for _, u := range result.Unavailable {
			if len(u.Delivery.Gaps) == 0 {
				continue // The base fails to render, so any value is news.
			}
			gap := u.Delivery.Gaps[0]
			gap.At = u.Chart.VersionAt
			p.CannotCheck(d.ID(), fmt.Sprintf("whether chart %s reads the values of %s", u.Chart.Name, d), gap)
		}
	}
}

func unusedValueFinding(d *model.Delivery, key values.Key) analyzer.Finding {
	chart := key.Chart
	f := analyzer.Finding{
		Severity: model.Warning,
		Subject:  d.ID(),
		Key:      chart.Name + " " + key.Path.String(),
		At:       key.At,
		Label:    "has no effect",
		Message:  fmt.Sprintf("%s sets %s, which chart %s does not read, so it has no effect", d, key.Path, chart.Name),
		Why:      "Helm ignores a value that no template reads, and the release renders the same without it",
		Help:     "use the key that the chart's values.yaml has for it, or remove it",
		Via:      d,
	}
	if key.Stranded {
		f.Message = fmt.Sprintf("%s sets %s, which chart %s %s no longer reads, so it loses its effect", d, key.Path, chart.Name, chart.Version)
		f.Help = "move the setting to the key that the new chart has for it, or remove it"
		f.Related = []analyzer.Related{{At: chart.VersionAt, Message: "the chart's version"}}
	}
	last := len(key.Path) - 1
	for _, known := range chart.Keys.Declared(key.Path[:last]) {
		if cluster.Misspells(key.Path[last], known) {
			f.Help = fmt.Sprintf("the chart has %s; use that key, or remove this one", key.Path[:last].Join(known))
			break
		}
	}
	return f
}

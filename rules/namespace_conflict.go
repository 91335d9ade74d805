package rules

import (
	_ "embed"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster/conflict"
	"github.com/synclint/synclint/internal/model"
)

//go:embed namespace-conflict.md
var namespaceConflictDoc string

var namespaceConflict = &analyzer.Rule{
	Name:       "namespace-conflict",
	Doc:        namespaceConflictDoc,
	Supersedes: []string{"namespace-metadata", "metadata-dropped"},
	Run:        checkNamespaceConflict,
}

func checkNamespaceConflict(p *analyzer.Pass) {
	for _, n := range p.Cluster.Namespaces() {
		c := conflict.In(n)
		if c == nil {
			continue
		}
		f := analyzer.Finding{
			Severity: model.Warning,
			Subject:  n.ID(),
			Causes:   namespaceKeyCauses(n, c.Keys),
			Message:  c.Summary,
			At:       c.At(c.Second),
			Related:  []analyzer.Related{{At: c.At(c.First), Message: c.First.Delivery.String() + " writes it here"}},
			Help:     c.Cure,
			Via:      c.Second.Delivery,
		}
		if c.Proven {
			f.Severity = model.Error
		}
		p.Report(f)
	}
}

package rules

import (
	_ "embed"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster"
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
		edit, other := c.Second, c.First
		if c.First.Way == cluster.HelmCreates {
			edit, other = other, edit
		}
		f := analyzer.Finding{
			Severity: model.Warning,
			Subject:  n.ID(),
			Causes:   namespaceKeyCauses(n, c.Keys),
			Message:  c.Summary,
			At:       c.At(edit),
			Related:  []analyzer.Related{{At: c.At(other), Message: other.Delivery.String() + " writes it here"}},
			Help:     c.Cure,
			Via:      edit.Delivery,
		}
		if c.Proven {
			f.Severity = model.Error
		}
		p.Report(f)
	}
}

package rules

import (
	_ "embed"
	"fmt"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster/argocd"
	"github.com/synclint/synclint/internal/model"
)

//go:embed namespace-prune-loop.md
var namespacePruneLoopDoc string

var namespacePruneLoop = &analyzer.Rule{
	Name:       "namespace-prune-loop",
	Doc:        namespacePruneLoopDoc,
	Supersedes: []string{"namespace-prune-risk"},
	Run:        checkNamespacePruneLoop,
}

func checkNamespacePruneLoop(p *analyzer.Pass) {
	for _, n := range p.Cluster.Namespaces() {
		loop := argocd.LoopOf(p.Cluster, n)
		if loop == nil {
			continue
		}
		f := analyzer.Finding{
			Severity: model.Error,
			Subject:  n.ID(),
			Key:      loop.Key.String(),
			Causes:   []analyzer.Cause{{Object: n.ID()}},
			Message:  fmt.Sprintf("Namespace %s will be deleted and created again and again, with all it holds: %s", n.Name, loop.Cause),
			At:       loop.At,
			Help:     loop.Cure,
			Via:      loop.Creator,
		}
		if !loop.Proven {
			f.Severity = model.Warning
			f.Message = fmt.Sprintf("Namespace %s may be deleted and created again and again, with all it holds: %s", n.Name, loop.Cause)
			f.Why = "that depends on how Argo CD tracks objects and on what the pruning Application renders, and the repository does not show both"
		}
		if loop.Pruner != loop.Creator {
			f.Related = []analyzer.Related{{At: loop.Pruner.Spec.At("spec", "syncPolicy", "automated", "prune"), Message: "this prunes it"}}
		}
		p.Report(f)
	}
}

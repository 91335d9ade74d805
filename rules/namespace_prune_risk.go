package rules

import (
	_ "embed"
	"fmt"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/argocd"
	"github.com/synclint/synclint/internal/model"
)

//go:embed namespace-prune-risk.md
var namespacePruneRiskDoc string

var namespacePruneRisk = &analyzer.Rule{
	Name: "namespace-prune-risk",
	Doc:  namespacePruneRiskDoc,
	Run:  checkNamespacePruneRisk,
}

func checkNamespacePruneRisk(p *analyzer.Pass) {
	for _, n := range p.Cluster.Namespaces() {
		for _, manifest := range n.Provided(cluster.Manifest) {
			app := manifest.Delivery
			o := manifest.Object
			if app.App == nil || n.Immortal() || !argocd.Prunes(app, o) || argocd.ShieldsByCreating(p.Cluster, app, n.Name) {
				continue
			}
			guard := argocd.PruneGuard(o)
			p.Report(analyzer.Finding{
				Severity: model.Warning,
				Subject:  n.ID(),
				Causes:   []analyzer.Cause{{Object: n.ID()}},
				Message:  fmt.Sprintf("Namespace %s has no prune guard: if its manifest is ever moved or dropped, %s deletes it with all it holds", n.Name, app),
				At:       manifest.At,
				Related:  []analyzer.Related{{At: app.Spec.At("spec", "syncPolicy", "automated", "prune"), Message: "prunes without asking"}},
				Help:     fmt.Sprintf("annotate it with %s: %s", argocd.SyncOptionsKey, guard),
				Via:      app,
				Fix:      []model.Edit{{Op: model.Set, At: o.At("metadata", "annotations", argocd.SyncOptionsKey), Value: model.Value{Text: guard}}},
			})
			break
		}
	}
}

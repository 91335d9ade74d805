package rules

import (
	_ "embed"
	"fmt"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster"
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
		cause, cure := describeLoop(p.Cluster, loop)
		f := analyzer.Finding{
			Severity: model.Error,
			Doubts:   loop.Doubts,
			With:     []*model.Delivery{loop.Pruner},
			Subject:  n.ID(),
			Key:      loop.Key.String(),
			Causes:   []analyzer.Cause{{Object: n.ID()}},
			Message:  fmt.Sprintf("Namespace %s will be deleted and created again and again, with all it holds: %s", n.Name, cause),
			At:       loop.At,
			Help:     cure,
			Via:      loop.Creator,
		}
		if loop.Pruner != loop.Creator {
			f.Related = []analyzer.Related{{At: loop.Pruner.Spec.At("spec", "syncPolicy", "automated", "prune"), Message: "this prunes it"}}
		}
		p.Report(f)
	}
}

// describeLoop returns a loop's cause, as a clause, and the edit that ends it.
func describeLoop(c *cluster.Cluster, loop *argocd.Loop) (cause, cure string) {
	const removeHook = "remove the hook annotation: Argo CD applies a Namespace before the first object in it"
	switch loop.Kind {
	case argocd.HookBeforeSync:
		return fmt.Sprintf("it is a hook, which %s deletes as each sync starts", loop.Creator), removeHook
	case argocd.HookAfterSync:
		return fmt.Sprintf("it is a hook, which %s deletes as each sync ends", loop.Creator), removeHook
	case argocd.ForcedReplace:
		cause = fmt.Sprintf("%s syncs it with Replace=true and Force=true, which recreate a Namespace before Argo CD 2.7.4", loop.Creator)
		return cause, "remove Force=true, or upgrade Argo CD"
	case argocd.WrittenClaim:
		cause = fmt.Sprintf("%s gives it the %s, by which %s tracks and prunes it", loop.Creator, loop.Key, loop.Pruner)
		return cause, fmt.Sprintf("remove the %s from the namespace", loop.Key)
	default:
		cause = fmt.Sprintf("the Argo CD in %s applies it for %s, and the one in %s prunes it for its own Application of that name",
			argocd.ControlPlane(c, loop.Creator), loop.Creator, argocd.ControlPlane(c, loop.Pruner))
		return cause, "rename one Application, or give each instance its own installationID in argocd-cm"
	}
}

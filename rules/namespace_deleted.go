package rules

import (
	_ "embed"
	"fmt"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/argocd"
	"github.com/synclint/synclint/internal/cluster/change"
	"github.com/synclint/synclint/internal/model"
)

//go:embed namespace-deleted.md
var namespaceDeletedDoc string

var namespaceDeleted = &analyzer.Rule{
	Name:       "namespace-deleted",
	Doc:        namespaceDeletedDoc,
	Supersedes: []string{"namespace-missing", "namespace-metadata", "metadata-dropped"},
	Run:        checkNamespaceDeleted,
}

func checkNamespaceDeleted(p *analyzer.Pass) {
	if p.Base == nil {
		return
	}
	diff := change.NewDiff(p.Base, p.Cluster)
	for _, before := range p.Base.Namespaces() {
		n := p.Cluster.Namespace(before.Name)
		deletion := diff.Namespace(n.Name)
		if deletion == nil || !n.InUse() {
			continue
		}
		uses := n.Uses()
		f := analyzer.Finding{
			Severity: model.Error,
			Subject:  n.ID(),
			Causes:   deletedNamespaceCauses(before),
			At:       deletion.Object.At("metadata", "name"),
			Related:  relatedUses(uses),
			Help:     keepNamespaceHelp(deletion.Object.Delivery),
			Via:      deletion.Object.Delivery,
		}
		outcome, user := "will", "it is still in use"
		if !deletion.Proven {
			f.Severity, outcome = model.Warning, "may"
		}
		if len(uses) == 0 {
			f.Severity = model.Warning
		} else {
			user = fmt.Sprintf("%s still puts %s in it", uses[0].Delivery, uses[0].What)
		}
		f.Message = fmt.Sprintf("Namespace %s %s be deleted with all it holds, although %s: %s", n.Name, outcome, user, deletion.Cause)
		if len(n.Providers) > 0 {
			f.Why = "what creates the namespace again brings back neither its volumes nor anything else that is not in Git"
		}
		p.Report(f)
	}
}

// deletedNamespaceCauses covers a namespace and the keys that go with it.
func deletedNamespaceCauses(before *cluster.Namespace) []analyzer.Cause {
	return namespaceKeyCauses(before, append(before.Keys(), cluster.Key{}))
}

func namespaceKeyCauses(n *cluster.Namespace, keys []cluster.Key) []analyzer.Cause {
	causes := make([]analyzer.Cause, len(keys))
	for i, key := range keys {
		causes[i] = analyzer.Cause{Object: n.ID(), Key: key}
	}
	return causes
}

func keepNamespaceHelp(owner *model.Delivery) string {
	guard := cluster.FluxPrefix + "prune: disabled"
	switch {
	case owner.App != nil:
		guard = argocd.SyncOptionsKey + ": Prune=false,Delete=false"
	case owner.Release != nil:
		guard = "helm.sh/resource-policy: keep"
	case owner.Kind == model.ResourceSet:
		guard = "fluxcd.controlplane.io/prune: disabled"
	}
	return fmt.Sprintf("keep the manifest, or first merge a change that annotates it with %s", guard)
}

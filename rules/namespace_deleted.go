package rules

import (
	_ "embed"
	"fmt"
	"slices"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/change"
	"github.com/synclint/synclint/internal/display"
)

//go:embed namespace-deleted.md
var namespaceDeletedDoc string

var namespaceDeleted = &analyzer.Rule{
	Name:       "namespace-deleted",
	Doc:        namespaceDeletedDoc,
	Supersedes: []string{"namespace-missing", "namespace-metadata", "metadata-dropped", "resource-deleted", "reference-missing"},
	Run:        checkNamespaceDeleted,
}

func checkNamespaceDeleted(p *analyzer.Pass) {
	if p.Base == nil {
		return
	}
	diff := change.NewDiff(p.Base, p.Cluster)
	for _, before := range p.Base.Namespaces() {
		deletion := diff.Namespace(before.Name)
		if deletion == nil {
			continue
		}
		after := p.Cluster.Namespace(before.Name)
		l := loss{
			Deletion: deletion, rule: "namespace-deleted",
			what: "Namespace " + before.Name, along: "with all it holds" + describeData(before),
			accident: namespaceUse(diff, after),
		}
		if l.accident == nil {
			l.accident = accidentOf(diff, deletion)
		}
		f := l.finding(diff)
		f.Causes = deletedNamespaceCauses(before)
		if len(after.Providers) > 0 {
			f.Why = "what creates the namespace again brings back neither its volumes nor anything else that is not in Git"
		}
		p.Report(f)
	}
}

// namespaceUse returns the sign that the head still needs a namespace, or nil.
func namespaceUse(diff *change.Diff, n *cluster.Namespace) *accident {
	uses := slices.DeleteFunc(n.Uses(), func(use cluster.Use) bool { return diff.IsLeftover(use.Delivery) })
	if len(uses) == 0 {
		return nil
	}
	return &accident{
		clause:  fmt.Sprintf("%s still puts %s in it", uses[0].Delivery, uses[0].What),
		related: relatedUses(uses),
		user:    uses[0].Delivery,
	}
}

// describeData names the data in a namespace, in brackets, or returns "".
func describeData(n *cluster.Namespace) string {
	var names []string
	for _, o := range n.Objects {
		if name := o.Kind + " " + o.Name; change.IsData(o) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return " (such as " + display.And(names) + ")"
}

// deletedNamespaceCauses covers a namespace, and the keys and objects that go with it.
func deletedNamespaceCauses(before *cluster.Namespace) []analyzer.Cause {
	causes := namespaceKeyCauses(before, append(before.Keys(), cluster.Key{}))
	for _, o := range before.Objects {
		causes = append(causes, deletedCauses(o)...)
	}
	return causes
}

func namespaceKeyCauses(n *cluster.Namespace, keys []cluster.Key) []analyzer.Cause {
	causes := make([]analyzer.Cause, len(keys))
	for i, key := range keys {
		causes[i] = analyzer.Cause{Object: n.ID(), Key: key}
	}
	return causes
}

package rules

import (
	_ "embed"
	"fmt"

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
		edit := c.Second
		other := c.First
		if c.First.Way == cluster.HelmCreates {
			edit = c.First
			other = c.Second
		}
		impact := model.Warning
		if c.Lasting && !c.IsCosmetic() {
			impact = model.Error
		}
		message, help := describeNamespaceConflict(n.Name, c)
		p.Report(analyzer.Finding{
			Severity: impact,
			Subject:  n.ID(),
			Causes:   namespaceKeyCauses(n, c.Keys),
			Message:  message,
			At:       c.At(edit),
			Related:  []analyzer.Related{{At: c.At(other), Message: other.Delivery.String() + " writes it here"}},
			Help:     help,
			Via:      edit.Delivery,
			With:     []*model.Delivery{other.Delivery},
		})
	}
}

func describeNamespaceConflict(name string, c *conflict.Conflict) (message, help string) {
	first := c.First.Delivery
	second := c.Second.Delivery
	switch c.Kind {
	case conflict.Tracking:
		message = fmt.Sprintf("%s and %s both apply Namespace %s: each sync takes it from the other, which goes out of sync", first, second, name)
		return message, "render the Namespace in one Application only"
	case conflict.Erasing:
		message = fmt.Sprintf("%s and %s each erase what the other writes on namespace %s: %s", first, second, name, cluster.DescribeKeys(c.Keys))
		return message, "write the namespace's metadata in one place only"
	case conflict.Overwriting:
		message = fmt.Sprintf("%s and %s overwrite each other on namespace %s, with different values for %s", first, second, name, cluster.DescribeKeys(c.Keys))
		return message, "set each key in one place only"
	case conflict.OwnChart:
		message = fmt.Sprintf("The first install of %s will fail: createNamespace makes namespace %s, which the chart then finds to exist already", first, name)
		return message, "remove createNamespace, or turn off the chart's Namespace"
	case conflict.Stripping:
		message = fmt.Sprintf("Installing %s will strip namespace %s of %s, until %s is next upgraded", first, name, cluster.DescribeKeys(c.Keys), second)
		return message, fmt.Sprintf("remove createNamespace from %s, and make it depend on %s", first, second)
	default:
		message = fmt.Sprintf("%s will not install: createNamespace applies the label name=%s to namespace %s, and %s sets name=%s",
			first, name, name, second, c.Second.Meta.Labels["name"].Text)
		return message, "remove createNamespace, since the manifest creates the namespace"
	}
}

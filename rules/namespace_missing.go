package rules

import (
	_ "embed"
	"fmt"
	"slices"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/argocd"
	"github.com/synclint/synclint/internal/cluster/flux"
	"github.com/synclint/synclint/internal/model"
)

//go:embed namespace-missing.md
var namespaceMissingDoc string

var namespaceMissing = &analyzer.Rule{
	Name: "namespace-missing",
	Doc:  namespaceMissingDoc,
	Run:  checkNamespaceMissing,
}

func checkNamespaceMissing(p *analyzer.Pass) {
	if p.Cluster.Bare {
		return
	}
	order := flux.NewOrder(p.Cluster)
	for _, n := range p.Cluster.Namespaces() {
		if n.Builtin || len(n.Provided(cluster.Existing)) > 0 || p.Cluster.MadeByProject(n.Name) {
			continue
		}
		if uses := n.Uses(); len(uses) > 0 && len(n.Providers) == 0 {
			reportUnprovided(p, n, uses)
		} else {
			reportProvidedLate(p, order, n, uses)
		}
	}
}

func reportUnprovided(p *analyzer.Pass, n *cluster.Namespace, uses []cluster.Use) {
	use := uses[0]
	if gap, ok := p.Cluster.Undecided(n); ok {
		gap.At, gap.Reason = use.At, fmt.Sprintf("whether anything creates namespace %s: %s", n.Name, gap.Reason)
		p.Unverified(n.ID(), gap)
		return
	}
	d := use.Delivery
	f := namespaceUseFinding(n, uses)
	f.Message = fmt.Sprintf("Nothing in the repository creates namespace %s, where %s puts %s", n.Name, d, use.What)
	f.Why = "the sync fails unless the namespace was made by other means"
	f.Help = "add a Namespace manifest, or list the namespace under existing in the configuration"
	switch {
	case d.App != nil && d.Target == n.Name:
		f.Help = "add CreateNamespace=true to spec.syncPolicy.syncOptions, or list the namespace under existing in the configuration"
		f.Fix = addCreateNamespace(p.Cluster, d)
	case d.App != nil && d.App.SyncPolicy.CreatesNamespace(), d.Release != nil && d.Release.CreatesNamespace():
		f.Why = fmt.Sprintf("%s creates only its target namespace, %s", d, d.Target)
	}
	if !d.Complete() {
		f.Why = "the sync fails unless the chart, which was not rendered, or something outside Git creates the namespace"
		f.Fix = nil
	}
	if supplier := p.Cluster.UnrenderedSupplier(n); supplier != nil {
		f.Message = fmt.Sprintf("Nothing that was rendered creates namespace %s, where %s puts %s", n.Name, d, use.What)
		f.Why = fmt.Sprintf("the sync fails unless %s, which was not wholly rendered, or something outside Git creates the namespace", supplier)
		f.Fix = nil
	}
	if p.Base != nil && len(p.Base.Namespace(n.Name).Providers) > 0 {
		f.Why = "the change removes what created it: the running cluster may keep the namespace, but a fresh one will lack it"
	}
	p.Report(f)
}

// addCreateNamespace returns the edit that makes an Application create its
// destination, unless it declines to, or its project or its account might then
// fail the sync.
func addCreateNamespace(c *cluster.Cluster, app *model.Delivery) []model.Edit {
	if slices.Contains(app.App.SyncPolicy.SyncOptions, "CreateNamespace=false") {
		return nil
	}
	if _, project := argocd.ProjectOf(c, app); project == nil || !project.AllowsNamespace(app.Target) || argocd.Impersonates(c, app) {
		return nil
	}
	return []model.Edit{{Op: model.Append, At: app.Spec.At("spec", "syncPolicy", "syncOptions"), Value: model.Value{Text: model.CreateNamespaceOption}}}
}

// reportProvidedLate reports the first Flux delivery that needs a namespace
// before any of its providers can act. Argo CD orders its own objects, and
// retries across Applications.
func reportProvidedLate(p *analyzer.Pass, order *flux.Order, n *cluster.Namespace, uses []cluster.Use) {
	for i, use := range uses {
		d := use.Delivery
		if order.ProvidedInTime(n, d) {
			continue
		}

		provider := n.Providers[0]
		f := namespaceUseFinding(n, uses[i:i+1])
		f.Related = []analyzer.Related{{At: provider.At, Message: "created here, too late"}}
		if len(p.Cluster.Unrendered()) == 0 {
			f.Severity = model.Error
		}
		switch {
		case provider.Delivery == d:
			f.Message = fmt.Sprintf("%s will not install: namespace %s has to hold %s before the chart creates it", d, n.Name, flux.NeedsEarly(d, provider.Object))
			f.Help = "create the namespace from a Kustomization instead of the chart"
		case provider.Delivery.Release != nil && provider.Delivery.Namespace == n.Name:
			f.Severity, f.At = model.Warning, provider.Delivery.Spec.At("metadata", "namespace")
			f.Message = fmt.Sprintf("%s cannot be applied on a fresh cluster: it lives in namespace %s, which only it creates", provider.Delivery, n.Name)
			f.Help = "add a Namespace manifest beside it"
		default:
			f.Message = fmt.Sprintf("%s will not apply on a fresh cluster: it puts %s in namespace %s, whose only creator, %s, waits for it",
				d, use.What, n.Name, provider.Delivery)
			f.Why = "Flux applies nothing of a delivery while one of its objects fails, so neither can go first"
			f.Help = fmt.Sprintf("move the Namespace into %s or something that it depends on; if a bootstrap step makes it, list it under existing", d)
		}
		p.Report(f)
		return
	}
}

// namespaceUseFinding starts a warning at the first use of a namespace.
func namespaceUseFinding(n *cluster.Namespace, uses []cluster.Use) analyzer.Finding {
	return analyzer.Finding{
		Severity: model.Warning,
		Subject:  n.ID(),
		Causes:   []analyzer.Cause{{Object: n.ID()}},
		At:       uses[0].At,
		Related:  relatedUses(uses[1:]),
		Via:      uses[0].Delivery,
	}
}

func relatedUses(uses []cluster.Use) []analyzer.Related {
	const shown = 3
	var related []analyzer.Related
	for _, use := range uses[:min(shown, len(uses))] {
		related = append(related, analyzer.Related{At: use.At, Message: fmt.Sprintf("%s puts %s in it", use.Delivery, use.What)})
	}
	return related
}

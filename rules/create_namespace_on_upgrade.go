package rules

import (
	"bytes"
	_ "embed"
	"fmt"
	"slices"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/change"
	"github.com/synclint/synclint/internal/cluster/flux"
	"github.com/synclint/synclint/internal/model"
)

//go:embed create-namespace-on-upgrade.md
var createNamespaceOnUpgradeDoc string

var createNamespaceOnUpgrade = &analyzer.Rule{
	Name:       "create-namespace-on-upgrade",
	Doc:        createNamespaceOnUpgradeDoc,
	Supersedes: []string{"namespace-deleted", "namespace-missing", "namespace-metadata", "metadata-dropped"},
	Run:        checkCreateNamespaceOnUpgrade,
}

func checkCreateNamespaceOnUpgrade(p *analyzer.Pass) {
	for _, o := range p.Cluster.OfKind(model.HelmReleaseKind) {
		if o.Delivery != nil && bytes.Contains(o.JSON, []byte(`"createNamespace"`)) {
			checkCreateNamespaceField(p, o)
		}
	}
	if p.Base == nil {
		return
	}
	diff := change.NewDiff(p.Base, p.Cluster)
	for _, n := range p.Cluster.Namespaces() {
		creators := n.Provided(cluster.HelmCreates)
		installs := func(creator cluster.Provider) bool { return flux.Upgrades(p.Base, creator.Delivery) == nil }
		if len(creators) == 0 || len(creators) < len(n.Providers) || n.Builtin || slices.ContainsFunc(creators, installs) {
			continue
		}
		for _, creator := range creators {
			checkUpgradeFindsNamespace(p, diff, creator)
		}
	}
}

func checkCreateNamespaceField(p *analyzer.Pass, o *model.Object) {
	type block struct {
		CreateNamespace *model.Value `json:"createNamespace"`
	}
	spec, _ := model.SpecOf[struct {
		block
		Install block `json:"install"`
		Upgrade block `json:"upgrade"`
	}](o)
	at := o.At("spec", "upgrade", "createNamespace")
	value := spec.Upgrade.CreateNamespace
	if value == nil {
		at = o.At("spec", "createNamespace")
		value = spec.CreateNamespace
	}
	if value == nil {
		return
	}
	f := analyzer.Finding{
		Severity: model.Error,
		Subject:  o.ID,
		Key:      at.Path.String(),
		Message:  fmt.Sprintf("%s will be refused, and %s with it: there is no field %s", o.ID, o.Delivery, at.Path),
		At:       at.Key(),
		Why:      "Helm creates a namespace only when it installs",
		Help:     "remove it: spec.install.createNamespace is the only such field",
		Via:      o.Delivery,
		Fix:      []model.Edit{{Op: model.Remove, At: at}},
	}
	if spec.Install.CreateNamespace == nil && value.Text == "true" {
		f.Help = "move it under spec.install"
		f.Fix = append(f.Fix, model.Edit{Op: model.Set, At: o.At("spec", "install", "createNamespace"), Value: model.Value{Text: "true", Type: model.Boolean}})
		if target, _ := model.SpecOf[model.Reconciled](o); target.TargetNamespace != "" {
			f.Causes = []analyzer.Cause{{Object: model.NamespaceKind.ID("", target.TargetNamespace)}}
		}
	}
	p.Report(f)
}

// checkUpgradeFindsNamespace judges a release that Helm will upgrade, and on
// whose createNamespace the repository relies.
func checkUpgradeFindsNamespace(p *analyzer.Pass, diff *change.Diff, creator cluster.Provider) {
	d := creator.Delivery
	prior := flux.Upgrades(p.Base, d)
	before := p.Base.Namespace(d.Target)
	deletion := diff.Namespace(d.Target)
	// A release whose record lies elsewhere outlives its namespace.
	outlives := deletion != nil && d.Release.Storage != d.Target
	impact := model.Warning
	if outlives {
		impact = model.Error
	}
	f := analyzer.Finding{
		Severity: impact,
		Subject:  d.ID(),
		Key:      d.Target,
		Causes:   deletedNamespaceCauses(before),
		At:       creator.At,
		Label:    "acts only on an install",
		Help:     "add a Namespace manifest",
		Via:      d,
	}
	var reason string
	switch {
	case outlives:
		f.Doubts = deletion.Doubts
		reason = "the change deletes the namespace, and the release, which is already installed, will only be upgraded"
		f.Related = []analyzer.Related{{At: deletion.Object.At("metadata", "name"), Message: deletion.Cause}}
		f.Why = "its workloads vanish while the HelmRelease stays Ready, and the next upgrade fails"
		f.Help = keepNamespaceHelp(deletion.Object.Delivery)
	case len(before.Providers) > 0 || len(p.Cluster.Namespace(d.Target).Uses()) == 0:
		return
	case prior.ID() != d.ID():
		reason = fmt.Sprintf("it takes over release %s from %s, so Helm will upgrade", d.Release.Name, prior)
	case prior.Target != d.Target:
		reason = fmt.Sprintf("Flux %s upgrades a release whose targetNamespace changes", d.Home.Flux.Version)
	case flux.ClearsFailure(prior, d):
		return
	default:
		reason = "even a failed install leaves a record, so Helm will upgrade"
		f.Why = "every upgrade fails, unless someone has made the namespace by hand"
	}
	f.Message = fmt.Sprintf("createNamespace of %s will not create namespace %s: %s", d, d.Target, reason)
	p.Report(f)
}

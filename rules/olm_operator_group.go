package rules

import (
	"fmt"
	"slices"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/olm"
	"github.com/synclint/synclint/internal/model"
)

// This file holds the part of olm-install-namespace about OperatorGroups.

const operatorGroupKey = "OperatorGroup"

// checkSurplusGroups reports the Subscriptions in a namespace with several
// OperatorGroups. OLM installs nothing there, so no bundle is needed to tell.
func checkSurplusGroups(p *analyzer.Pass) {
	subscribed := map[string]bool{}
	for _, install := range olm.Installs(p.Cluster) {
		if !install.NeedsGroup() {
			continue
		}
		subscribed[install.Namespace] = true
		outcome := fmt.Sprintf("%s will not install %s", install.Object.ID, install.Package)
		reportSurplusGroups(p, install.Object, model.Error, outcome)
	}
	// Without a Subscription nothing breaks yet.
	for _, group := range olm.AllGroups(p.Cluster) {
		if group.Delivery != nil && !subscribed[group.Namespace] {
			reportSurplusGroups(p, group.Object, model.Warning, group.String()+" will let no operator be installed")
		}
	}
}

// reportSurplusGroups reports an object if its namespace has more than one
// group. All such findings of a namespace point at one line, and so are merged.
func reportSurplusGroups(p *analyzer.Pass, o *model.Object, impact model.Severity, outcome string) {
	groups := olm.Groups(p.Cluster, o.Namespace)
	count := len(groups)
	var doubts []model.Doubt
	if count == 1 && olm.CompetesWithGlobalGroup(groups[0]) {
		count++
		doubts = append(doubts, model.Unless("the cluster lacks the OperatorGroup global-operators, which OpenShift puts there"))
	}
	if count < 2 {
		return
	}
	f := analyzer.Finding{
		Severity: impact,
		Doubts:   doubts,
		Subject:  o.ID,
		Key:      operatorGroupKey,
		Message:  fmt.Sprintf("%s: namespace %s will hold %d OperatorGroups, and OLM needs exactly one", outcome, o.Namespace, count),
		At:       o.At("metadata", "namespace"),
		Help:     "keep one OperatorGroup, or give the operator a namespace of its own",
		Via:      o.Delivery,
	}
	for _, group := range groups {
		at := group.At("metadata", "name")
		f.Related = append(f.Related, analyzer.Related{At: at, Message: "one of them"})
		if group.Delivery != nil {
			f.At = at
			f.With = append(f.With, group.Delivery)
		}
	}
	p.Report(f)
}

// checkOperatorGroup judges the group of an install whose bundle is at hand.
func checkOperatorGroup(p *analyzer.Pass, bundle *olm.Bundle, install *olm.Install) {
	outcome := fmt.Sprintf("%s will not install %s", install.Object.ID, bundle.CSV.Name)
	switch groups := olm.Groups(p.Cluster, install.Namespace); len(groups) {
	case 0:
		reportMissingGroup(p, install, outcome)
	case 1:
		checkInstallMode(p, bundle, install, groups[0], outcome)
	}
}

func reportMissingGroup(p *analyzer.Pass, install *olm.Install, outcome string) {
	// Only of a namespace that the repository makes is the content known.
	ns := p.Cluster.Namespace(install.Namespace)
	if ns.Builtin || ns.Owner() == nil || ns.Providers[0].Way == cluster.Existing || olm.HasGlobalGroup(ns.Name) {
		return
	}
	p.Report(analyzer.Finding{
		Severity: model.Error,
		Doubts:   []model.Doubt{model.Unless("one is made outside the repository, as the OpenShift console does")},
		Subject:  install.Object.ID,
		Key:      operatorGroupKey,
		Message:  fmt.Sprintf("%s: nothing creates an OperatorGroup in namespace %s", outcome, ns.Name),
		At:       install.NamespaceAt,
		Help:     "add an OperatorGroup beside the Subscription",
		Via:      install.Object.Delivery,
	})
}

// checkInstallMode reports a group that asks for a mode which the bundle lacks.
func checkInstallMode(p *analyzer.Pass, bundle *olm.Bundle, install *olm.Install, group olm.Group, outcome string) {
	needed := group.Modes()
	if needed == nil {
		p.Unverified(install.Object.ID, model.Gap{
			At:     group.At("spec"),
			Reason: fmt.Sprintf("the install mode that %s asks of %s depends on the namespaces that it will target", group.ID, bundle.CSV.Name),
			Remedy: "name them under the OperatorGroup's targetNamespaces",
		})
		return
	}
	supported := bundle.Supported()
	lacking := slices.IndexFunc(needed, func(mode olm.Mode) bool { return !slices.Contains(supported, mode) })
	if lacking < 0 {
		return
	}
	f := analyzer.Finding{
		Severity: model.Error,
		Subject:  install.Object.ID,
		Key:      string(needed[lacking]),
		Message:  fmt.Sprintf("%s: %s asks for the install mode %s, which the bundle does not support", outcome, group.ID, needed[lacking]),
		At:       install.NamespaceAt,
		Related:  []analyzer.Related{{At: bundle.CSV.At("spec", "installModes").Key(), Message: "its install modes"}},
		Via:      install.Object.Delivery,
	}
	if group.Delivery != nil {
		f.At = group.At("spec", "targetNamespaces")
		f.With = []*model.Delivery{group.Delivery}
	}
	switch {
	case slices.Contains(supported, olm.AllNamespaces):
		f.Help = "remove targetNamespaces from the OperatorGroup, which means AllNamespaces"
	case slices.Contains(supported, olm.OwnNamespace):
		f.Help = fmt.Sprintf("set the OperatorGroup's targetNamespaces to [%s], which means OwnNamespace", group.Namespace)
	default:
		f.Help = "make the OperatorGroup's targetNamespaces fit one of the bundle's installModes"
	}
	p.Report(f)
}

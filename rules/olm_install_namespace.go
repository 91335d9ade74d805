package rules

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/olm"
	"github.com/synclint/synclint/internal/model"
)

//go:embed olm-install-namespace.md
var olmInstallNamespaceDoc string

var olmInstallNamespace = &analyzer.Rule{
	Name: "olm-install-namespace",
	Doc:  olmInstallNamespaceDoc,
	Run:  checkOLMInstallNamespace,
}

const bindingSubjectWhy = "OLM creates the operator's accounts where it is installed, and leaves the namespaces in a binding's subjects as written"

func checkOLMInstallNamespace(p *analyzer.Pass) {
	for _, bundle := range olm.Bundles(p.Cluster) {
		// One finding for each namespace: a bundle's bindings mostly name the same.
		told := map[string]bool{}
		for _, dependency := range bundle.Dependencies() {
			if needs := strings.Join(dependency.Namespaces, " or "); !told[needs] {
				told[needs] = true
				checkDependency(p, bundle, dependency, needs)
			}
		}
		for _, install := range bundle.Installs {
			if install.Delivered() && !install.V1 && install.Namespace != "" {
				checkOperatorGroup(p, bundle, install)
			}
		}
	}
}

func checkDependency(p *analyzer.Pass, bundle *olm.Bundle, d olm.Dependency, needs string) {
	elsewhere := false
	for _, install := range bundle.Installs {
		if !install.Delivered() || install.Namespace == "" {
			continue
		}
		switch cluster.AnyGlob(d.Namespaces, install.Namespace) {
		case model.Holds:
		case model.Unknown:
			gap := p.Cluster.Why(install.Namespace)
			gap.At, gap.Reason = install.NamespaceAt, fmt.Sprintf("%s works only in namespace %s: %s", bundle.CSV.Name, needs, gap.Reason)
			p.Unverified(install.Object.ID, gap)
		case model.Fails:
			elsewhere = true
			p.Report(analyzer.Finding{
				Severity: model.Error,
				Subject:  install.Object.ID,
				Key:      needs,
				At:       install.NamespaceAt,
				Message: fmt.Sprintf("%s installs %s in namespace %s, where it will lack permissions: its %s in %s",
					install.Object.ID, bundle.CSV.Name, install.Namespace, bindingClause(d), needs),
				Related: []analyzer.Related{{At: d.At, Message: "the bundle names the namespace here"}},
				Why:     bindingSubjectWhy,
				Help:    fmt.Sprintf("install it in %s, or move the binding's rules to the ClusterServiceVersion's permissions", needs),
				Via:     install.Object.Delivery,
			})
		}
	}
	if !elsewhere {
		p.Report(suggestionFinding(bundle, d, needs))
	}
}

func bindingClause(d olm.Dependency) string {
	return fmt.Sprintf("%s %s names ServiceAccount %s", d.Binding.Kind, d.Binding.Name, d.Account)
}

// suggestionFinding speaks for those who install the bundle from outside the repository.
func suggestionFinding(bundle *olm.Bundle, d olm.Dependency, needs string) analyzer.Finding {
	f := analyzer.Finding{
		Severity: model.Warning,
		Subject:  bundle.CSV.ID,
		Key:      needs,
		At:       d.At,
		Why:      bindingSubjectWhy,
		Help:     "move the binding's rules to the ClusterServiceVersion's permissions or clusterPermissions, which follow the operator",
		Via:      bundle.Delivery,
	}
	suggestion := "it suggests no namespace"
	switch suggested := bundle.Suggested; {
	case slices.Contains(d.Namespaces, suggested.Name):
		f.Severity, suggestion = model.Note, "users can choose another than the one it suggests"
	case suggested.Name != "":
		suggestion = "it suggests " + suggested.Name
		f.Related = []analyzer.Related{{At: suggested.At, Message: "suggested here"}}
	default:
		f.Help = fmt.Sprintf("annotate the ClusterServiceVersion with %s: %s, or %s", olm.SuggestedNamespace, d.Namespaces[0], f.Help)
	}
	f.Message = fmt.Sprintf("%s works only in namespace %s, where its %s, but %s", bundle.CSV.Name, needs, bindingClause(d), suggestion)
	return f
}

func checkOperatorGroup(p *analyzer.Pass, bundle *olm.Bundle, install *olm.Install) {
	f := analyzer.Finding{Severity: model.Error, Subject: install.Object.ID, Key: "OperatorGroup", At: install.NamespaceAt, Via: install.Object.Delivery}
	outcome := fmt.Sprintf("%s will not install %s", install.Object.ID, bundle.CSV.Name)
	groups := olm.Groups(p.Cluster, install.Namespace)
	switch len(groups) {
	case 0:
		// Only of a namespace that the repository makes is the content known.
		ns := p.Cluster.Namespace(install.Namespace)
		if ns.Builtin || ns.Owner() == nil || ns.Providers[0].Way == cluster.Existing || olm.HasGlobalGroup(ns.Name) {
			return
		}
		f.Severity = model.Warning
		f.Message = fmt.Sprintf("%s: nothing creates an OperatorGroup in namespace %s", outcome, ns.Name)
		f.Help = "add an OperatorGroup beside the Subscription"
	case 1:
		if !unsupportedMode(p, &f, bundle, groups[0], outcome) {
			return
		}
	default:
		f.Message = fmt.Sprintf("%s: namespace %s will hold %d OperatorGroups, and OLM needs exactly one", outcome, install.Namespace, len(groups))
		f.Help = "keep one OperatorGroup, or give the operator a namespace of its own"
		for _, group := range groups {
			f.Related = append(f.Related, analyzer.Related{At: group.At("metadata", "name"), Message: "one of them"})
		}
	}
	p.Report(f)
}

// unsupportedMode completes a finding if the group asks for a mode that the
// bundle lacks.
func unsupportedMode(p *analyzer.Pass, f *analyzer.Finding, bundle *olm.Bundle, group olm.Group, outcome string) bool {
	needed, supported := group.Modes(), bundle.Supported()
	if needed == nil {
		p.Unverified(f.Subject, model.Gap{
			At:     group.At("spec"),
			Reason: fmt.Sprintf("the install mode that %s asks of %s depends on the namespaces that it will target", group.ID, bundle.CSV.Name),
			Remedy: "name them under the OperatorGroup's targetNamespaces",
		})
		return false
	}
	lacking := slices.IndexFunc(needed, func(mode olm.Mode) bool { return !slices.Contains(supported, mode) })
	if lacking < 0 {
		return false
	}
	if group.Delivery != nil {
		f.At = group.At("spec", "targetNamespaces")
	}
	f.Key = string(needed[lacking])
	f.Message = fmt.Sprintf("%s: %s asks for the install mode %s, which the bundle does not support", outcome, group.ID, needed[lacking])
	f.Related = []analyzer.Related{{At: bundle.CSV.At("spec", "installModes").Key(), Message: "its install modes"}}
	switch {
	case slices.Contains(supported, olm.AllNamespaces):
		f.Help = "remove targetNamespaces from the OperatorGroup, which means AllNamespaces"
	case slices.Contains(supported, olm.OwnNamespace):
		f.Help = fmt.Sprintf("set the OperatorGroup's targetNamespaces to [%s], which means OwnNamespace", group.Namespace)
	default:
		f.Help = "make the OperatorGroup's targetNamespaces fit one of the bundle's installModes"
	}
	return true
}

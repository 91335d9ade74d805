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
	checkSurplusGroups(p)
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
			if install.NeedsGroup() {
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
			gap.At = install.NamespaceAt
			gap.Reason = fmt.Sprintf("%s works only in namespace %s: %s", bundle.CSV.Name, needs, gap.Reason)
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
	suggested := bundle.Suggested
	suggestsIt := slices.Contains(d.Namespaces, suggested.Name)
	impact := model.Warning
	if suggestsIt {
		impact = model.Note
	}
	f := analyzer.Finding{
		Severity: impact,
		Subject:  bundle.CSV.ID,
		Key:      needs,
		At:       d.At,
		Why:      bindingSubjectWhy,
		Help:     "move the binding's rules to the ClusterServiceVersion's permissions or clusterPermissions, which follow the operator",
		Via:      bundle.Delivery,
	}
	suggestion := "it suggests no namespace"
	switch {
	case suggestsIt:
		suggestion = "users can choose another than the one it suggests"
	case suggested.Name != "":
		suggestion = "it suggests " + suggested.Name
		f.Related = []analyzer.Related{{At: suggested.At, Message: "suggested here"}}
	default:
		f.Help = fmt.Sprintf("annotate the ClusterServiceVersion with %s: %s, or %s", olm.SuggestedNamespace, d.Namespaces[0], f.Help)
	}
	f.Message = fmt.Sprintf("%s works only in namespace %s, where its %s, but %s", bundle.CSV.Name, needs, bindingClause(d), suggestion)
	return f
}

package rules

import (
	_ "embed"
	"fmt"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster/requirements"
	"github.com/synclint/synclint/internal/model"
)

//go:embed namespace-metadata.md
var namespaceMetadataDoc string

var namespaceMetadata = &analyzer.Rule{
	Name:       "namespace-metadata",
	Doc:        namespaceMetadataDoc,
	Supersedes: []string{"misplaced-metadata", "selector-mismatch"},
	Run:        checkNamespaceMetadata,
}

func checkNamespaceMetadata(p *analyzer.Pass) {
	for _, s := range requirements.Shortfalls(p.Cluster) {
		if s.Subject.AsNamespace == nil {
			continue
		}
		if gap, ok := setByHand(p, s); ok {
			reportUndecided(p, s.Demand, gap)
		} else {
			reportShortfall(p, s)
		}
	}
	// A severity that the configuration gives the rule would turn these notes
	// into demands on the very namespaces that are exempt.
	if configured := p.Cluster.Policy.Severities["namespace-metadata"]; configured > model.Note {
		return
	}
	for _, exemption := range requirements.Exemptions(p.Cluster) {
		p.Report(exemptionNote(exemption))
	}
}

// setByHand finds a manifest that nothing delivers and that has the missing key.
// It does not meet a stated requirement, and does not count if the change stops
// delivering it.
func setByHand(p *analyzer.Pass, s requirements.Shortfall) (model.Gap, bool) {
	n := s.Subject.AsNamespace
	isStated := s.Severity != model.Off
	wasDeclared := p.Base != nil && p.Base.Namespace(n.Name).Declared()
	if s.Verdict != model.Fails || s.Forbidden || isStated || wasDeclared {
		return model.Gap{}, false
	}
	manifest := p.Cluster.ManifestBeside(n, s.Key)
	if manifest == nil || liesAmongUsers(manifest, n) {
		return model.Gap{}, false
	}
	return model.Gap{
		Kind:   model.Outside,
		At:     manifest.At(string(s.Key.Section), s.Key.Name),
		Reason: "it has the key only if someone applies this manifest, which nothing delivers",
		Remedy: "deliver the manifest, or list it under existing in the configuration",
	}, true
}

func exemptionNote(e requirements.Exemption) analyzer.Finding {
	s := e.Namespace.Subject()
	f := keyFinding(s, e.Want.Key, model.Note)
	f.Key += " exempt"
	f.Causes = nil
	f.NoFix = "the namespace is exempt"
	f.Message = fmt.Sprintf("%s will lack the %s, and is exempt from the requirement as a namespace that exists anyway", s, e.Want)
	f.Related = relatedAt(model.Site{Position: e.At}, "required of the other namespaces")
	f.Help = fmt.Sprintf(`add the key, or give the requirement names: ["*"] to demand it here too, or names: ["!%s"] to leave this one out`, s.Name)
	return f
}

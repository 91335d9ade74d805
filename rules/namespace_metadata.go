package rules

import (
	_ "embed"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster/requirements"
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
		if s.Subject.AsNamespace != nil {
			reportShortfall(p, s)
		}
	}
}

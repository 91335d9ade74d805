package rules

import (
	_ "embed"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster/requirements"
)

//go:embed object-metadata.md
var objectMetadataDoc string

var objectMetadata = &analyzer.Rule{
	Name:       "object-metadata",
	Doc:        objectMetadataDoc,
	Supersedes: []string{"misplaced-metadata", "selector-mismatch"},
	Run:        checkObjectMetadata,
}

func checkObjectMetadata(p *analyzer.Pass) {
	for _, s := range requirements.Shortfalls(p.Cluster) {
		if s.Subject.AsNamespace == nil && s.Subject.AsPod == nil {
			reportShortfall(p, s)
		}
	}
}

package rules

import (
	_ "embed"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster/requirements"
)

//go:embed pod-metadata.md
var podMetadataDoc string

var podMetadata = &analyzer.Rule{
	Name:       "pod-metadata",
	Doc:        podMetadataDoc,
	Supersedes: []string{"misplaced-metadata", "selector-mismatch"},
	Run:        checkPodMetadata,
}

func checkPodMetadata(p *analyzer.Pass) {
	for _, s := range requirements.Shortfalls(p.Cluster) {
		if s.Subject.AsPod != nil {
			reportShortfall(p, s)
		}
	}
	checkAWXCredentials(p)
}

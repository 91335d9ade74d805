package rules

import (
	_ "embed"
	"fmt"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster/losses"
	"github.com/synclint/synclint/internal/cluster/requirements"
)

//go:embed metadata-dropped.md
var metadataDroppedDoc string

var metadataDropped = &analyzer.Rule{
	Name:       "metadata-dropped",
	Doc:        metadataDroppedDoc,
	Supersedes: []string{"namespace-metadata", "pod-metadata", "object-metadata", "misplaced-metadata", "selector-mismatch"},
	Run:        checkMetadataDropped,
}

func checkMetadataDropped(p *analyzer.Pass) {
	if p.Base == nil {
		return
	}
	for _, loss := range losses.Between(p.Base, p.Cluster) {
		f := keyFinding(loss.Subject, loss.Key, loss.Severity)
		f.Message = fmt.Sprintf("%s will lose the %s, %s", subjectPhrase(loss.Subject), keyAndValue(p.Cluster, loss.Key, loss.Before.Text), loss.Outcome)
		if now, present := loss.Subject.Lookup(loss.Key); present {
			f.Message += fmt.Sprintf(": the value becomes %q", shortValue(p.Cluster, now.Text))
		} else if seen, ok := requirements.Elsewhere(p.Cluster, loss.Subject, loss.Key); ok {
			f.Message += ": the key now stands " + seen.Where
		}
		f.Doubts = unseenWriter(loss.Doubt)
		f.Why = loss.Why
		f.Related = append(relatedAt(loss.Before.At, "it was set here"), relatedAt(loss.At, "read by "+loss.By)...)
		f.Help = "restore it or, if the loss is meant, silence this with a synclint:ignore comment"
		if loss.Before.Known() {
			f.Snippet = keySnippet(loss.Subject, loss.Key, loss.Before.Text)
		}
		p.Report(f)
	}
}

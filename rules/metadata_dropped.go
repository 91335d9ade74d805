package rules

import (
	_ "embed"
	"fmt"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/losses"
	"github.com/synclint/synclint/internal/cluster/requirements"
	"github.com/synclint/synclint/internal/model"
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
		reader := readerOf(loss)
		f := keyFinding(loss.Subject, loss.Key, max(impactOf(reader), model.Warning))
		f.Message = fmt.Sprintf("%s will lose the %s, %s", subjectPhrase(loss.Subject), keyAndValue(p.Cluster, loss.Key, loss.Before.Text), reader.Outcome)
		if now, present := loss.Subject.Lookup(loss.Key); present {
			f.Message += fmt.Sprintf(": the value becomes %q", shortValue(p.Cluster, now.Text))
		} else if seen, ok := requirements.Elsewhere(p.Cluster, loss.Subject, loss.Key); ok {
			f.Message += ": the key now stands " + seen.Where
		}
		if loss.Unmet != nil {
			f.Doubts = unseenWriter(loss.Unmet.Doubt)
		}
		f.Why = reader.Why
		f.Related = append(relatedAt(loss.Before.At, "it was set here"), relatedAt(reader.At, "read by "+reader.By)...)
		f.Help = "restore it or, if the loss is meant, silence this with a synclint:ignore comment"
		if loss.Before.Known() {
			f.Snippet = keySnippet(loss.Subject, loss.Key, loss.Before.Text)
		}
		p.Report(f)
	}
}

// readerOf describes what misses a lost key.
func readerOf(loss losses.Loss) cluster.Source {
	switch {
	case loss.Unmet != nil:
		return loss.Unmet.Source
	case loss.Selector != nil:
		owner := loss.Selector.Object.String()
		return cluster.Source{By: owner, At: *loss.Selector, Outcome: "so a selector of " + owner + " will no longer match"}
	}
	return cluster.Source{By: loss.Reader, Outcome: "and with it " + loss.Gave}
}

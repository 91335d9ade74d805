package analyzer_test

import (
	"context"
	"fmt"
	"log"
	"testing"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/analyzer/analyzertest"
	"github.com/synclint/synclint/analyzer/model"
	"github.com/synclint/synclint/render"
)

func TestMain(m *testing.M) { analyzertest.Main(m) }

var namespaceOwner = &analyzer.Rule{
	Name: "namespace-owner",
	Doc:  "# namespace-owner\n\nA Namespace that names no owner.\n",
	Run: func(p *analyzer.Pass) {
		for _, o := range p.Cluster.OfKind(model.GroupKind{Kind: "Namespace"}) {
			if o.Annotation("owner") == "" {
				p.Report(analyzer.Finding{
					Severity: model.Warning,
					Subject:  o.ID,
					Message:  o.String() + " names no owner",
					At:       o.At("metadata", "name"),
					Via:      o.Delivery,
				})
			}
		}
	},
}

// This example takes each step itself: it opens a directory, renders it,
// predicts the clusters and runs one rule. synclint.Lint does all that in one call.
func Example() {
	repository, err := render.Open("../examples/prune-loop")
	if err != nil {
		log.Fatal(err)
	}
	renderer := render.New(render.Options{})
	result, err := renderer.Render(context.Background(), repository)
	renderer.Close()
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range analyzer.Predict(&result.Rendering, model.Policy{}) {
		for _, f := range analyzer.Run([]*analyzer.Rule{namespaceOwner}, c, nil).Findings {
			fmt.Printf("%s: %s\n", f.At.Locate().File, f.Message)
		}
	}
	// Output:
	// charts/ledger/templates/namespace.yaml: Namespace ledger names no owner
	// reports/namespace.yaml: Namespace reports names no owner
}

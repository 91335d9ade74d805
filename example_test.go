package synclint_test

import (
	"context"
	"fmt"
	"log"
	"testing"

	"github.com/synclint/synclint"
	"github.com/synclint/synclint/analyzer/analyzertest"
)

func TestMain(m *testing.M) { analyzertest.Main(m) }

func ExampleLint() {
	report, err := synclint.Lint(context.Background(), synclint.Options{Path: "examples/prune-loop"})
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range report.Findings {
		fmt.Println(f.Severity, f.Rule, f.Object.Name)
	}
	// Output:
	// error namespace-prune-loop ledger
	// warning namespace-prune-risk reports
}

// Package analyzertest tests rules on cases: small repositories in .txtar files
// that say what must be found. docs/extending.md gives the format. It needs Git.
package analyzertest

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/casetest"
	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/testrepo"
	"github.com/synclint/synclint/rules"
)

// Main must be the TestMain of a package whose tests call Run or render in any
// other way. It lets the test binary serve as a worker, and keeps the tests out
// of the user's cache.
func Main(m *testing.M) { testrepo.Main(m, nil) }

// Run runs rules on each case in dir and its subdirectories, as a subtest. A
// case fails on any error, warning or unverified entry that it does not expect.
// render-error runs too, so that a case which does not render cannot pass.
func Run(t *testing.T, dir string, tested ...*analyzer.Rule) {
	t.Helper()
	renderError := slices.DeleteFunc(rules.All(), func(rule *analyzer.Rule) bool { return rule.Name != "render-error" })
	for _, c := range testrepo.Cases(t, dir) {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			require.Empty(t, c.Lines("args"), "these cases run without a command line")
			opts := lint.Options{Path: c.Unpack(t).Dir, Rules: slices.Concat(renderError, tested)}
			if c.Compares() {
				opts.Base = "HEAD~1"
			}
			report, err := lint.Run(t.Context(), opts)
			require.NoError(t, err)
			for _, fault := range casetest.Judge(c, report) {
				t.Error(fault)
			}
		})
	}
}

package cli

import (
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/lint"
)

// formatsWithFixes are the values of --format that show a finding's fix.
var formatsWithFixes = []string{"json", "sarif", "markdown"}

// fixFlag adds --fix. The returned function lints, after fixing if it is set.
func fixFlag(cmd *cobra.Command) func(lint.Options) (*lint.Report, error) {
	fix := cmd.Flags().Bool("fix", false, "make the edits that have one right answer, and report what is left")
	return func(opts lint.Options) (*lint.Report, error) {
		if !*fix {
			opts.SkipFixes = !slices.Contains(formatsWithFixes, cmd.Flags().Lookup("format").Value.String())
			return lint.Run(cmd.Context(), opts)
		}
		m, err := lint.Mend(cmd.Context(), opts)
		tellFixed(cmd.ErrOrStderr(), m.Fixed)
		if err == nil {
			tellLeft(cmd.ErrOrStderr(), m)
		}
		return m.Report, err
	}
}

func tellFixed(w io.Writer, fixed []lint.Finding) {
	files := map[string]bool{}
	for _, f := range fixed {
		files[f.Fix.File] = true
		say(w, fmt.Sprintf("fixed in %s: %s", f.Fix.File, f.Message))
	}
	if len(fixed) > 0 {
		say(w, fmt.Sprintf("fixed %s in %s", display.Count(len(fixed), "finding"), display.Count(len(files), "file")))
	}
}

func tellLeft(w io.Writer, m *lint.Mending) {
	if len(m.Fixed) == 0 && len(m.Report.Findings) > 0 {
		say(w, "fixed nothing: these findings have to be mended by hand")
	}
	for _, f := range m.Report.Findings {
		say(w, fmt.Sprintf("not fixed at %s:%d (%s): %s", f.File, f.Line, f.Rule, f.NotFixed))
	}
}

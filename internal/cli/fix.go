package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/lint"
)

// fixFlag adds --fix. The returned function lints, after fixing if it is set.
func fixFlag(cmd *cobra.Command) func(lint.Options) (*lint.Report, error) {
	fix := cmd.Flags().Bool("fix", false, "make the edits that have one right answer, and report what is left")
	return func(opts lint.Options) (*lint.Report, error) {
		if !*fix {
			return lint.Run(cmd.Context(), opts)
		}
		m, err := lint.Mend(cmd.Context(), opts)
		files := map[string]bool{}
		for _, f := range m.Fixed {
			files[f.Fix.File] = true
			say(cmd.ErrOrStderr(), fmt.Sprintf("fixed in %s: %s", f.Fix.File, f.Message))
		}
		for _, f := range m.Withdrawn {
			say(cmd.ErrOrStderr(), fmt.Sprintf("not fixed, as the edit of %s:%d did not help: %s", f.Fix.File, f.Fix.StartLine, f.Message))
		}
		switch {
		case len(m.Fixed) > 0:
			say(cmd.ErrOrStderr(), fmt.Sprintf("fixed %s in %s", display.Count(len(m.Fixed), "finding"), display.Count(len(files), "file")))
		case err == nil && len(m.Report.Findings) > 0:
			say(cmd.ErrOrStderr(), "fixed nothing: these findings have to be mended by hand")
		}
		return m.Report, err
	}
}

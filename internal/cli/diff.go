package cli

import (
	"github.com/spf13/cobra"

	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/report"
)

func diffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff [PATH] --base REF",
		Short: "Show what a change does to each cluster",
		Long: `Render both revisions, and show the objects that the controllers will delete,
leave behind, update and create. The values of Secrets are masked.

The exit status is 0 whatever the change does, and 2 if the diff could not be made.`,
		Example: "  synclint diff --base origin/main\n  synclint diff --fetch --base origin/main --format markdown",
		Args:    cobra.MaximumNArgs(1),
	}
	options := repositoryFlags(cmd)
	base := cmd.Flags().String("base", "", "compare with the merge base with `REF`")
	format := choose(cmd, "format", "the diff's format", report.DiffFormats...)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		opts := options(args)
		opts.Base = *base
		r, err := lint.Diff(cmd.Context(), opts)
		if err != nil {
			return err
		}
		for _, notice := range r.Notices {
			say(cmd.ErrOrStderr(), notice)
		}
		out := cmd.OutOrStdout()
		return report.WriteDiff(out, format.value, r, report.Options{Color: wantsColor(out)})
	}
	return cmd
}

package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/synclint/synclint/internal/action"
	"github.com/synclint/synclint/internal/report"
)

func actionCommand() *cobra.Command {
	opts := action.Options{Getenv: os.Getenv, Report: report.Options{Version: currentVersion()}}
	cmd := &cobra.Command{
		Use:   "action",
		Short: "Run as the GitHub Action",
		Long: `Lint the change that a GitHub Actions event describes, and review its pull request.
The inputs of action.yml are read from the environment, as INPUT_FAIL-ON or INPUT_FAIL_ON.`,
		Args: cobra.NoArgs,
	}
	cmd.Flags().StringVar(&opts.CacheDir, "cache-dir", "", "keep fetched sources and renders in `DIR`")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		opts.Report.Rules = ruleSet(cmd)
		opts.Log = cmd.OutOrStdout()
		passed, err := action.Run(cmd.Context(), opts)
		if err == nil && !passed {
			return errFindings
		}
		return err
	}
	return cmd
}

package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"
)

func fetchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fetch [PATH]",
		Short: "Fill the cache with the remote sources that the repository uses",
		Long: `Download remote charts, Git and OCI sources and Kustomize bases, and what these
use in turn, so that lint needs no network.

The exit status is 1 if a source could not be fetched. The others are kept.`,
		Args: cobra.MaximumNArgs(1),
	}
	options := repositoryFlags(cmd)
	base := cmd.Flags().String("base", "", "fetch for the merge base with `REF` too")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		opts := options(args)
		opts.Fetch = true
		opts.Base = *base
		p, err := predict(cmd, opts)
		if err != nil {
			return err
		}
		var failures []string
		for ref, err := range p.Unfetched {
			failures = append(failures, p.Show(fmt.Sprintf("fetch %s: %s", ref, err)))
		}
		slices.Sort(failures)
		for _, failure := range failures {
			say(cmd.ErrOrStderr(), failure)
		}
		fmt.Fprintf(cmd.OutOrStdout(), "remote sources: %d in use, %d could not be fetched\n", len(p.Remote), len(failures))
		if failures != nil {
			return errFindings
		}
		return nil
	}
	return cmd
}

package cli

import (
	"github.com/spf13/cobra"

	"github.com/synclint/synclint/internal/listing"
)

func rootsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "roots [PATH]",
		Short: "Show the roots and clusters that were found, and what they deliver",
		Args:  cobra.MaximumNArgs(1),
	}
	options := repositoryFlags(cmd)
	format := choose(cmd, "format", "the format", "text", "json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		p, err := predict(cmd, options(args))
		if err != nil {
			return err
		}
		roots := listing.RootsOf(p.Rendering, p.Clusters)
		if format.value == "json" {
			return writeJSON(cmd.OutOrStdout(), roots)
		}
		return roots.WriteText(cmd.OutOrStdout())
	}
	return cmd
}

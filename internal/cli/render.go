package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/synclint/synclint/internal/listing"
)

func renderCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "render [PATH]",
		Short: "Print the predicted objects as YAML",
		Long: `Print what the controllers will apply, with the Namespaces that they create on
the side, for other tools to read. The values of Secrets are masked.

What is left out is named on standard error. The exit status is 1 if a source
will fail to render.`,
		Example: "  synclint render --cluster prod | conftest test -",
		Args:    cobra.MaximumNArgs(1),
	}
	options := repositoryFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		p, err := predict(cmd, options(args))
		if err != nil {
			return err
		}
		if err := listing.Objects(cmd.OutOrStdout(), p.Clusters); err != nil {
			return err
		}
		for _, c := range p.Clusters {
			for _, d := range c.Deliveries {
				for _, gap := range d.Gaps {
					say(cmd.ErrOrStderr(), p.Show(fmt.Sprintf("%s is incomplete: %s", d, gap.Reason)))
				}
				for _, failure := range d.Failures {
					say(cmd.ErrOrStderr(), p.Show(fmt.Sprintf("%s fails at %s: %s", d, failure.At.Locate().Position, failure.Cause)))
					if len(failure.Doubts)+len(d.InheritedDoubts()) == 0 {
						err = errFindings
					}
				}
			}
		}
		return err
	}
	return cmd
}

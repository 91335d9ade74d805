package cli

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/git"
	"github.com/synclint/synclint/internal/starter"
)

func initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init [PATH]",
		Short: "Write a starter configuration and a GitHub workflow",
		Long: `Write a configuration that suggests settings from what the repository holds, and
a workflow that reviews pull requests. A file that is there already is kept.`,
		Args: cobra.MaximumNArgs(1),
	}
	options := repositoryFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		p, err := predict(cmd, options(args))
		if err != nil {
			return err
		}
		project, err := filepath.Rel(p.Top, p.Dir)
		if err != nil {
			return err
		}
		repo := starter.Repository{Clusters: p.Clusters, Project: filepath.ToSlash(project), Branch: defaultBranch(cmd.Context(), p.Top)}
		for _, file := range starter.Files(repo) {
			name, created, err := file.Create(p.Top)
			switch {
			case err != nil:
				return err
			case created:
				fmt.Fprintln(cmd.OutOrStdout(), "wrote", display.Line(name))
			default:
				fmt.Fprintln(cmd.OutOrStdout(), "kept", display.Line(name)+", which is there already")
			}
		}
		fmt.Fprintln(cmd.OutOrStdout(), "next: look the files over, then run synclint lint --fetch")
		return nil
	}
	return cmd
}

// defaultBranch returns "" if there is no telling.
func defaultBranch(ctx context.Context, dir string) string {
	repo := git.Find(dir)
	if repo == nil {
		return ""
	}
	for _, candidate := range []string{"origin/HEAD", "main", "master", "HEAD"} {
		if branch := repo.BranchOf(ctx, candidate); branch != "" {
			return branch
		}
	}
	return ""
}

package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/explain"
	"github.com/synclint/synclint/internal/report"
)

func explainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain RULE | KIND/[NAMESPACE/]NAME [PATH]",
		Short: "Show a rule's page, or who writes and who reads an object's labels and annotations",
		Example: `  synclint explain namespace-prune-loop
  synclint explain namespace/shop
  synclint explain deployment/shop/web --cluster prod`,
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: completeRules,
	}
	options := repositoryFlags(cmd)
	format := choose(cmd, "format", "the format for an object", "text", "json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !strings.Contains(args[0], "/") {
			return writePage(cmd.OutOrStdout(), ruleSet(cmd), args[0])
		}
		target, err := explain.ParseTarget(args[0])
		if err != nil {
			return err
		}
		p, err := predict(cmd, options(args[1:]))
		if err != nil {
			return err
		}
		explanations, err := explain.Object(p.Clusters, ruleSet(cmd), target)
		if err != nil {
			return err
		}
		if format.value == "json" {
			return writeJSON(cmd.OutOrStdout(), explanations)
		}
		_, err = io.WriteString(cmd.OutOrStdout(), report.Disarm(explain.Text(explanations)))
		return err
	}
	return cmd
}

func writePage(w io.Writer, rules []*analyzer.Rule, name string) error {
	var similar []string
	for _, rule := range rules {
		if rule.Name == name {
			_, err := io.WriteString(w, rule.Doc)
			return err
		}
		if strings.Contains(rule.Name, name) {
			similar = append(similar, rule.Name)
		}
	}
	if similar != nil {
		return fmt.Errorf("there is no rule %s; there is %s", name, strings.Join(similar, ", "))
	}
	return fmt.Errorf("there is no rule %s; synclint rules lists them, and an object is written KIND/[NAMESPACE/]NAME", name)
}

func completeRules(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveFilterDirs
	}
	var names []string
	for _, rule := range describeRules(ruleSet(cmd)) {
		names = append(names, cobra.CompletionWithDesc(rule.Name, rule.Summary))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

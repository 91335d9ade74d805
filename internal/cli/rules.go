package cli

import (
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/display"
)

func rulesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rules",
		Short: "List the rules",
		Args:  cobra.NoArgs,
	}
	format := choose(cmd, "format", "the format", "text", "json")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if format.value == "json" {
			return writeJSON(cmd.OutOrStdout(), describeRules(ruleSet(cmd)))
		}
		_, err := io.WriteString(cmd.OutOrStdout(), ruleTable(describeRules(ruleSet(cmd))))
		return err
	}
	return cmd
}

type ruleEntry struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
}

func describeRules(set []*analyzer.Rule) []ruleEntry {
	var list []ruleEntry
	for _, rule := range set {
		list = append(list, ruleEntry{rule.Name, rule.Summary()})
	}
	return list
}

func ruleTable(list []ruleEntry) string {
	const width = 80
	const gap = 2
	column := 0
	for _, rule := range list {
		column = max(column, len(rule.Name)+gap)
	}
	var b strings.Builder
	for _, rule := range list {
		lead := rule.Name
		for _, line := range display.Wrap(rule.Summary, width-column) {
			b.WriteString(lead + strings.Repeat(" ", column-len(lead)) + line + "\n")
			lead = ""
		}
	}
	return b.String() + "\nsynclint explain RULE prints a rule's page.\n"
}

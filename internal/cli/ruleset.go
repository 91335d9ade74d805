package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/rules"
)

type ruleSetKey struct{}

// withRuleSet returns a context under which every command uses these rules.
func withRuleSet(ctx context.Context, set []*analyzer.Rule) context.Context {
	return context.WithValue(ctx, ruleSetKey{}, set)
}

// ruleSet returns the rules of a running command: synclint's own, unless another
// program has added some.
func ruleSet(cmd *cobra.Command) []*analyzer.Rule {
	if set, ok := cmd.Context().Value(ruleSetKey{}).([]*analyzer.Rule); ok {
		return set
	}
	return rules.All()
}

package analyzer

import (
	"slices"

	"github.com/synclint/synclint/internal/cluster"
)

// Run applies the rules to a cluster. base is the same cluster before the
// change, or nil. Runs on different clusters may be concurrent.
func Run(rules []*Rule, head, base *cluster.Cluster) Result {
	var result Result
	for _, rule := range rules {
		rule.Run(&Pass{Cluster: head, Base: base, rule: rule, result: &result})
	}
	result.Findings = dropSuperseded(rules, result.Findings)
	return result
}

// dropSuperseded leaves each cause to the most specific rule that reports it.
func dropSuperseded(rules []*Rule, findings []Finding) []Finding {
	supersedes := map[string][]string{}
	for _, rule := range rules {
		supersedes[rule.Name] = rule.Supersedes
	}
	byCause := map[Cause][]*Finding{}
	for i, f := range findings {
		for _, cause := range f.Causes {
			byCause[cause] = append(byCause[cause], &findings[i])
		}
	}
	var kept []Finding
	for _, f := range findings {
		uncovered := func(cause Cause) bool {
			return !slices.ContainsFunc(byCause[cause], func(other *Finding) bool {
				return other.Severity >= f.Severity && slices.Contains(supersedes[other.Rule], f.Rule)
			})
		}
		if len(f.Causes) == 0 || slices.ContainsFunc(f.Causes, uncovered) {
			kept = append(kept, f)
		}
	}
	return kept
}

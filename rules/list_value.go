package rules

import "github.com/synclint/synclint/analyzer"

var valueRules = []*analyzer.Rule{valueUnused}

package rules

import "github.com/synclint/synclint/analyzer"

var referenceRules = []*analyzer.Rule{referenceMissing, dependencyOrder, variableUnsubstituted, fileUnlisted}

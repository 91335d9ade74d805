package rules

import "github.com/synclint/synclint/analyzer"

var objectRules = []*analyzer.Rule{invalidObject, immutableField}

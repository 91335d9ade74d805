package rules

import "github.com/synclint/synclint/analyzer"

var changeRules = []*analyzer.Rule{resourceConflict, resourceDeleted}

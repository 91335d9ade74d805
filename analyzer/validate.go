package analyzer

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

var ruleName = regexp.MustCompile(`^[a-z][a-z0-9]*(-[a-z0-9]+)*$`)

// Validate reports what keeps a set of rules from being run together: a name
// that is taken or that no comment could silence, a missing Run, or a Doc from
// which no summary can be read.
func Validate(rules []*Rule) error {
	var faults []error
	taken := map[string]bool{}
	for i, rule := range rules {
		if rule == nil {
			faults = append(faults, fmt.Errorf("rule %d is nil", i+1))
			continue
		}
		switch {
		case !ruleName.MatchString(rule.Name):
			faults = append(faults, fmt.Errorf("rule %q: a name is lower-case words joined by hyphens", rule.Name))
		case taken[rule.Name]:
			faults = append(faults, fmt.Errorf("rule %s: another rule has that name", rule.Name))
		case rule.Run == nil:
			faults = append(faults, fmt.Errorf("rule %s: Run is nil", rule.Name))
		case rule.Summary() == "":
			faults = append(faults, fmt.Errorf("rule %s: Doc needs a heading, an empty line and a summary", rule.Name))
		}
		taken[rule.Name] = true
	}
	return errors.Join(faults...)
}

// Summary returns the paragraph beneath the heading of the rule's page, on one line.
func (r *Rule) Summary() string {
	_, body, _ := strings.Cut(r.Doc, "\n\n")
	summary, _, _ := strings.Cut(body, "\n\n")
	return strings.Join(strings.Fields(summary), " ")
}

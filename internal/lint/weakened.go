package lint

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/change"
	"github.com/synclint/synclint/internal/config"
	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/partition"
)

// weakenings lists how the change makes the check ask for less.
func (s *session) weakenings(head, base judgement, before predecessors) []Weakening {
	weakened := []Weakening{}
	for _, w := range config.Weakenings(s.base.config, s.head.config) {
		weakened = append(weakened, Weakening{w.Position.File, w.Position.Line, w.Message})
	}
	for _, added := range s.addedSuppressions(head.suppressions, base.suppressions) {
		message := "a new comment silences " + added.rule
		if len(added.acknowledged) > 0 {
			message = "a new comment acknowledges the deletion of " + display.And(added.acknowledged)
		}
		weakened = append(weakened, Weakening{added.at.File, added.at.Line, message})
	}
	return append(weakened, s.endedImpersonations(s.selected(s.head.clusters), before)...)
}

// endedImpersonations lists the deliveries that stop impersonating an account.
// That ends the checks of their permissions by giving them all permissions.
func (s *session) endedImpersonations(clusters []*cluster.Cluster, before predecessors) []Weakening {
	var ended []change.Escalation
	for _, c := range clusters {
		if before[c] != nil {
			ended = append(ended, change.NewDiff(before[c], c).Escalations()...)
		}
	}
	var weakened []Weakening
	for _, group := range partition.By(ended, func(e change.Escalation) string { return e.Account }) {
		var names []string
		for _, e := range group {
			if name := e.Delivery.String(); !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		first := group[0]
		account := cmp.Or(first.Account, "the accounts that the controller's settings chose")
		message := fmt.Sprintf("%s will no longer impersonate %s, and will have all of the controller's rights", display.And(names), account)
		at := first.Delivery.Spec.At("spec", "serviceAccountName").Locate()
		weakened = append(weakened, Weakening{at.File, at.Line, s.head.rendered.Show(message)})
	}
	return weakened
}

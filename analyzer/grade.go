package analyzer

import (
	"slices"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/reach"
	"github.com/synclint/synclint/internal/model"
)

// grade sets a finding's severity, and is the only code that lowers one. The
// severity is the impact that the rule states, capped at a warning if there is
// any doubt. Under a root that is only a guess, what would be a mere warning becomes a note.
// So does an error with a likely doubt, as under a root that looks unused, unless
// a change is judged: whoever breaks such a root evidently has a use for it.
// A severity that the configuration gives the rule replaces all that.
func grade(f Finding, head, base *cluster.Cluster) Finding {
	isMild := f.Severity == model.Warning || (len(f.Doubts) > 0 && !head.Policy.JudgesChange)
	f.Doubts = slices.Concat(f.Doubts, absenceDoubts(f, head), deliveryDoubts(f), baseDoubts(f, base))
	if len(f.Doubts) > 0 && f.Severity >= model.Warning {
		isMildGuess := isMild && reliesOnGuess(f, head)
		isUnlikely := slices.ContainsFunc(f.Doubts, func(d model.Doubt) bool { return d.Likely })
		if isMildGuess || (isUnlikely && !head.Policy.JudgesChange) {
			f.Severity = model.Note
		}
		f.Severity = min(f.Severity, model.Warning)
		f.Message += "; that holds unless " + f.Doubts[0].Unless
		f.Why = joinClauses(f.Why, f.Doubts[0].Ground)
	}
	if configured, ok := head.Policy.Severities[f.Rule]; ok {
		f.Severity = configured
	}
	return f
}

func joinClauses(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + "; " + b
}

// reliesOnGuess reports whether any root that a finding relies on is a guess.
func reliesOnGuess(f Finding, c *cluster.Cluster) bool {
	return slices.ContainsFunc(append([]*model.Delivery{f.Via}, f.With...), func(d *model.Delivery) bool {
		return d != nil && c.Rendering.Standings[d.Top()].Guessed
	})
}

// absenceDoubts returns a doubt for each object that the finding calls absent
// and that an unrendered source could supply.
func absenceDoubts(f Finding, c *cluster.Cluster) []model.Doubt {
	var doubts []model.Doubt
	for _, id := range f.Absent {
		if supplier, ok := reach.Find(c, id); ok {
			doubts = append(doubts, supplier.Doubt())
		}
	}
	return doubts
}

// deliveryDoubts returns the doubts of the deliveries that the finding relies
// on. If those descend from different roots, the finding also relies on the
// roots being applied to one cluster. If one is another's namesake in a second
// cluster, it relies on both being there.
func deliveryDoubts(f Finding) []model.Doubt {
	doubts := f.Via.InheritedDoubts()
	for _, other := range f.With {
		doubts = append(doubts, other.InheritedDoubts()...)
		if f.Via == nil || other == nil {
			continue
		}
		if f.Via.ID() == other.ID() && f.Via.Home != other.Home {
			doubts = append(doubts, model.UnlessLikely("only one of the clusters %s and %s has %s", f.Via.Home.Name, other.Home.Name, other))
		}
		isGuessedJoin := f.Via.Top().JoinedByGuess || other.Top().JoinedByGuess
		if f.Via.Top() != other.Top() && isGuessedJoin {
			doubts = append(doubts, model.UnlessLikely("%s and %s are applied to different clusters", f.Via.Top(), other.Top()))
		}
	}
	return doubts
}

// baseDoubts returns a doubt if the base renders less than the head does of a
// delivery that the finding relies on. The fault may then be older than the change.
func baseDoubts(f Finding, base *cluster.Cluster) []model.Doubt {
	if base == nil {
		return nil
	}
	for _, d := range append([]*model.Delivery{f.Via}, f.With...) {
		// A delivery that the base lacks may have been hidden by its parent.
		for d != nil && base.Delivery(d.ID()) == nil {
			d = d.Parent
		}
		if d == nil {
			continue
		}
		if why, hidden := hiddenInBase(base.Delivery(d.ID()), d); hidden {
			return []model.Doubt{model.OlderThanChange(d, why)}
		}
		// Where a delivery above it failed, it may have lacked that one's patches and variables.
		for above := d.Parent; above != nil; above = above.Parent {
			if failure, failed := base.Delivery(above.ID()).FailureBeyond(above); failed {
				return []model.Doubt{model.OlderThanChange(above, failure.Cause)}
			}
		}
	}
	return nil
}

// hiddenInBase returns why a delivery's former version lacks output that the
// current one has.
func hiddenInBase(before, now *model.Delivery) (string, bool) {
	if len(now.Objects) == 0 {
		return "", false
	}
	if failure, failed := before.FailureBeyond(now); failed {
		return failure.Cause, true
	}
	if len(before.Gaps) <= len(now.Gaps) {
		return "", false
	}
	for _, gap := range before.Gaps {
		remains := slices.ContainsFunc(now.Gaps, func(other model.Gap) bool { return other.Reason == gap.Reason })
		if !remains {
			return gap.Reason, true
		}
	}
	return "", false
}

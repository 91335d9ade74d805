package lint

import (
	"slices"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/config"
	"github.com/synclint/synclint/internal/model"
)

// A comparison sorts the head's findings into those that the change brings and
// those that it keeps, and lists the base's findings that it mends.
type comparison struct {
	fresh, old, fixed []instance
}

// A clusterKey is something in one cluster, which goes by its name in the base.
// A cluster without a predecessor is called "", since it may be any cluster
// under a new name.
type clusterKey[K comparable] struct {
	what    K
	cluster string
}

// formerNames maps the name of each cluster of the head to its name in the base.
func formerNames(before predecessors) map[string]string {
	names := map[string]string{}
	for head, base := range before {
		names[head.Name] = base.Name
	}
	return names
}

// compare compares the findings of two revisions. A finding that spreads to
// another cluster, or grows graver, is new.
func (s *session) compare(head, base judgement, before predecessors) comparison {
	type key = clusterKey[string]
	had := map[key]model.Severity{}
	for _, f := range base.instances {
		for _, name := range []string{f.Cluster, ""} {
			k := key{f.fingerprint, name}
			had[k] = max(had[k], f.Severity)
		}
	}
	var result comparison
	formerName := formerNames(before)
	renamed := faultsOfRemoved(base, before)
	for _, f := range head.instances {
		where := formerName[f.Cluster]
		if f.isNewlyJoined {
			where = "" // The change only moves a guess.
		}
		if had[key{f.fingerprint, where}] >= f.Severity || renamed.carriedOverTo(f, formerName[f.Cluster]) {
			result.old = append(result.old, f)
		} else {
			result.fresh = append(result.fresh, f)
		}
	}

	// A finding that is only silenced remains.
	remains := map[key]bool{}
	for _, f := range slices.Concat(head.instances, head.unsilenced) {
		remains[key{f.fingerprint, formerName[f.Cluster]}] = true
	}
	recheck := newRecheck(s.head.config.Rules, head.unverified, before)
	loosened := config.LoosenedKeys(s.base.config, s.head.config)
	for _, f := range base.instances {
		isGone := !remains[key{f.fingerprint, f.Cluster}] && !remains[key{f.fingerprint, ""}]
		if isGone && recheck.covers(f) && !restsOn(f, loosened) {
			result.fixed = append(result.fixed, f)
		}
	}
	return result
}

// restsOn reports whether a finding is about one of some keys that the
// configuration requires.
func restsOn(f instance, keys []model.Position) bool {
	return len(keys) > 0 && slices.ContainsFunc(f.Related, func(related analyzer.Related) bool {
		return slices.Contains(keys, siteOf(related.At).Position)
	})
}

// A recheck knows which of the base's findings the head was checked for. One
// that is gone is fixed only then: not if its subject is deleted, or has become
// unverified, or its rule is turned off.
type recheck struct {
	severities map[string]model.Severity
	// successors holds the head's clusters by their names in the base.
	successors map[string]*cluster.Cluster
	before     predecessors
	undecided  map[clusterKey[ruleSubject]]bool
}

type ruleSubject struct {
	rule    string
	subject model.ID
}

func newRecheck(severities map[string]model.Severity, unverified []analyzer.Unverified, before predecessors) recheck {
	r := recheck{
		severities: severities, before: before,
		successors: map[string]*cluster.Cluster{},
		undecided:  map[clusterKey[ruleSubject]]bool{},
	}
	for head, base := range before {
		r.successors[base.Name] = head
	}
	formerName := formerNames(before)
	for _, u := range unverified {
		r.undecided[clusterKey[ruleSubject]{ruleSubject{u.Rule, u.Subject}, formerName[u.Cluster]}] = true
	}
	return r
}

func (r recheck) covers(f instance) bool {
	if f.Cluster == "" {
		return true // It is about a comment, and no cluster.
	}
	severity, configured := r.severities[f.Rule]
	head := r.successors[f.Cluster]
	switch {
	case head == nil || (configured && severity == model.Off):
		return false
	case r.undecided[clusterKey[ruleSubject]{ruleSubject{f.Rule, f.Subject}, f.Cluster}]:
		return false
	case holds(r.before[head], f.Subject) && !holds(head, f.Subject):
		return false
	case slices.ContainsFunc(append([]*model.Delivery{f.Via}, f.With...), r.isRenderedLess):
		return false
	case f.Via == nil || f.Via.Kind == model.Root:
		return true
	}
	// The subject may have moved to another delivery, or lie in another cluster.
	return head.Delivery(f.Via.ID()) != nil || holds(head, f.Subject)
}

// isRenderedLess reports whether the head renders less of a delivery of the base or,
// if it lacks that delivery, of the nearest above it.
func (r recheck) isRenderedLess(d *model.Delivery) bool {
	for ; d != nil; d = d.Parent {
		head := r.successors[d.Cluster.Name]
		if head == nil {
			continue
		}
		if now := head.Delivery(d.ID()); now != nil {
			return len(now.Gaps) > len(d.Gaps) || now.FailsBeyond(d)
		}
	}
	return false
}

// holds reports whether a cluster has, or is sent, the subject of a finding.
func holds(c *cluster.Cluster, id model.ID) bool {
	if id.GroupKind == model.NamespaceKind {
		n := c.Namespace(id.Name)
		return n.Owner() != nil || n.InUse()
	}
	return c.Object(id) != nil || c.Delivery(id) != nil
}

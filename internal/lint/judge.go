package lint

import (
	"context"
	"runtime"
	"slices"
	"sync"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/parallel"
)

// A judgement is what the rules say of one revision, located and suppressed.
type judgement struct {
	instances    []instance
	unverified   []analyzer.Unverified
	suppressions []*suppression
	// unsilenced are the instances before any was suppressed.
	unsilenced []instance
}

// judgeBoth judges some clusters of the head, and their counterparts in the base.
func (s *session) judgeBoth(ctx context.Context, clusters []*cluster.Cluster, before predecessors, untouched map[*cluster.Cluster]bool) (head, base judgement) {
	var same, changed []*cluster.Cluster
	judgedOnce := map[*cluster.Cluster]bool{}
	for _, c := range clusters {
		if untouched[c] {
			same = append(same, c)
			judgedOnce[before[c]] = true
		} else {
			changed = append(changed, c)
		}
	}
	former := slices.DeleteFunc(slices.Clone(s.counterparts(clusters, before)), func(c *cluster.Cluster) bool { return judgedOnce[c] })

	var wg sync.WaitGroup
	wg.Go(func() { base = s.check(ctx, s.base, former, nil) })
	head = s.check(ctx, s.head, changed, before)
	shared := s.check(ctx, s.head, same, nil)
	wg.Wait()

	head.add(shared)
	for i := range shared.instances {
		shared.instances[i].site.Base = true // So that the base's comments silence it.
	}
	base.add(shared)
	return s.conclude(s.head, head), s.conclude(s.base, base)
}

func (j *judgement) add(other judgement) {
	j.instances = append(j.instances, other.instances...)
	j.unverified = append(j.unverified, other.unverified...)
}

// check runs the rules on clusters of a revision, and traces the findings to
// their lines. before is nil if there is nothing to compare with. If ctx ends, the
// result is incomplete.
func (s *session) check(ctx context.Context, r *revision, clusters []*cluster.Cluster, before predecessors) judgement {
	active := slices.DeleteFunc(slices.Clone(s.opts.Rules), func(rule *analyzer.Rule) bool {
		severity, set := r.config.Rules[rule.Name]
		return set && severity == model.Off
	})
	results := make([]judgement, len(clusters))
	parallel.For(len(clusters), runtime.GOMAXPROCS(0), func(i int) {
		results[i] = r.checkCluster(ctx, active, clusters[i], before[clusters[i]])
	})

	var all judgement
	for _, result := range results {
		all.add(result)
	}
	return all
}

func (r *revision) checkCluster(ctx context.Context, rules []*analyzer.Rule, c, base *cluster.Cluster) judgement {
	result := analyzer.Run(rules, c, base)
	j := judgement{unverified: result.Unverified}
	for _, f := range result.Findings {
		if ctx.Err() != nil {
			break
		}
		in := r.place(f)
		if base != nil && f.Via != nil {
			in.formerly = base.Delivery(f.Via.ID())
			root := f.Via.Top()
			in.isNewlyJoined = root.JoinedByGuess && root.Cluster == c.Cluster && base.Delivery(root.ID()) == nil
		}
		j.instances = append(j.instances, in)
	}
	return j
}

// silenced returns the fingerprints that only suppressed findings have.
func (j judgement) silenced() []string {
	kept := map[string]bool{}
	for _, f := range j.instances {
		kept[f.fingerprint] = true
	}
	var fingerprints []string
	for _, f := range j.unsilenced {
		if !kept[f.fingerprint] {
			fingerprints = append(fingerprints, f.fingerprint)
		}
	}
	return fingerprints
}

// unexplained leaves out the unverified entries whose cause a finding gives.
func (j judgement) unexplained() []analyzer.Unverified {
	type line struct {
		cluster, file string
		number        int
	}
	explained := map[line]bool{}
	for _, f := range j.instances {
		if f.ExplainsGap {
			explained[line{f.Cluster, f.site.File, f.site.Line}] = true
		}
	}
	if len(explained) == 0 {
		return j.unverified
	}
	return slices.DeleteFunc(slices.Clone(j.unverified), func(u analyzer.Unverified) bool {
		at := siteOf(u.At)
		return explained[line{u.Cluster, at.File, at.Line}]
	})
}

// conclude applies a revision's suppression comments to what the rules found.
func (s *session) conclude(r *revision, j judgement) judgement {
	j.suppressions = r.suppressions()
	j.unsilenced = slices.Clone(j.instances)
	j.instances = r.suppress(j.instances, j.suppressions)
	if s.opts.Cluster == "" {
		j.instances = append(j.instances, r.unused(j.suppressions, j.unverified)...)
	}
	return j
}

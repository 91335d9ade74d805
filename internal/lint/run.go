package lint

import (
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/rules"
)

// Run lints a repository. An error means that it could not: a fault in the
// repository is a finding.
func Run(ctx context.Context, opts Options) (*Report, error) {
	s, err := start(ctx, opts)
	if err != nil {
		return nil, err
	}
	defer s.close()
	clusters := s.selected(s.head.clusters)
	var before map[*cluster.Cluster]*cluster.Cluster
	if s.base != nil {
		before = pair(s.head.clusters, s.base.clusters)
	}

	var head, base judgement
	_ = s.eachRevision(func(r *revision) error {
		if r == s.head {
			head = s.judge(r, clusters, before)
		} else {
			base = s.judge(r, s.counterparts(clusters, before), nil)
		}
		return nil
	})
	s.progress.step("check")

	report := &Report{Version: ReportVersion, Notices: append([]string{}, s.notices...), Weakened: []Weakening{}, Changes: []Change{}, Compared: s.base != nil}
	fresh := head.instances
	if s.base != nil {
		var old, fixed []instance
		fresh, old, fixed = compare(head.instances, base.instances, before)
		report.Old, report.Fixed = s.merge(old, false), s.merge(fixed, false)
		report.Weakened = s.weakenings(head, base, before)
		s.describeChange(report, clusters, before)
	}
	report.Findings, report.Unverified = s.merge(fresh, true), s.mergeUnverified(head.unverified)
	report.Unreached = s.unreached()
	report.Summary = summarize(report, clusters)
	s.progress.step("report")
	return report, ctx.Err()
}

// A judgement is what the rules say of one revision, located and suppressed.
type judgement struct {
	instances    []instance
	unverified   []analyzer.Unverified
	suppressions []*suppression
}

func (s *session) judge(r *revision, clusters []*cluster.Cluster, before map[*cluster.Cluster]*cluster.Cluster) judgement {
	active := slices.DeleteFunc(rules.All(), func(rule *analyzer.Rule) bool {
		severity, set := r.config.Rules[rule.Name]
		return set && severity == model.Off
	})
	results := make([]judgement, len(clusters))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, c := range clusters {
		group.Go(func() error {
			result := analyzer.Run(active, c, before[c])
			for _, f := range result.Findings {
				in := r.place(f)
				if base := before[c]; base != nil && f.Via != nil {
					in.formerly = base.Delivery(f.Via.ID())
				}
				results[i].instances = append(results[i].instances, in)
			}
			results[i].unverified = result.Unverified
			return nil
		})
	}
	_ = group.Wait() // None fails.

	j := judgement{suppressions: r.suppressions()}
	for _, result := range results {
		j.instances, j.unverified = append(j.instances, result.instances...), append(j.unverified, result.unverified...)
	}
	j.instances = r.suppress(j.instances, j.suppressions)
	if s.opts.Cluster == "" {
		j.instances = append(j.instances, r.unused(j.suppressions, j.unverified)...)
	}
	return j
}

func summarize(r *Report, clusters []*cluster.Cluster) Summary {
	sum := Summary{Unverified: len(r.Unverified), Unreached: len(r.Unreached), Old: len(r.Old), Fixed: len(r.Fixed), Clusters: len(clusters)}
	bySeverity := map[model.Severity]*int{model.Error: &sum.Errors, model.Warning: &sum.Warnings, model.Note: &sum.Notes}
	for _, f := range r.Findings {
		*bySeverity[f.Severity]++
	}
	byKind := map[model.DeliveryKind]*int{
		model.Application: &sum.Deliveries.Application, model.ApplicationSet: &sum.Deliveries.ApplicationSet,
		model.Kustomization: &sum.Deliveries.Kustomization, model.HelmRelease: &sum.Deliveries.HelmRelease, model.Bundle: &sum.Deliveries.Bundle,
	}
	for _, c := range clusters {
		for _, o := range c.Objects {
			if !o.Implied {
				sum.Objects++
			}
		}
		for _, d := range c.Deliveries {
			// The Kustomization that bootstrapping is presumed to make is not the repository's.
			if count := byKind[d.Kind]; count != nil && (d.Kind != model.Kustomization || !d.Spec.Implied) {
				*count++
			}
		}
	}
	return sum
}

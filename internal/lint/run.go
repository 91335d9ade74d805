package lint

import (
	"context"
	"path"
	"slices"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster"
)

// Run lints a repository. An error means that it could not: a fault in the
// repository is a finding.
func Run(ctx context.Context, opts Options) (*Report, error) {
	s, err := start(ctx, opts)
	if err != nil {
		return nil, err
	}
	defer s.close()

	report := &Report{
		Version: ReportVersion, Notices: append([]string{}, s.notices...), Compared: s.base != nil,
		Weakened: []Weakening{}, Changes: []Change{}, Unreached: s.unreached(),
	}
	clusters := s.selected(s.head.clusters)
	if s.base == nil {
		s.reportAll(ctx, report, clusters)
	} else {
		s.reportNew(ctx, report, clusters)
	}
	report.Summary = summarize(report, clusters)
	s.progress.step("report")
	return report, ctx.Err()
}

// reportAll reports all that the rules find in the head.
func (s *session) reportAll(ctx context.Context, report *Report, clusters []*cluster.Cluster) {
	head := s.conclude(s.head, s.check(ctx, s.head, clusters, nil))
	s.progress.step("check")
	report.Findings = s.withFixes(ctx, s.inScope(head.instances))
	report.Unverified = s.mergeUnverified(head.unexplained(), nil)
}

// reportNew reports what the change brings, and counts the rest.
func (s *session) reportNew(ctx context.Context, report *Report, clusters []*cluster.Cluster) {
	before := pair(s.head.clusters, s.base.clusters)
	untouched := s.untouched(before)
	clusters = s.withVanished(clusters, before)
	head, base := s.judgeBoth(ctx, clusters, before, untouched)
	s.acknowledge(&head, base)
	s.progress.step("check")

	compared := s.compare(head, base, before)
	report.Findings = s.withFixes(ctx, s.inScope(compared.fresh))
	report.Old = s.merge(s.inScope(compared.old))
	report.Fixed = s.merge(s.inScope(compared.fixed))
	report.Unverified = s.mergeUnverified(head.unexplained(), isNewUnverified(base.unverified, before))
	report.Silenced = head.silenced()
	report.Weakened = s.weakenings(head, base, before)
	s.describeChange(report, clusters, before)
}

// inScope narrows findings to the file that the run is about, if it is about
// one. It keeps those that point at the file, and those that arrive through a
// delivery which the file declares.
func (s *session) inScope(instances []instance) []instance {
	file, ok := s.scopeFile()
	if !ok {
		return instances
	}
	return slices.DeleteFunc(instances, func(f instance) bool {
		pointsAtIt := func(related analyzer.Related) bool { return siteOf(related.At).File == file }
		return f.site.File != file && !slices.ContainsFunc(f.Related, pointsAtIt) && !slices.Contains(declaringFiles(f.Via), file)
	})
}

// scopeFile returns the name in reports of the file that the run is about, if
// it is about a file and not a directory.
func (s *session) scopeFile() (string, bool) {
	file := path.Join(s.head.project, s.head.scope)
	return file, s.head.files.IsFile(file)
}

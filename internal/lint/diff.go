package lint

import (
	"context"
	"errors"
)

// Diff works out what the change does to the clusters, and runs no rule. The
// report has the changes, the notices, and the counts of clusters and objects.
func Diff(ctx context.Context, opts Options) (*Report, error) {
	if opts.Base == "" {
		return nil, errors.New("a diff compares two revisions; name the other with --base")
	}
	s, err := start(ctx, opts)
	if err != nil {
		return nil, err
	}
	defer s.close()

	report := &Report{Version: ReportVersion, Notices: s.notices, Compared: true}
	clusters := s.selected(s.head.clusters)
	before := pair(s.head.clusters, s.base.clusters)
	s.describeChange(report, s.withVanished(clusters, before), before)
	report.Summary = summarize(report, clusters)
	s.progress.step("compare")
	return report, ctx.Err()
}

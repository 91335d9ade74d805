package lint

import (
	"context"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/fix"
	"github.com/synclint/synclint/internal/model"
)

// A fixPlan is what a Finding carries so that it can be fixed.
type fixPlan struct {
	// instances are those that were merged into the finding.
	instances []instance
}

// withFixes merges instances into findings, and gives each its fix if it has one.
func (s *session) withFixes(ctx context.Context, instances []instance) []Finding {
	if ctx.Err() != nil {
		return nil
	}
	findings := s.merge(instances)
	for i, f := range findings {
		findings[i].Fix = s.commonFix(f.plan.instances)
	}
	return findings
}

// fixOf turns a finding's edits into a replacement of lines, if all can be made
// in one file of the working tree.
func (s *session) fixOf(f instance) *Fix {
	var edits []fix.Edit
	for _, e := range f.Fix {
		site := siteOf(e.At)
		if site.Field == nil || site.Base || model.IsUnknown(e.Value.Text) || len(edits) > 0 && site.File != edits[0].Site.File {
			return nil
		}
		edits = append(edits, fix.Edit{Op: e.Op, Site: site, Value: e.Value})
	}
	if edits == nil {
		return nil
	}
	at := edits[0].Site.Position
	r, ok := fix.Compute(s.text(at), edits)
	for at.Line = r.StartLine; ok && at.Line <= r.EndLine; at.Line++ {
		// The replacement repeats these lines.
		ok = s.location(at).Excerpt != "" || strings.TrimSpace(s.lines[model.Position{File: at.File}][at.Line-1]) == ""
	}
	if !ok || s.head.rendered.Secrets.In([]byte(r.Text)) {
		return nil
	}
	return &Fix{File: at.File, StartLine: r.StartLine, EndLine: r.EndLine, Text: r.Text, Old: r.Old}
}

// commonFix returns the fix that suits every instance, if there is one.
func (s *session) commonFix(group []instance) *Fix {
	sameEdit := func(a, b model.Edit) bool {
		x, y := siteOf(a.At), siteOf(b.At)
		return a.Op == b.Op && a.Value == b.Value && x.Position == y.Position && slices.Equal(x.Field, y.Field)
	}
	for _, other := range group[1:] {
		if !slices.EqualFunc(group[0].Fix, other.Fix, sameEdit) {
			return nil
		}
	}
	return s.fixOf(group[0])
}

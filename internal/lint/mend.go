package lint

import (
	"context"
	"errors"
	"slices"

	"github.com/synclint/synclint/internal/fix"
	"github.com/synclint/synclint/internal/model"
)

// A Mending is the outcome of applying the findings' fixes.
type Mending struct {
	// Report is that of the repository as it now is.
	Report *Report
	// Fixed are the findings that are gone, as they were last seen.
	Fixed []Finding
	// Withdrawn are those whose fix was tried and taken back, because it did not
	// remove the finding or kept something from rendering.
	Withdrawn []Finding
}

// Mend applies the fixes of the findings to the working tree. It keeps only
// those that a further run confirms, and goes on until none is left, since
// fixes of the same lines have to take turns. Beside an error, it returns what
// was fixed before.
func Mend(ctx context.Context, opts Options) (*Mending, error) {
	top, err := Top(opts)
	if err != nil {
		return &Mending{}, err
	}
	return mend(top, func() (*Report, error) { return Run(ctx, opts) })
}

func mend(top string, run func() (*Report, error)) (*Mending, error) {
	// Two fixes can undo each other, as when requirements contradict. So a
	// finding that comes back is left alone, and even new ones not for ever.
	const maxRounds = 100
	settled := map[symptom]bool{}
	m := &Mending{}
	var err error
	m.Report, err = run()
	for i := 0; err == nil && i < maxRounds; i++ {
		pending := slices.DeleteFunc(slices.Clone(m.Report.Findings), func(f Finding) bool { return f.Fix == nil || settled[symptomOf(f)] })
		if len(pending) == 0 {
			break
		}
		var done []Finding
		done, err = m.round(top, pending, run)
		for _, f := range done {
			settled[symptomOf(f)] = true
		}
	}
	return m, err
}

// round applies what it can of the pending fixes, and keeps all or none of
// them. It returns the findings that need no further try.
func (m *Mending) round(top string, pending []Finding, run func() (*Report, error)) ([]Finding, error) {
	tried, revisions, err := applyFixes(top, pending)
	var after *Report
	if err == nil {
		after, err = run()
	}
	var failed []Finding
	if err == nil {
		if failed = unconfirmed(tried, m.Report, after); len(failed) == 0 {
			m.Report, m.Fixed = after, append(m.Fixed, tried...)
			return tried, nil
		}
	}
	for _, revision := range slices.Backward(revisions) {
		err = errors.Join(err, revision.Undo())
	}
	m.Withdrawn = append(m.Withdrawn, failed...)
	return failed, err
}

// applyFixes returns the findings whose fixes it made.
func applyFixes(top string, findings []Finding) ([]Finding, []*fix.Revision, error) {
	var tried []Finding
	var revisions []*fix.Revision
	for _, group := range groupBy(findings, func(f Finding) string { return f.Fix.File }) {
		replacements := make([]fix.Replacement, len(group))
		for i, f := range group {
			replacements[i] = fix.Replacement{StartLine: f.Fix.StartLine, EndLine: f.Fix.EndLine, Text: f.Fix.Text, Old: f.Fix.Old}
		}
		revision, err := fix.Apply(top, group[0].Fix.File, replacements)
		if err != nil {
			return nil, revisions, err
		}
		revisions = append(revisions, revision)
		for i, f := range group {
			if slices.Contains(revision.Made, replacements[i]) {
				tried = append(tried, f)
			}
		}
	}
	return tried, revisions, nil
}

// A symptom identifies a finding while lines move. A fingerprint would not do:
// when one of two like findings goes, the other inherits its fingerprint.
type symptom struct{ rule, file, message string }

func symptomOf(f Finding) symptom { return symptom{f.Rule, f.File, f.Message} }

// unconfirmed returns the tried findings that are still there, or else those
// whose fix may be why something no longer renders. Any other new finding was
// hidden by the old one, and is for the report.
func unconfirmed(tried []Finding, before, after *Report) []Finding {
	growth := map[symptom]int{}
	for _, f := range after.Findings {
		growth[symptomOf(f)]++
	}
	for _, f := range before.Findings {
		growth[symptomOf(f)]--
	}
	if remain := slices.DeleteFunc(slices.Clone(tried), func(f Finding) bool { return growth[symptomOf(f)] < 0 }); len(remain) > 0 {
		return remain
	}
	for _, broken := range after.Findings {
		if broken.Rule != "render-error" || broken.Severity != model.Error || growth[symptomOf(broken)] <= 0 {
			continue
		}
		suspects := slices.DeleteFunc(slices.Clone(tried), func(f Finding) bool {
			return f.Fix.File != broken.File && !slices.Contains(broken.Inputs, f.Fix.File)
		})
		if len(suspects) == 0 {
			return tried
		}
		return suspects
	}
	// A source whose failure is not proven is only listed as unverified.
	if after.Summary.Objects < before.Summary.Objects && len(after.Unverified) > len(before.Unverified) {
		return tried
	}
	return nil
}

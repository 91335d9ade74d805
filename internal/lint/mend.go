package lint

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/synclint/synclint/internal/fix"
	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/partition"
)

// A Mending is the outcome of applying the findings' fixes.
type Mending struct {
	// Report is that of the repository as it now is. Each of its findings says,
	// in NotFixed, why it is left.
	Report *Report
	// Fixed are the findings that are gone, as they were last seen, each with
	// the Fix that removed it.
	Fixed []Finding
}

// Mend applies the fixes of the findings to the working tree. It keeps only
// those that a further run confirms, and goes on until none is left, since one
// finding can hide another. Beside an error, it returns what was fixed before.
func Mend(ctx context.Context, opts Options) (*Mending, error) {
	top, err := Top(opts)
	if err != nil {
		return &Mending{}, err
	}
	opts.SkipFixes = false
	return mend(top, func() (*Report, error) { return Run(ctx, opts) })
}

// A mender is the state of Mend between its rounds.
type mender struct {
	Mending
	top string
	run func() (*Report, error)
	// history holds what was tried for each finding.
	history map[symptom]history
}

type history struct {
	// tries counts the remedies that were taken back, and why says what became
	// of the last that was tried.
	tries int
	why   string
	// fixed is true once a remedy has worked. Two fixes can undo each other, as
	// when requirements contradict, so a finding that comes back is left alone.
	fixed bool
}

// An attempt is a remedy that is tried for a finding.
type attempt struct {
	finding Finding
	remedy
}

func mend(top string, run func() (*Report, error)) (*Mending, error) {
	const maxRounds = 100 // Fixes could bring new findings for ever.
	m := &mender{top: top, run: run, history: map[symptom]history{}}
	var err error
	m.Report, err = run()
	for i := 0; err == nil && i < maxRounds; i++ {
		attempts := m.pending()
		if len(attempts) == 0 {
			break
		}
		err = m.round(attempts)
	}
	if m.Report != nil {
		m.explainWhatIsLeft()
	}
	return &m.Mending, err
}

// pending returns the next remedy of each finding that has one left.
func (m *mender) pending() []attempt {
	var attempts []attempt
	for _, f := range m.Report.Findings {
		if h := m.history[symptomOf(f)]; !h.fixed && h.tries < len(f.plan.remedies) {
			attempts = append(attempts, attempt{f, f.plan.remedies[h.tries]})
		}
	}
	return attempts
}

func (m *mender) explainWhatIsLeft() {
	for i, f := range m.Report.Findings {
		switch h := m.history[symptomOf(f)]; {
		case h.fixed:
			m.Report.Findings[i].NotFixed = "its fix and another finding's undo each other"
		case h.why != "":
			m.Report.Findings[i].NotFixed = h.why
		case f.NotFixed == "":
			m.Report.Findings[i].NotFixed = "its fix was not reached; run again"
		}
	}
}

// round makes what it can of the attempts, lints, and keeps all or none of them.
func (m *mender) round(attempts []attempt) error {
	tried, revisions, err := m.apply(attempts)
	if len(tried) == 0 && err == nil {
		return nil
	}
	var after *Report
	if err == nil {
		after, err = m.run()
	}
	if err == nil && m.confirm(tried, after) {
		m.Report = after
		for _, a := range tried {
			m.history[symptomOf(a.finding)] = history{fixed: true}
			a.finding.Fix = a.shown()
			m.Fixed = append(m.Fixed, a.finding)
		}
		return nil
	}
	for _, revision := range slices.Backward(revisions) {
		err = errors.Join(err, revision.Undo())
	}
	return err
}

// apply edits the files, and returns the attempts that it made. One whose lines
// another has changed waits for the next round.
func (m *mender) apply(attempts []attempt) ([]attempt, []*fix.Revision, error) {
	var tried []attempt
	var revisions []*fix.Revision
	for _, inFile := range partition.By(attempts, func(a attempt) string { return a.file }) {
		fixes := make([]fix.Fix, len(inFile))
		for i, a := range inFile {
			fixes[i] = a.Fix
		}
		replacements := inFile[0].source.Combine(fixes)
		revision, err := fix.Apply(m.top, inFile[0].file, replacements)
		if errors.Is(err, fs.ErrNotExist) {
			// A sparse checkout leaves files to be read from Git.
			for _, a := range inFile {
				m.history[symptomOf(a.finding)] = history{tries: len(a.finding.plan.remedies), why: a.file + " is not checked out"}
			}
			continue
		}
		if err != nil {
			return nil, revisions, err
		}
		revisions = append(revisions, revision)
		for i, a := range inFile {
			if revision.Made(replacements[i]) {
				tried = append(tried, a)
			}
		}
	}
	return tried, revisions, nil
}

// A symptom identifies a finding while lines move. A fingerprint would not do:
// when one of two like findings goes, the other inherits its fingerprint.
type symptom struct{ rule, file, message string }

func symptomOf(f Finding) symptom { return symptom{f.Rule, f.File, f.Message} }

// confirm reports whether every attempt removed its finding and broke nothing,
// and records the failure of each that did not. A new finding other than a
// render-error was hidden by an old one, and is for the report.
func (m *mender) confirm(tried []attempt, after *Report) bool {
	growth := map[symptom]int{}
	for _, f := range after.Findings {
		growth[symptomOf(f)]++
	}
	for _, f := range m.Report.Findings {
		growth[symptomOf(f)]--
	}
	outcomes := map[int]string{} // of the attempts that failed
	for i, a := range tried {
		if growth[symptomOf(a.finding)] >= 0 {
			outcomes[i] = "the finding stayed"
		}
	}
	for _, f := range after.Findings {
		if f.Rule == "render-error" && f.Severity == model.Error && growth[symptomOf(f)] > 0 {
			for _, i := range suspects(tried, append([]string{f.File}, f.Inputs...)) {
				outcomes[i] = "it broke the render: " + f.Message
			}
		}
	}
	// A source whose failure is not proven only loses its objects.
	if len(outcomes) == 0 && after.Summary.Objects < m.Report.Summary.Objects {
		if files := newlyUndecided(m.Report, after, growth); len(files) > 0 {
			for _, i := range suspects(tried, files) {
				outcomes[i] = "it kept a source from rendering"
			}
		}
	}

	failed := map[symptom]history{}
	for i, a := range tried {
		if outcome, ok := outcomes[i]; ok {
			why := fmt.Sprintf("an edit of %s:%d was tried and taken back, as %s", a.file, a.StartLine, outcome)
			failed[symptomOf(a.finding)] = history{tries: m.history[symptomOf(a.finding)].tries + 1, why: why}
		}
	}
	for s, h := range failed {
		m.history[s] = h
	}
	return len(failed) == 0
}

// suspects returns the indices of the attempts that edit one of some files or,
// if none does, of all.
func suspects(tried []attempt, files []string) []int {
	var all, inFiles []int
	for i, a := range tried {
		all = append(all, i)
		if slices.Contains(files, a.file) {
			inFiles = append(inFiles, i)
		}
	}
	if inFiles == nil {
		return all
	}
	return inFiles
}

// newlyUndecided lists the files that have gained an unverified entry, or a
// render-error that is not proven.
func newlyUndecided(before, after *Report, growth map[symptom]int) []string {
	entries := map[string]int{}
	for _, u := range before.Unverified {
		entries[u.File]--
	}
	var files []string
	for _, u := range after.Unverified {
		entries[u.File]++
		if entries[u.File] > 0 {
			files = append(files, u.File)
		}
	}
	for _, f := range after.Findings {
		if f.Rule == "render-error" && growth[symptomOf(f)] > 0 {
			files = append(files, f.File)
		}
	}
	return files
}

package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/partition"
)

// A series identifies the findings that may be shown as one. Errors are of one
// series only if they are at one line, so that each line to edit has its own.
type series struct {
	rule, name, clusters string
	severity             model.Severity
	file                 string
	line                 int
}

func seriesOf(f *Finding) series {
	s := series{rule: f.Rule, name: f.plan.instances[0].Series, clusters: strings.Join(f.Clusters, "\n"), severity: f.Severity}
	if f.Severity == model.Error {
		s.file = f.File
		s.line = f.Line
	}
	return s
}

// foldSeries lets the first finding of a series stand for its repeats, with their
// fingerprints. It comes after revisions are compared, so that one more such
// warning is still new. One that has a fix keeps its own place, and so its fix.
func foldSeries(findings []Finding) []Finding {
	var members []*Finding
	for i, f := range findings {
		first := f.plan.instances[0]
		if first.Series != "" && len(first.Fix) == 0 {
			members = append(members, &findings[i])
		}
	}
	folded := map[*Finding]bool{}
	for _, group := range partition.By(members, seriesOf) {
		if !areRepeats(group) {
			continue
		}
		group[0].standFor(group[1:])
		for _, other := range group[1:] {
			folded[other] = true
		}
	}
	kept := make([]Finding, 0, len(findings))
	for i := range findings {
		if !folded[&findings[i]] {
			kept = append(kept, findings[i])
		}
	}
	return kept
}

// areRepeats reports whether the findings of a series are many, or are warnings
// in one file that ask for the same edit.
func areRepeats(group []*Finding) bool {
	const many = 4
	first := group[0]
	if len(group) >= many {
		return true
	}
	differs := func(f *Finding) bool { return f.File != first.File || f.Help != first.Help }
	return len(group) > 1 && first.Severity != model.Error && !slices.ContainsFunc(group, differs)
}

// standFor makes a finding tell of others, which are sorted by their places.
func (f *Finding) standFor(others []*Finding) {
	isElsewhere := func(other *Finding) bool { return other.File != f.File || other.Line != f.Line }
	if isElsewhere(others[len(others)-1]) {
		f.Message += "; likewise on " + display.Count(len(others), "more line")
	} else {
		f.Message += fmt.Sprintf("; likewise %d more", len(others))
	}
	for _, other := range others {
		f.Fingerprints = append(f.Fingerprints, other.Fingerprints...)
		if isElsewhere(other) {
			f.Related = append(f.Related, Related{other.Location, "likewise"})
		}
	}
}

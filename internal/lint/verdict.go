package lint

import (
	"errors"
	"slices"
	"strconv"

	"github.com/synclint/synclint/internal/model"
)

// Strictness says which unverified entries fail a run. Those that are marked
// Outside never do.
type Strictness string

// The degrees of strictness, spelt as the flag and the Action's input are.
const (
	NotStrict Strictness = "false"
	Strict    Strictness = "true" // every entry fails
	StrictNew Strictness = "new"  // those that the change brings fail
)

// ParseStrictness reads "new", or a boolean in any spelling of strconv.ParseBool.
func ParseStrictness(text string) (Strictness, error) {
	if text == string(StrictNew) {
		return StrictNew, nil
	}
	strict, err := strconv.ParseBool(text)
	if err != nil {
		return NotStrict, errors.New("it must be true, false or new")
	}
	return Strictness(strconv.FormatBool(strict)), nil
}

// Fails reports whether the run should fail: on a finding at or above
// threshold, unless that is model.Off, or on an entry that strictness forbids.
func (r *Report) Fails(threshold model.Severity, strictness Strictness) bool {
	for _, f := range r.Findings {
		if threshold != model.Off && f.Severity >= threshold {
			return true
		}
	}
	return slices.ContainsFunc(r.Unverified, strictness.Forbids)
}

// Forbids reports whether an unverified entry fails a run.
func (s Strictness) Forbids(u Unverified) bool {
	if u.Outside {
		return false
	}
	return s == Strict || (s == StrictNew && u.New)
}

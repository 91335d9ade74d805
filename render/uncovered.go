package render

import (
	"strings"

	"github.com/synclint/synclint/internal/model"
)

// doubtUncovered doubts that a failure is new if the change mends another of the same
// delivery, and leaves this one's file alone. A build stops at its first fault, so
// the base may have hidden it. A missing file is never hidden: all of those are listed.
func (result *Result) doubtUncovered(base *Result) {
	changed := result.search.repo.Changed
	if changed == nil {
		return
	}
	mayBeOld := func(failure model.Failure) bool {
		if failure.Kind != model.OtherFailure || failure.At == nil {
			return false
		}
		file := failure.At.Locate().File
		return file != "" && !changed(strings.TrimPrefix(file, result.search.prefix))
	}
	for before, d := range result.counterparts(base) {
		if mended, found := before.FailureBeyond(d); found && len(before.Objects) == 0 {
			doubtFailuresIf(d, model.OlderThanChange(d, mended.Cause), mayBeOld)
		}
	}
}

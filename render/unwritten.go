package render

import (
	"slices"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/discover"
)

// doubtUnwritten doubts the failures for want of a file that flux bootstrap writes, if
// the base lacks it too. People commit a new cluster's kustomization before they run that.
func (result *Result) doubtUnwritten(base *Result) {
	isUnwritten := func(failure model.Failure) bool {
		return failure.Kind == model.NoFile && discover.IsWrittenByBootstrap(failure.File) && !base.search.has(failure.File)
	}
	for _, c := range result.Clusters {
		for _, d := range c.Deliveries {
			if slices.ContainsFunc(d.Failures, isUnwritten) {
				doubtFailuresIf(d, model.Unless("flux bootstrap has yet to write it"), isUnwritten)
			}
		}
	}
}

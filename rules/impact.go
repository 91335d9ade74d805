package rules

import (
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// impactOf returns the harm of leaving a demand unmet.
func impactOf(source cluster.Source) model.Severity {
	switch {
	case source.Severity != model.Off:
		return source.Severity
	case source.Breaks:
		return model.Error
	}
	return model.Warning
}

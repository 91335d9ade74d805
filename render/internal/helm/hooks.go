package helm

import (
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/model"
)

// HookAnnotation lists the events on which Helm applies an object.
const HookAnnotation = "helm.sh/hook"

// HookEvents returns the comma-separated events in an object's annotation.
func HookEvents(o *model.Object, annotation string) []string {
	return strings.FieldsFunc(o.Annotation(annotation), func(r rune) bool { return r == ',' || r == ' ' })
}

// Stage says when Helm itself applies an object. The result is false for a test.
func Stage(o *model.Object) (model.Stage, bool) {
	events := HookEvents(o, HookAnnotation)
	switch {
	case len(events) == 0 || o.Stage == model.ChartCRD:
		return o.Stage, true
	case slices.Contains(events, "pre-install"):
		return model.PreHook, true
	case slices.Contains(events, "post-install"):
		return model.PostHook, true
	}
	return model.LateHook, slices.ContainsFunc(events, func(e string) bool {
		return strings.HasPrefix(e, "pre-") || strings.HasPrefix(e, "post-")
	})
}

package helm

import (
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/origin"
	"github.com/synclint/synclint/render/internal/worker"
)

// blame returns the line at which to mend a problem, and how.
func (t *tracer) blame(p *worker.Problem) (at model.Place, help string) {
	switch {
	case p.PostRenderer > 0:
		return failedOperation(t.release.PostRenderersAt.At(model.Index(p.PostRenderer-1)), p.Message), "correct the post-renderer"
	case len(p.Value) > 0:
		value := origin.Lazy(func() model.Site {
			all := t.valuesAlong(p.Value)
			if all.Has(p.Value...) {
				return all.Locate(p.Value)
			}
			return t.addValue(p.Value)
		})
		return origin.First(value, t.valuesBlock()), "make " + model.Path(p.Value).String() + " fit the chart's values.schema.json"
	}
	f, subchart := t.template(p.Source)
	given := origin.Lazy(func() model.Site {
		if all := t.release.withDefaults(t.env); len(subchart) > 0 && all.Has(subchart[0]) {
			return all.Locate(subchart[:1])
		}
		return model.Site{}
	})
	return origin.First(t.env.Files.Line(f, p.Line), given, t.valuesBlock()), "correct the template or the values that it is given"
}

// failedOperation returns the step of a post-renderer's JSON patches whose path
// an error names, or else the post-renderer.
func failedOperation(renderer origin.Doc, message string) origin.Doc {
	words := strings.FieldsFunc(message, func(r rune) bool { return strings.ContainsRune(` :'"`, r) })
	for _, patch := range renderer.At("kustomize", "patches").Items() {
		for _, operation := range patch.At("patch").Items() {
			if slices.Contains(words, operation.Text("path")) {
				return operation.At("path")
			}
		}
	}
	return renderer
}

package helm

import (
	"encoding/json"
	"reflect"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/worker"
)

// VersionDoubts implements model.ChartKeys.
func (rn *rendering) VersionDoubts(o *model.Object, field model.Path) []model.Doubt {
	if rn.result == nil || rn.given.Helm.Stated {
		return nil
	}
	ours, isOurs := fieldIn(rn.result, o, field)
	if !isOurs {
		return nil
	}
	other := helm3
	if rn.release.isHelm3() {
		other = helm4
	}
	r := rn.given.under(other)
	r.Kubernetes = rn.release.Kubernetes
	result := rn.try(r)
	if result.Problem != nil {
		return nil
	}
	theirs, _ := fieldIn(result, o, field)
	if reflect.DeepEqual(ours, theirs) {
		return nil
	}
	return []model.Doubt{{Unless: runs(other)}}
}

// A printedField is what a release holds at a path of one of its objects.
type printedField struct {
	// depth is how much of the path exists, and value is nil unless all of it does.
	depth int
	value any
}

// fieldIn reports false if the release has no object of o's kind and name.
func fieldIn(result *worker.Result, o *model.Object, field model.Path) (printedField, bool) {
	for i := range result.Docs {
		printed, err := result.Object(i)
		if err != nil || printed.GroupKind != o.GroupKind || printed.Name != o.Name {
			continue
		}
		var content map[string]any
		if json.Unmarshal(printed.JSON, &content) != nil {
			continue
		}
		value, depth := descend(content, field)
		if depth < len(field) {
			value = nil
		}
		return printedField{depth: depth, value: value}, true
	}
	return printedField{}, false
}

package helm

import (
	"reflect"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/worker"
)

// FieldDoubts implements model.ChartKeys.
func (rn *rendering) FieldDoubts(o *model.Object, field model.Path) []model.Doubt {
	if rn.result == nil {
		return nil
	}
	i := indexOf(rn.result, o)
	if i < 0 {
		return nil
	}
	if rn.release.mayLookUp() && rn.printsLookup(o.ID, rn.result.Docs[i].Source, field) {
		return []model.Doubt{{Unless: "the chart finds the value by looking it up in the cluster"}}
	}
	return rn.versionDoubts(o, field)
}

// printsLookup reports whether the template called source prints what lookup finds at a field.
func (rn *rendering) printsLookup(id model.ID, source string, field model.Path) bool {
	t := &tracer{env: rn.job.Env, root: rn.root, release: rn.release}
	return t.searchFor(id, source, field).prints().lookedUp
}

// versionDoubts renders the release with the other major version of Helm, if the
// controller's is only assumed. It returns a doubt if that changes the field.
func (rn *rendering) versionDoubts(o *model.Object, field model.Path) []model.Doubt {
	if rn.given.Helm.Stated {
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
	if reflect.DeepEqual(fieldIn(rn.result, o, field), fieldIn(result, o, field)) {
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

// indexOf returns the index of the document with o's kind and name, or -1.
func indexOf(result *worker.Result, o *model.Object) int {
	for i := range result.Docs {
		printed, err := result.Object(i)
		if err == nil && printed.GroupKind == o.GroupKind && printed.Name == o.Name {
			return i
		}
	}
	return -1
}

// fieldIn returns the zero value if the release has no object of o's kind and name.
func fieldIn(result *worker.Result, o *model.Object, field model.Path) printedField {
	i := indexOf(result, o)
	var content map[string]any
	if i < 0 || model.DecodeUntypedJSON(result.Docs[i].Data, &content) != nil {
		return printedField{}
	}
	value, depth := descend(content, field)
	if depth < len(field) {
		value = nil
	}
	return printedField{depth: depth, value: value}
}

package references

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/synclint/synclint/internal/kinds"
	"github.com/synclint/synclint/internal/model"
)

// addRows records the references that the table finds in an object.
func (x *index) addRows(doc *document) {
	for _, row := range rows[doc.GroupKind] {
		object := doc.top()
		suspended := object.get("spec.suspend").mayBeTrue()
		for _, block := range object.each(row.block) {
			if row.unless != nil && row.unless(object, block) {
				continue
			}
			if r, ok := row.read(block); ok {
				r.Blocks = row.role.Blocks() && !suspended
				x.add(r)
			}
		}
	}
}

// read returns the reference in one block, unless it is to a kind that the row
// does not cover.
func (row row) read(block field) (*Reference, bool) {
	targetKind, ok := row.kindIn(block)
	if !ok {
		return nil, false
	}
	from := block.at.Object
	name := block.get(cmp.Or(row.name, "name"))
	r := &Reference{
		Role:     row.role,
		From:     from,
		Target:   targetKind.ID(from.Namespace, name.text()),
		Parts:    row.partsIn(block),
		At:       name.at,
		Optional: row.optional || block.get("optional").mayBeTrue(),
	}
	if len(row.kinds) > 1 {
		r.KindAt = block.at.At("kind")
	}
	if row.namespaced {
		namespace := block.get("namespace")
		r.NamespaceAt = namespace.at
		// A health check has no default namespace.
		if namespace.text() != "" || row.role == HealthCheck {
			r.Target.Namespace = namespace.text()
		}
	}
	if isClusterScoped(targetKind) {
		r.Target.Namespace = ""
		return r, true
	}
	// A referrer without a namespace is a template for many, or is refused.
	return r, r.Target.Namespace != "" || row.role == HealthCheck
}

// kindIn returns the kind that a block names.
func (row row) kindIn(block field) (model.GroupKind, bool) {
	written := block.get("kind").text()
	if row.role == HealthCheck {
		// kustomize-controller defaults the API version (referenceToObjMetadataSet).
		return kindOf(cmp.Or(block.get("apiVersion").text(), "apps/v1"), written), written != ""
	}
	if group := block.get("group").text(); group != "" && group != row.to.Group {
		return model.GroupKind{}, false
	}
	if row.kinds == nil || written == "" {
		return row.to, true
	}
	return kind(row.to.Group, written), slices.Contains(row.kinds, written)
}

func (row row) partsIn(block field) []Part {
	for _, name := range row.partFields {
		if part := block.get(name); part.text() != "" {
			return []Part{{row.part, part.text(), part.at}}
		}
	}
	if row.defaultPart != "" {
		return []Part{{row.part, row.defaultPart, block.at.At(row.partFields[0])}}
	}
	return nil
}

// kindOf returns the kind that a manifest's apiVersion and kind fields name.
func kindOf(apiVersion, name string) model.GroupKind {
	return kind(schema.FromAPIVersionAndKind(apiVersion, name).Group, name)
}

func isClusterScoped(gk model.GroupKind) bool { return kinds.Lookup(gk).Scope == model.ClusterScoped }

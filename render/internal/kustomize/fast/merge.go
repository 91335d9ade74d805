package fast

import (
	"errors"
	"slices"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/synclint/synclint/internal/yamldoc"
)

// directive is the key with which a patch deletes or replaces a map.
const directive = "$patch"

// A mergePatch is one document of a strategic merge patch.
type mergePatch struct {
	// id names its object, if its entry has no target.
	id id
	// body is the patch without the fields of its id, which never change the object.
	body *yaml.Node
}

func newMergePatch(doc *yaml.Node) (*mergePatch, error) {
	kind := get(doc, "kind")
	metadata := get(doc, "metadata")
	name := get(metadata, "name")
	for _, n := range []*yaml.Node{kind, name, get(doc, "apiVersion"), get(metadata, "namespace")} {
		if n != nil && n.Kind != yaml.ScalarNode {
			return nil, errors.New("a part of a patch's id is no scalar")
		}
	}
	if text(kind) == "" || text(name) == "" {
		return nil, errors.New("a patch lacks a kind or a name")
	}
	if err := checkSections(metadata); err != nil {
		return nil, err
	}
	group, version := resid.ParseGroupVersion(text(doc, "apiVersion"))
	named := resid.NewResIdWithNamespace(resid.NewGvk(group, version, kind.Value), name.Value, text(metadata, "namespace"))
	body := with(with(doc, "apiVersion", nil), "kind", nil)
	body = withMetadata(withMetadata(body, "name", nil), "namespace", nil)
	return &mergePatch{id{group, version, kind.Value, name.Value, named.EffectiveNamespace()}, body}, nil
}

// apply returns the object patched, or nil if the patch deletes it.
func (p *mergePatch) apply(o *object) (*object, error) { return p.applyBody(o, p.body) }

// applyToSelected is apply for a target, or for patchesStrategicMerge. Kustomize
// then turns the patch's labels and annotations into strings, even null ones.
func (p *mergePatch) applyToSelected(o *object) (*object, error) {
	body := p.body
	for _, section := range []string{"labels", "annotations"} {
		body = withMetadata(body, section, textMap(get(body, "metadata", section), nil))
	}
	return p.applyBody(o, body)
}

func (p *mergePatch) applyBody(o *object, body *yaml.Node) (*object, error) {
	if text(body, directive) == "delete" {
		return nil, nil
	}
	// These would erase the annotations in which Kustomize keeps previous ids.
	metadata := get(body, "metadata")
	annotations := get(metadata, "annotations")
	directed := get(body, directive) != nil || get(metadata, directive) != nil || get(annotations, directive) != nil
	if nulled := annotations != nil && isAbsent(annotations); directed || nulled {
		return nil, errors.New("a patch replaces an object's annotations")
	}
	apiVersion := text(o.root, "apiVersion")
	lists := mergedListsOf(apiVersion, o.id.kind)
	if lists == nil {
		lists = mergedListsOf(apiVersion, p.id.kind)
	}
	root, err := merger{o}.merge(o.root, body, lists)
	if err != nil {
		return nil, err
	}
	if o.writtenNamespace() == "" {
		root = withMetadata(root, "namespace", nil)
	}
	return o.withRoot(root)
}

// A merger applies a strategic merge patch to one object, as kyaml's merge2
// does. That visits every field, patched or not, and drops those that are empty.
type merger struct{ object *object }

// merge returns old with patch merged in, or nil if the field goes. Either may be nil.
func (m merger) merge(old, patch *yaml.Node, lists *mergedLists) (*yaml.Node, error) {
	switch {
	case patch != nil && isAbsent(patch):
		return nil, nil
	case patch == nil && isAbsent(old):
		if old.Value == "" {
			return nil, nil // "key:" goes, but "key: null" stays.
		}
		return old, nil
	case isAbsent(old):
		old = nil
	case patch != nil && patch.Kind != old.Kind:
		return nil, errors.New("a patch changes a field's type")
	}
	either := old
	if patch != nil {
		either = patch
	}
	switch {
	case either.Kind == yaml.MappingNode:
		return m.mergeMap(old, patch, lists)
	case either.Kind == yaml.SequenceNode && lists != nil && lists.merged:
		return m.mergeList(old, patch, lists)
	case either.Kind == yaml.ScalarNode && old != nil && patch != nil:
		return m.replaceScalar(old, patch)
	}
	return either, nil
}

// replaceScalar keeps the old value's quotes.
func (m merger) replaceScalar(old, patch *yaml.Node) (*yaml.Node, error) {
	if patch.Tag != "!!str" && m.object.mayHaveQuotes(old) {
		return nil, errQuotes
	}
	if patch.Style == old.Style {
		return patch, nil
	}
	out := *patch
	out.Style = old.Style
	return &out, nil
}

func (m merger) mergeMap(old, patch *yaml.Node, lists *mergedLists) (*yaml.Node, error) {
	if order := get(patch, directive); order != nil {
		switch order.Value {
		case "delete":
			return nil, nil
		case "replace":
			old = nil
		case "merge":
		default:
			return nil, errors.New("a patch has an unknown directive")
		}
		patch = with(patch, directive, nil)
	}
	if get(old, directive) != nil {
		return nil, errors.New("an object holds a patch's directive")
	}
	// kyaml also knows the lists of an object within another, such as a custom resource.
	for _, n := range []*yaml.Node{old, patch} {
		if lists == nil && get(n, "kind") != nil {
			lists = mergedListsOf(text(n, "apiVersion"), text(n, "kind"))
		}
	}
	if old == nil {
		old = withContent(patch, nil)
	}

	out := old
	for i := 0; i < len(old.Content); i += 2 {
		key := old.Content[i].Value
		value := old.Content[i+1]
		over := get(patch, key)
		if m.changesLink(key, value, over) {
			return nil, errLinked
		}
		merged, err := m.merge(value, over, lists.field(key))
		if err != nil {
			return nil, err
		}
		if merged != value {
			out = with(out, key, merged)
		}
	}
	return m.addNewFields(out, old, patch, lists)
}

// addNewFields adds to out the fields of patch that old lacks.
func (m merger) addNewFields(out, old, patch *yaml.Node, lists *mergedLists) (*yaml.Node, error) {
	var added []*yaml.Node
	for i := 0; patch != nil && i < len(patch.Content); i += 2 {
		key := patch.Content[i]
		if get(old, key.Value) != nil {
			continue
		}
		value, err := m.merge(nil, patch.Content[i+1], lists.field(key.Value))
		if err != nil {
			return nil, err
		}
		if value != nil {
			added = append(added, key, value)
		}
	}
	if len(added) == 0 {
		return out, nil
	}
	return withContent(out, slices.Concat(out.Content, added)), nil
}

func (m merger) changesLink(key string, old, patch *yaml.Node) bool {
	if patch == nil || isAbsent(patch) {
		return false
	}
	unchanged := patch.Value == old.Value && yamldoc.IsText(patch)
	return !unchanged && slices.ContainsFunc(m.object.links, func(l link) bool { return l.key == key })
}

package fast

import (
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/synclint/synclint/internal/yamldoc"
)

// An id is Kustomize's identity of an object. Its namespace is the effective
// one: "default" for none, and resid.TotallyNotANamespace for a kind that
// Kustomize knows to be cluster-scoped.
type id struct{ group, version, kind, name, namespace string }

func (i id) isClusterScoped() bool { return i.namespace == resid.TotallyNotANamespace }

// isOf reports whether the id fits a selector, whose empty fields fit anything.
func (i id) isOf(selector resid.Gvk) bool {
	fits := func(want, have string) bool { return want == "" || want == have }
	return fits(selector.Kind, i.kind) && fits(selector.Group, i.group) && fits(selector.Version, i.version)
}

// An object is a resource at one step of a build. Kustomize keeps most of these
// fields in annotations, which it removes at the end.
type object struct {
	root *yaml.Node
	id   id
	// previous holds its id before each step that may have changed it, the
	// oldest first. References follow only objects that have some.
	previous           []id
	prefixes, suffixes []string
	generated          bool
	needsHash          bool
	// fromChart keeps the namespace transformer off it.
	fromChart bool
	// reprinted is true after a JSON patch. Kustomize then prints and parses
	// the object, and which of its strings have quotes is not modelled.
	reprinted bool
	links     []link
}

// A link is a label or annotation that one step wrote to several places, such
// as a Deployment's metadata and its selector. Kustomize puts one node in all
// of them, so a later edit of one place changes the others too.
type link struct {
	key, value string
	places     places
}

// newObject returns the object that a document is.
func newObject(root *yaml.Node) (*object, error) {
	o := &object{}
	annotations := get(root, "metadata", "annotations")
	if text(annotations, konfig.HelmGeneratedAnnotation) == "true" {
		o.fromChart = true
		root = withMetadata(root, "annotations", with(annotations, konfig.HelmGeneratedAnnotation, nil))
	}
	return o.withRoot(root)
}

// withRoot returns the object with other content, which may give it another id.
func (o *object) withRoot(root *yaml.Node) (*object, error) {
	if err := checkHead(root); err != nil {
		return nil, err
	}
	out := *o
	out.root = root
	group, version := resid.ParseGroupVersion(text(root, "apiVersion"))
	gvk := resid.NewGvk(group, version, text(root, "kind"))
	current := resid.NewResIdWithNamespace(gvk, text(root, "metadata", "name"), out.writtenNamespace())
	out.id = id{group, version, gvk.Kind, current.Name, current.EffectiveNamespace()}
	// Kustomize lists earlier ids with commas between them.
	if strings.Contains(out.id.kind, ",") || strings.Contains(out.id.name, ",") || strings.Contains(out.id.namespace, ",") {
		return nil, errors.New("an id holds a comma")
	}
	return &out, nil
}

func (o *object) writtenNamespace() string { return text(o.root, "metadata", "namespace") }

// checkHead accepts only an object whose kind and metadata have the usual form.
func checkHead(root *yaml.Node) error {
	metadata := get(root, "metadata")
	for _, n := range []*yaml.Node{get(root, "apiVersion"), get(root, "kind"), get(metadata, "name")} {
		if n == nil || !yamldoc.IsText(n) || isAbsent(n) || n.Value == "" {
			return errors.New("an object lacks a part of its id")
		}
	}
	if namespace := get(metadata, "namespace"); !isAbsent(namespace) && !yamldoc.IsText(namespace) {
		return errors.New("a namespace is no string")
	}
	return checkSections(metadata)
}

func checkSections(metadata *yaml.Node) error {
	annotations := get(metadata, "annotations")
	for _, section := range []*yaml.Node{get(metadata, "labels"), annotations} {
		if !isAbsent(section) && section.Kind != yaml.MappingNode {
			return errors.New("labels or annotations are no map")
		}
	}
	for i := 0; annotations != nil && i < len(annotations.Content); i += 2 {
		if strings.HasPrefix(annotations.Content[i].Value, konfig.ConfigAnnoDomain) {
			return errors.New("an object has one of Kustomize's own annotations")
		}
	}
	return nil
}

// remembered returns the object with its id added to the previous ones.
func (o *object) remembered() *object {
	out := *o
	out.previous = append(slices.Clip(o.previous), o.id)
	return &out
}

// original returns the id that the object was read with.
func (o *object) original() id {
	if len(o.previous) == 0 {
		return o.id
	}
	return o.earlier(0)
}

// earlier returns a previous id. Kustomize does not record its API version.
func (o *object) earlier(i int) id {
	earlier := o.previous[i]
	earlier.group = o.id.group
	earlier.version = o.id.version
	return earlier
}

// had reports whether match accepts one of the previous ids.
func (o *object) had(match func(id) bool) bool {
	for i := range o.previous {
		if match(o.earlier(i)) {
			return true
		}
	}
	return false
}

// hasOrHad reports whether match accepts the id or one of the previous ones.
func (o *object) hasOrHad(match func(id) bool) bool { return match(o.id) || o.had(match) }

func (all *accumulation) checkUnique() error {
	seen := make(map[id]bool, len(all.objects))
	for _, o := range all.objects {
		if seen[o.id] {
			return errors.New("two objects have one id")
		}
		seen[o.id] = true
	}
	return nil
}

// An index finds the objects of an accumulation by any name that they have had.
// While it is in use, a deleted object stays in the list as nil.
type index struct {
	*accumulation
	byName map[string][]int
}

func newIndex(all *accumulation) *index {
	ix := &index{all, make(map[string][]int, len(all.objects))}
	for i, o := range all.objects {
		ix.set(i, o)
	}
	return ix
}

// set puts an object, or nil, at a position. One past the end appends it.
func (ix *index) set(position int, o *object) {
	if position == len(ix.objects) {
		ix.objects = append(ix.objects, nil)
	}
	ix.objects[position] = o
	if o == nil {
		return
	}
	ix.note(o.id.name, position)
	for _, earlier := range o.previous {
		ix.note(earlier.name, position)
	}
}

func (ix *index) note(name string, position int) {
	if at, found := slices.BinarySearch(ix.byName[name], position); !found {
		ix.byName[name] = slices.Insert(ix.byName[name], at, position)
	}
}

// find returns the positions of the objects that have or had an id.
func (ix *index) find(want id) []int {
	var found []int
	for _, i := range ix.byName[want.name] {
		if o := ix.objects[i]; o != nil && o.hasOrHad(func(other id) bool { return other == want }) {
			found = append(found, i)
		}
	}
	return found
}

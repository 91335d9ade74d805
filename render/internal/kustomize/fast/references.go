package fast

import (
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/synclint/synclint/internal/yamldoc"
)

// A resolver updates the fields that name an object which the build renamed or
// moved. Kustomize's filter for that compares every field with every object.
type resolver struct {
	references []reference
	// byType holds the references that apply to a type of object.
	byType map[resid.Gvk][]*reference
	// formerlyNamed holds objects by each of their previous names.
	formerlyNamed map[string][]*object
	// originallyIn holds, by original namespace, one object for each namespace
	// in which those objects are now.
	originallyIn map[string]map[string]*object
}

func newResolver(all *accumulation) (*resolver, error) {
	references, err := all.allReferences()
	if err != nil {
		return nil, err
	}
	r := &resolver{references, map[resid.Gvk][]*reference{}, map[string][]*object{}, map[string]map[string]*object{}}
	for _, o := range all.objects {
		for _, earlier := range o.previous {
			named := r.formerlyNamed[earlier.name]
			if len(named) == 0 || named[len(named)-1] != o {
				r.formerlyNamed[earlier.name] = append(named, o)
			}
		}
		original := o.original().namespace
		if r.originallyIn[original] == nil {
			r.originallyIn[original] = map[string]*object{}
		}
		r.originallyIn[original][o.writtenNamespace()] = o
	}
	return r, nil
}

func (r *resolver) referencesIn(o *object) []*reference {
	original := o.original()
	gvk := resid.Gvk{Group: original.group, Version: original.version, Kind: original.kind}
	own, known := r.byType[gvk]
	if !known {
		for i := range r.references {
			if original.isOf(r.references[i].field.Gvk) {
				own = append(own, &r.references[i])
			}
		}
		r.byType[gvk] = own
	}
	return own
}

// resolve returns an object's content with its references updated.
func (r *resolver) resolve(o *object) (*yaml.Node, error) {
	references := r.referencesIn(o)
	if len(references) == 0 {
		return o.root, nil
	}
	accounts, err := accountNamespaces(o)
	if err != nil {
		return nil, err
	}
	root := o.root
	for _, ref := range references {
		l := lookup{resolver: r, reference: ref, referrer: o, accountNamespaces: accounts}
		if root, err = l.follow(root, ref.path); err != nil {
			return nil, err
		}
	}
	return root, nil
}

// accountNamespaces returns the namespaces of a RoleBinding's ServiceAccounts.
func accountNamespaces(o *object) ([]string, error) {
	subjects := get(o.root, "subjects")
	if o.id.kind != "RoleBinding" || subjects == nil || subjects.Kind != yaml.SequenceNode {
		return nil, nil
	}
	var namespaces []string
	for _, subject := range subjects.Content {
		if subject.Kind != yaml.MappingNode {
			return nil, errors.New("a subject is no map")
		}
		kind := get(subject, "kind")
		namespace := get(subject, "namespace")
		if kind == nil || namespace == nil {
			continue
		}
		isAccount := kind.Value == "ServiceAccount"
		if kind.ShortTag() != "!!str" || (isAccount && namespace.ShortTag() != "!!str") {
			return nil, errors.New("a subject's kind or namespace is no string")
		}
		if isAccount {
			namespaces = append(namespaces, namespace.Value)
		}
	}
	return namespaces, nil
}

// A lookup follows one reference of one object.
type lookup struct {
	*resolver
	reference         *reference
	referrer          *object
	accountNamespaces []string
}

// follow returns n with the reference at a path beneath it updated.
func (l *lookup) follow(n *yaml.Node, path []string) (*yaml.Node, error) {
	switch {
	case isAbsent(n):
		return n, nil
	case n.Kind == yaml.SequenceNode && len(path) == 0:
		return mapChildren(n, l.update)
	case n.Kind == yaml.SequenceNode:
		return mapChildren(n, func(item *yaml.Node) (*yaml.Node, error) { return l.follow(item, path) })
	case len(path) == 0:
		return l.update(n)
	case n.Kind != yaml.MappingNode:
		return nil, errors.New("a scalar stands on the path to a reference")
	}
	child := get(n, path[0])
	updated, err := l.follow(child, path[1:])
	if err != nil || updated == child {
		return n, err
	}
	return with(n, path[0], updated), nil
}

// update changes a name, or a map with a name and perhaps a namespace.
func (l *lookup) update(n *yaml.Node) (*yaml.Node, error) {
	if isAbsent(n) {
		return n, nil
	}
	if n.Kind == yaml.ScalarNode {
		target, err := l.choose(l.candidates(n.Value), false)
		if target == nil || target.id.name == n.Value {
			return n, err
		}
		return l.newValue(target.id.name)
	}
	name := get(n, "name")
	if name == nil {
		return nil, errors.New("a reference has no name")
	}
	candidates := l.candidates(name.Value)
	if namespace := get(n, "namespace"); namespace != nil && len(candidates) > 0 {
		candidates = l.inNamespace(candidates, namespace.Value)
	}
	target, err := l.choose(candidates, true)
	if target == nil {
		return n, err
	}
	for _, field := range [][2]string{{"name", target.id.name}, {"namespace", target.writtenNamespace()}} {
		if field[1] == "" {
			continue
		}
		value, err := l.newValue(field[1])
		if err != nil {
			return nil, err
		}
		n = with(n, field[0], value)
	}
	return n, nil
}

// newValue refuses a name such as 123, whose type would depend on the field's quotes.
func (l *lookup) newValue(name string) (*yaml.Node, error) {
	if !yamldoc.IsText(&yaml.Node{Kind: yaml.ScalarNode, Value: name}) {
		return nil, errQuotes
	}
	linked := func(other link) bool { return slices.Contains(l.reference.path, other.key) }
	if slices.ContainsFunc(l.referrer.links, linked) {
		return nil, errLinked
	}
	return newText(name), nil
}

// canSee reports whether the referrer can refer to an object at all.
func (l *lookup) canSee(o *object) bool {
	return l.sharesNamespace(o) || slices.Contains(l.accountNamespaces, o.writtenNamespace())
}

func (l *lookup) sharesNamespace(o *object) bool {
	return l.referrer.id.isClusterScoped() || o.id.isClusterScoped() || o.id.namespace == l.referrer.id.namespace
}

// candidates returns the objects that once had a name, and that the reference may mean.
func (l *lookup) candidates(name string) []*object {
	var candidates []*object
	for _, o := range l.formerlyNamed[name] {
		reachable := l.sharesNamespace(o) || (o.id.kind == "ServiceAccount" && l.canSee(o))
		if reachable && o.had(func(i id) bool { return i.isOf(l.reference.target) }) && l.fitsRoleRef(o) {
			candidates = append(candidates, o)
		}
	}
	return candidates
}

// fitsRoleRef tells a Role from a ClusterRole by the kind that a binding names.
func (l *lookup) fitsRoleRef(o *object) bool {
	group := get(l.referrer.root, "roleRef", "apiGroup")
	kind := get(l.referrer.root, "roleRef", "kind")
	if group == nil || kind == nil || !strings.HasSuffix(l.reference.field.Path, "roleRef/name") {
		return true
	}
	return o.had(func(i id) bool { return i.isOf(resid.Gvk{Group: group.Value, Kind: kind.Value}) })
}

// inNamespace keeps the candidates that were first in a namespace. If no visible
// object of any name was, it keeps those that are in it now.
func (l *lookup) inNamespace(candidates []*object, namespace string) []*object {
	byOriginal := false
	for _, o := range l.originallyIn[namespace] {
		if l.canSee(o) {
			byOriginal = true
			break
		}
	}
	return slices.DeleteFunc(candidates, func(o *object) bool {
		if byOriginal {
			return o.original().namespace != namespace
		}
		return o.id.namespace != namespace
	})
}

// choose returns the candidate that is meant, or nil. Among several, that is one
// which was given the same prefixes and suffixes as the referrer.
func (l *lookup) choose(candidates []*object, withNamespace bool) (*object, error) {
	for _, lenient := range []bool{true, false} {
		if len(candidates) > 1 {
			candidates = slices.DeleteFunc(candidates, func(o *object) bool {
				return !endAlike(o.prefixes, l.referrer.prefixes, lenient) || !endAlike(o.suffixes, l.referrer.suffixes, lenient)
			})
		}
	}
	if len(candidates) == 0 {
		return nil, nil
	}
	first := candidates[0]
	for _, other := range candidates[1:] {
		elsewhere := withNamespace && other.writtenNamespace() != first.writtenNamespace()
		if other.id.name != first.id.name || elsewhere {
			return nil, errors.New("a reference may mean several objects")
		}
	}
	return first, nil
}

// endAlike reports whether the shorter list is the end of the longer. An empty
// list is like any other if lenient is set, and otherwise only like an empty one.
func endAlike(a, b []string, lenient bool) bool {
	n := min(len(a), len(b))
	if n == 0 {
		return lenient || len(a) == len(b)
	}
	return slices.Equal(a[len(a)-n:], b[len(b)-n:])
}

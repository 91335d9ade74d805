package references

import (
	"regexp"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// A SignKind says how a name was got wrong.
type SignKind uint8

// The kinds of sign.
const (
	Unlisted       SignKind = iota // a file defines it, and the kustomization beside that file omits it
	Hashed                         // a generator has added a hash to the name
	Misspelt                       // a name of that kind is an edit or two away
	OtherNamespace                 // the name exists in another namespace
	OtherKind                      // the name exists as a kind that is easily confused with it
)

// A Sign tells a mistake from an object that is made outside the repository.
type Sign struct {
	Kind SignKind
	// Meant lists the objects that the reference may be meant to name. It is
	// empty for Unlisted.
	Meant []model.ID
	// Omission defines the name, for Unlisted.
	Omission *model.Omission
}

// A signFinder looks for signs in one cluster.
type signFinder struct {
	*index
	operated operated
	// candidates is by an ID without the name, and is filled as it is needed.
	candidates map[model.ID]candidates
	// omitted lists the undelivered objects beside the cluster's kustomizations,
	// by an ID without the namespace. It is filled on first use.
	omitted map[model.ID][]omittedObject
}

type omittedObject struct {
	namespace string
	omission  *model.Omission
}

// find returns the strongest sign for a missing name, or nil.
func (f *signFinder) find(m *Missing) *Sign {
	if omission := f.omissionOf(m.Target); omission != nil {
		return &Sign{Kind: Unlisted, Omission: omission}
	}
	r := m.References[0]
	searches := []struct {
		kind       SignKind
		candidates func(*Reference) []model.ID
	}{
		{Hashed, f.hashed},
		{OtherNamespace, f.inOtherNamespaces},
		{Misspelt, f.nearNames},
		{OtherKind, f.ofOtherKinds},
	}
	for _, search := range searches {
		meant := slices.DeleteFunc(search.candidates(r), func(id model.ID) bool { return !f.mayBeMeant(r, id) })
		if len(meant) > 0 {
			return &Sign{Kind: search.kind, Meant: meant}
		}
	}
	return nil
}

// mayBeMeant reports whether a reference can be a slip for a candidate. Many
// pods share a source or an issuer, but a ConfigMap, Service or role that has a
// user already is just another object with a similar name.
func (f *signFinder) mayBeMeant(r *Reference, candidate model.ID) bool {
	switch r.Role {
	case PodInput, Backend, Grant, Scaled:
		return len(f.users[candidate]) == 0 && f.operated.naming(candidate) == nil
	case Dependency:
		// Nothing depends on itself, or on the Kustomization that applies it.
		return candidate != r.From.ID && candidate != r.From.Delivery.ID()
	default:
		return true
	}
}

func (f *signFinder) omissionOf(id model.ID) *model.Omission {
	// Projects are often applied by hand, before the Applications beside them.
	if id.GroupKind == model.AppProjectKind {
		return nil
	}
	if f.omitted == nil {
		f.indexOmissions()
	}
	for _, o := range f.omitted[id.ID("", id.Name)] {
		inNamespace := o.namespace == id.Namespace || id.Namespace == ""
		if o.namespace == "" && !inNamespace {
			inNamespace = f.deliversTo(o.omission, id.Namespace)
		}
		if inNamespace {
			return o.omission
		}
	}
	return nil
}

func (f *signFinder) indexOmissions() {
	f.omitted = map[model.ID][]omittedObject{}
	for _, omission := range f.cluster.Rendering.Beside.Omissions() {
		if !slices.ContainsFunc(omission.Deliveries, f.isHere) {
			continue
		}
		if slices.ContainsFunc(omission.Objects(), installsController) {
			continue
		}
		for _, o := range omission.Objects() {
			if isSecretStub(o) {
				continue
			}
			key := o.GroupKind.ID("", o.Name)
			f.omitted[key] = append(f.omitted[key], omittedObject{o.Namespace, omission})
		}
	}
}

// isSecretStub reports whether an object is a Secret without data. Such a file
// documents a Secret that is made by hand, and is left out on purpose.
func isSecretStub(o *model.Object) bool {
	return o.GroupKind == model.SecretKind && len(o.Data()) == 0
}

// installsController reports whether an object is a workload of Flux or Argo CD
// themselves. Their manifests have to be applied by hand before anything is
// delivered, so they are not forgotten if no kustomization lists them.
func installsController(o *model.Object) bool {
	product := o.Label("app.kubernetes.io/part-of")
	return o.GroupKind == model.DeploymentKind && (product == "flux" || product == "argocd")
}

func (f *signFinder) isHere(d *model.Delivery) bool { return d.Cluster == f.cluster.Cluster }

// deliversTo reports whether an omitted object that names no namespace could end
// up in one: the delivery that would apply it puts other objects there.
func (f *signFinder) deliversTo(omission *model.Omission, namespace string) bool {
	isThere := func(o *model.Object) bool { return o.Namespace == namespace }
	return slices.ContainsFunc(omission.Deliveries, func(d *model.Delivery) bool {
		return f.isHere(d) && slices.ContainsFunc(d.Objects, isThere)
	})
}

// hashedName matches a name to which a generator has appended its hash
// (sigs.k8s.io/kustomize/api, hasher.encode).
var hashedName = regexp.MustCompile(`^(.+)-[2456789bcdfghkmt]{10}$`)

// candidates holds the names of one kind in one namespace, ready for searches.
type candidates struct {
	speller *cluster.Speller
	// hashed lists the generated names by what their generators call them.
	hashed map[string][]string
}

func (f *signFinder) candidatesIn(gk model.GroupKind, namespace string) candidates {
	key := gk.ID(namespace, "")
	if known, ok := f.candidates[key]; ok {
		return known
	}
	c := candidates{speller: cluster.NewSpeller(f.names[key]), hashed: map[string][]string{}}
	for _, name := range f.names[key] {
		if match := hashedName.FindStringSubmatch(name); match != nil {
			c.hashed[match[1]] = append(c.hashed[match[1]], name)
		}
	}
	f.candidates[key] = c
	return c
}

func (f *signFinder) hashed(r *Reference) []model.ID {
	id := r.Target
	var ids []model.ID
	for _, name := range f.candidatesIn(id.GroupKind, id.Namespace).hashed[id.Name] {
		ids = append(ids, id.ID(id.Namespace, name))
	}
	return ids
}

func (f *signFinder) nearNames(r *Reference) []model.ID {
	id := r.Target
	var ids []model.ID
	if id.GroupKind == gatewayKind {
		for _, o := range f.cluster.OfKind(gatewayKind) {
			if cluster.Misspells(id.Name, o.Name) && !slices.Contains(ids, o.ID) {
				ids = append(ids, o.ID)
			}
		}
		return ids
	}
	for _, namespace := range []string{id.Namespace, anyNamespace} {
		for _, name := range f.candidatesIn(id.GroupKind, namespace).speller.Near(id.Name) {
			if near := id.ID(id.Namespace, name); !slices.Contains(ids, near) {
				ids = append(ids, near)
			}
		}
	}
	return ids
}

func (f *signFinder) inOtherNamespaces(r *Reference) []model.ID {
	// People make a Secret of one name by hand in each namespace that needs it.
	if r.Target.GroupKind == model.SecretKind {
		return nil
	}
	return f.inAnyNamespace(r.Target.GroupKind, r.Target.Name)
}

// inAnyNamespace returns the objects of a kind and name that the repository shows.
func (f *signFinder) inAnyNamespace(gk model.GroupKind, name string) []model.ID {
	var ids []model.ID
	for _, namespace := range f.namespaces[gk.ID("", name)] {
		if id := gk.ID(namespace, name); f.suppliers[id][0].Object != nil {
			ids = append(ids, id)
		}
	}
	return ids
}

func (f *signFinder) ofOtherKinds(r *Reference) []model.ID {
	id := r.Target
	var siblings []model.GroupKind
	switch {
	case id.GroupKind == model.KustomizationKind:
		return f.inAnyNamespace(model.HelmReleaseKind, id.Name)
	case id.GroupKind == model.HelmReleaseKind:
		return f.inAnyNamespace(model.KustomizationKind, id.Name)
	case id.GroupKind == model.ConfigMapKind:
		siblings = append(siblings, model.SecretKind)
	case id.GroupKind == model.SecretKind:
		siblings = append(siblings, model.ConfigMapKind)
	case id.Group == sourceGroup:
		for _, name := range sourceKinds {
			siblings = append(siblings, kind(sourceGroup, name))
		}
	case strings.HasPrefix(id.Kind, "Cluster"):
		siblings = append(siblings, kind(id.Group, strings.TrimPrefix(id.Kind, "Cluster")))
	default:
		siblings = append(siblings, kind(id.Group, "Cluster"+id.Kind))
	}
	var ids []model.ID
	for _, gk := range siblings {
		sibling := gk.ID(id.Namespace, id.Name)
		switch {
		case isClusterScoped(gk):
			sibling.Namespace = ""
		case id.Namespace == "":
			sibling.Namespace = r.From.Namespace
		}
		if f.suppliers[sibling] != nil {
			ids = append(ids, sibling)
		}
	}
	return ids
}

package references

import (
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/argocd"
	"github.com/synclint/synclint/internal/cluster/rbac"
	"github.com/synclint/synclint/internal/kinds"
	"github.com/synclint/synclint/internal/model"
)

// A Supplier is why a name exists in a cluster.
type Supplier struct {
	// Object has the name or, if Makes is true, has a controller make an object
	// of that name. It is nil for what a cluster has anyway.
	Object *model.Object
	Makes  bool
	// Stays is true if what is made remains when Object is deleted.
	Stays bool
}

// A supply indexes the names that exist in a cluster.
type supply struct {
	suppliers map[model.ID][]Supplier
	// names lists the names of a kind in a namespace, and namespaces those that
	// hold a name. The key of each leaves out what it lists.
	names, namespaces map[model.ID][]string
	// unnamed lists, by kind, the IDs with a name or namespace that is not known.
	unnamed map[model.GroupKind][]model.ID
	// claimTemplates holds the names of each StatefulSet's claim templates.
	claimTemplates map[*model.Object][]string
}

func newSupply() supply {
	return supply{
		suppliers:      map[model.ID][]Supplier{},
		names:          map[model.ID][]string{},
		namespaces:     map[model.ID][]string{},
		unnamed:        map[model.GroupKind][]model.ID{},
		claimTemplates: map[*model.Object][]string{},
	}
}

func (s *supply) provide(id model.ID, supplier Supplier) {
	isNew := s.suppliers[id] == nil
	if isNew || supplier.Object != nil {
		s.suppliers[id] = append(s.suppliers[id], supplier)
	}
	switch {
	case !isNew:
	case isUnknown(id.Name) || isUnknown(id.Namespace):
		s.unnamed[id.GroupKind] = append(s.unnamed[id.GroupKind], id)
	default:
		inNamespace := id.ID(id.Namespace, "")
		ofName := id.ID("", id.Name)
		s.names[inNamespace] = append(s.names[inNamespace], id.Name)
		s.namespaces[ofName] = append(s.namespaces[ofName], id.Namespace)
	}
}

// addSupplies records an object and what controllers make for it.
func (s *supply) addSupplies(doc *document) {
	s.provide(doc.ID, Supplier{Object: doc.Object})
	for _, p := range products(doc) {
		s.provide(p.id, Supplier{Object: doc.Object, Makes: true, Stays: p.stays})
	}
	s.addClusterSecret(doc.Object)
	if doc.GroupKind != model.StatefulSetKind {
		return
	}
	s.claimTemplates[doc.Object] = doc.top().texts("spec.volumeClaimTemplates.*.metadata.name")
	for _, template := range s.claimTemplates[doc.Object] {
		// The key lacks the ordinal that ends each claim's name.
		id := claimKind.ID(doc.Namespace, template+"-"+doc.Name+"-")
		s.suppliers[id] = append(s.suppliers[id], Supplier{Object: doc.Object, Makes: true, Stays: true})
	}
}

// fluxSystem names the namespace, the source and the Kustomization that
// bootstrapping makes.
const fluxSystem = "flux-system"

// openShiftRoles are the ClusterRoles without the prefix "system:" that
// OpenShift has for others to bind.
var openShiftRoles = []string{
	"basic-user", "cluster-debugger", "cluster-monitoring-view", "cluster-reader", "cluster-status", "monitoring-edit",
	"monitoring-rules-edit", "monitoring-rules-view", "registry-admin", "registry-editor", "registry-viewer",
	"self-access-reviewer", "self-provisioner", "storage-admin", "sudoer",
}

// addBuiltins records what a cluster has although nothing delivers it.
func (s *supply) addBuiltins(c *cluster.Cluster) {
	ids := append(rbac.BuiltinRoles(),
		model.ServiceAccountKind.ID(anyNamespace, "default"),
		model.ConfigMapKind.ID(anyNamespace, "kube-root-ca.crt"),
		model.ServiceKind.ID("default", "kubernetes"),
		DestinationKind.ID("", model.InClusterName),
	)
	if c.ForOpenShift() {
		ids = append(ids,
			model.ConfigMapKind.ID(anyNamespace, "openshift-service-ca.crt"),
			model.ServiceAccountKind.ID(anyNamespace, "builder"),
			model.ServiceAccountKind.ID(anyNamespace, "deployer"),
		)
		for _, name := range openShiftRoles {
			ids = append(ids, rbac.ClusterRoleKind.ID("", name))
		}
	}
	for _, id := range slices.Concat(ids, s.bootstrapped(c), argoServers(c)) {
		s.provide(id, Supplier{})
	}
}

// argoServers returns the Service of each Argo CD that runs in the cluster, and of
// whose installation the repository shows nothing. It has the name that upstream gives it.
func argoServers(c *cluster.Cluster) []model.ID {
	var ids []model.ID
	for _, app := range argocd.Apps(c) {
		if app.Home != c.Cluster || app.App.Instance != nil {
			continue
		}
		if id := model.ServiceKind.ID(argocd.ControlPlane(c, app), "argocd-server"); !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// bootstrapped returns the source and the Kustomization that bootstrapping Flux
// is taken to have made, unless the repository shows what it did make.
func (s *supply) bootstrapped(c *cluster.Cluster) []model.ID {
	if len(c.OfKind(model.FluxInstanceKind)) > 0 && slices.ContainsFunc(c.OfKind(model.KustomizationKind), isImplied) {
		return nil
	}
	kustomization := model.KustomizationKind.ID(fluxSystem, fluxSystem)
	ids := []model.ID{kustomization}
	for _, name := range []string{"GitRepository", "OCIRepository", "Bucket"} {
		source := kind(sourceGroup, name).ID(fluxSystem, fluxSystem)
		if s.suppliers[source] != nil {
			return []model.ID{kustomization}
		}
		ids = append(ids, source)
	}
	return ids
}

func isImplied(o *model.Object) bool { return o.Implied }

// suppliersOf returns all that makes a name exist.
func (s *supply) suppliersOf(id model.ID) []Supplier {
	found := slices.Concat(s.suppliers[id], s.suppliers[id.ID(anyNamespace, id.Name)])
	switch {
	case id.GroupKind == claimKind:
		found = append(found, s.suppliers[id.ID(id.Namespace, strings.TrimRight(id.Name, "0123456789"))]...)
	case id.GroupKind == rbac.ClusterRoleKind && found == nil && strings.HasPrefix(id.Name, "system:"):
		found = []Supplier{{}} // The prefix is reserved for the distribution's roles.
	case found == nil && kinds.Lookup(id.GroupKind).Scope == model.ScopeGuessed:
		// Either the reference or the object may have a namespace to no effect.
		for _, namespace := range s.namespaces[id.ID("", id.Name)] {
			if namespace == "" || id.Namespace == "" {
				found = append(found, s.suppliers[id.ID(namespace, id.Name)]...)
			}
		}
	}
	return found
}

// Suppliers lists what makes a name exist in a cluster: the objects that have
// it, delivered or existing, and those for which a controller makes it.
func Suppliers(c *cluster.Cluster, id model.ID) []Supplier { return indexOf(c).suppliersOf(id) }

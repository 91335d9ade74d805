package references

import (
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/kinds"
	"github.com/synclint/synclint/internal/model"
)

// A scope holds the custom resources of one namespace, or the cluster-scoped
// ones, whose operators may make objects that the table of makers lacks.
type scope struct {
	resources []*model.Object
	// byName holds them by their own names, and byValue by each string in their
	// specs. Both are filled on first use.
	byName, byValue map[string]*model.Object
}

// operated indexes a cluster's unknown custom resources by namespace.
type operated map[string]*scope

func newOperated(c *cluster.Cluster) operated {
	scopes := operated{}
	verdicts := map[model.GroupKind]bool{}
	for _, o := range slices.Concat(c.Objects, c.Existing) {
		makes, decided := verdicts[o.GroupKind]
		if !decided {
			makes = mayMakeObjects(o.GroupKind)
			verdicts[o.GroupKind] = makes
		}
		if !makes {
			continue
		}
		if scopes[o.Namespace] == nil {
			scopes[o.Namespace] = &scope{}
		}
		scopes[o.Namespace].resources = append(scopes[o.Namespace].resources, o)
	}
	return scopes
}

// passiveKinds make nothing that a reference could name, or only what their
// rows among the makers say.
var passiveKinds = []model.GroupKind{
	model.ApplicationKind, model.ApplicationSetKind, model.AppProjectKind, model.ResourceSetKind,
	kind("bitnami.com", "SealedSecret"), kind("trust.cert-manager.io", "Bundle"),
	storeKind, kind(secretsGroup, "ClusterSecretStore"),
	kind("monitoring.coreos.com", "PrometheusRule"), kind("monitoring.coreos.com", "Probe"), kind("monitoring.coreos.com", "ScrapeConfig"),
}

// mayMakeObjects reports whether a kind is a custom one whose operator may make
// anything. Policies and monitors only select what others make.
func mayMakeObjects(gk model.GroupKind) bool {
	isKnown := kinds.IsBuiltinGroup(gk.Group) || rows[gk] != nil || strings.HasSuffix(gk.Group, ".toolkit.fluxcd.io")
	onlySelects := strings.HasSuffix(gk.Kind, "Policy") || strings.HasSuffix(gk.Kind, "Monitor")
	return !isKnown && !onlySelects && !slices.Contains(passiveKinds, gk)
}

// scope returns the resources of a namespace, indexed.
func (scopes operated) scope(namespace string) *scope {
	s := scopes[namespace]
	if s == nil {
		return &scope{}
	}
	if s.byName != nil {
		return s
	}
	s.byName = map[string]*model.Object{}
	s.byValue = map[string]*model.Object{}
	for _, o := range slices.Backward(s.resources) {
		s.byName[o.Name] = o
		cluster.EachString(newDocument(o).top().get("spec").value, func(text string) { s.byValue[text] = o })
	}
	return s
}

// naming returns a custom resource beside an object that has its name in its
// spec, or nil.
func (scopes operated) naming(id model.ID) *model.Object {
	return scopes.scope(id.Namespace).byValue[id.Name]
}

// possibleMaker returns a custom resource in one of the namespaces whose operator
// may make an object, or nil. Operators name what they make as the spec says, or
// after the resource.
func (scopes operated) possibleMaker(id model.ID, namespaces ...string) *model.Object {
	for _, namespace := range namespaces {
		s := scopes.scope(namespace)
		if o := s.byValue[id.Name]; o != nil {
			return o
		}
		for _, stem := range stems(id.Name) {
			// A resource is no maker of its own kind, but more likely what was meant.
			if o := s.byName[stem]; o != nil && strings.TrimPrefix(o.Kind, "Cluster") != strings.TrimPrefix(id.Kind, "Cluster") {
				return o
			}
		}
	}
	return nil
}

// stems returns a name and what it starts or ends with, split at dashes:
// "a-b-c" gives itself, "a", "b-c", "a-b" and "c".
func stems(name string) []string {
	stems := []string{name}
	for i, r := range name {
		if r == '-' {
			stems = append(stems, name[:i], name[i+1:])
		}
	}
	return stems
}

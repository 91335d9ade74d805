// Package reach answers one question: could a source that was not rendered
// supply an object that seems to be absent?
//
// The answer follows from the source's reach: whether it is a published chart
// or raw manifests, its target namespace, the limits of its project, the
// account that applies it, and the values that it is given. What a delivery or
// a directory is called plays no part.
package reach

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/argocd"
	"github.com/synclint/synclint/internal/cluster/flux"
	"github.com/synclint/synclint/internal/cluster/rbac"
	"github.com/synclint/synclint/internal/kinds"
	"github.com/synclint/synclint/internal/model"
)

// A Supplier is a delivery that was not wholly rendered and could supply an object.
type Supplier struct {
	*model.Delivery
	// Tied is true if something links the delivery to the object: it is aimed
	// at the object's namespace or at the whole cluster, or its values name
	// the object. Otherwise, nothing more than rules the delivery out.
	Tied bool
}

// Doubt returns the doubt that the supplier casts on the object's absence.
func (s Supplier) Doubt() model.Doubt {
	return model.Unless("%s, which was not wholly rendered, supplies it", s.Delivery)
}

// Gap returns why the supplier was not wholly rendered.
func (s Supplier) Gap() model.Gap {
	if len(s.Gaps) == 0 {
		return model.Gap{At: s.Failures[0].At, Reason: s.String() + " fails to render", Remedy: "mend the render-error"}
	}
	gap := s.Gaps[0]
	gap.Reason = s.String() + " was not wholly rendered: " + gap.Reason
	return gap
}

// Suppliers lists the deliveries that could supply an object, the tied ones
// first. An ID without a name stands for any object of its kind and namespace.
func Suppliers(c *cluster.Cluster, id model.ID) []Supplier {
	var tied, others []Supplier
	for _, d := range c.Unrendered() {
		switch {
		case !reaches(d, id) || !permitted(c, d, id):
		case isTied(d, id):
			tied = append(tied, Supplier{d, true})
		default:
			others = append(others, Supplier{d, false})
		}
	}
	return append(tied, others...)
}

// Find returns the likeliest of an object's Suppliers, if it has any.
func Find(c *cluster.Cluster, id model.ID) (Supplier, bool) {
	suppliers := Suppliers(c, id)
	if len(suppliers) == 0 {
		return Supplier{}, false
	}
	return suppliers[0], true
}

// LacksOnlyCharts reports whether all that was not rendered of a delivery is
// charts. A chart keeps to its release's namespace unless its values name
// another, whereas raw manifests may hold anything.
func LacksOnlyCharts(d *model.Delivery) bool { return d.Release != nil || len(d.Charts) > 0 }

// home returns the namespace that an object belongs to: its own, or the one
// that it is. It is empty for any other cluster-scoped object.
func home(id model.ID) string {
	if id.GroupKind == model.NamespaceKind {
		return id.Name
	}
	return id.Namespace
}

// reaches reports whether a delivery can write to the object's namespace.
func reaches(d *model.Delivery, id model.ID) bool {
	namespace := home(id)
	switch {
	case namespace == "" || aimsAt(d, namespace):
		return true
	case LacksOnlyCharts(d):
		return valuesName(d, namespace)
	case d.Flux != nil:
		// Kustomize moves every object to targetNamespace, and renames Namespaces.
		return d.Target == ""
	}
	return true
}

func aimsAt(d *model.Delivery, namespace string) bool {
	if d.Target != "" && cluster.Equal(d.Target, namespace) != model.Fails {
		return true
	}
	return slices.ContainsFunc(d.Charts, func(chart model.Chart) bool { return chart.Namespace == namespace })
}

// permitted reports whether the delivery's project and account may let it
// create the object.
func permitted(c *cluster.Cluster, d *model.Delivery, id model.ID) bool {
	if d.App != nil {
		_, project := argocd.ProjectOf(c, d)
		return project == nil || project.Allows(d, id) != model.Fails
	}
	account, impersonates := flux.Account(d)
	if !impersonates || d.Reconciled().KubeConfig != nil {
		return true
	}
	principal := rbac.Of(c).Principal(account)
	if !principal.Bound {
		return true // Its grants are not in the repository.
	}
	info := kinds.Lookup(id.GroupKind)
	request := rbac.Request{
		Verb: "create", Group: id.Group, Resource: info.Resource, Namespace: id.Namespace,
		Guessed: info.Scope == model.ScopeGuessed,
	}
	return principal.Can(request).Verdict != model.Fails
}

func isTied(d *model.Delivery, id model.ID) bool {
	namespace := home(id)
	switch {
	case namespace != "" && aimsAt(d, namespace):
		return true
	case LacksOnlyCharts(d):
		return id.GroupKind != model.NamespaceKind && valuesName(d, id.Name)
	case d.Kind == model.ApplicationSet:
		return false
	case d.Target == "":
		return true
	}
	inNamespace := func(o *model.Object) bool { return o.Namespace == namespace }
	return namespace != "" && slices.ContainsFunc(d.Objects, inNamespace)
}

// valuesName reports whether a chart that was not rendered is given a name as
// a key or a value.
func valuesName(d *model.Delivery, name string) bool {
	quoted := []byte(strconv.Quote(name))
	return name != "" && slices.ContainsFunc(d.Charts, func(chart model.Chart) bool {
		return !chart.Rendered && bytes.Contains(chart.Values.JSON, quoted)
	})
}

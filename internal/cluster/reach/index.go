package reach

import (
	"slices"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// An index sorts a cluster's unrendered deliveries by where they can write, so
// that no question has to try them all.
type index struct {
	all, charts []*model.Delivery
	// aimedAt holds, by namespace, the deliveries that target it. For raw
	// manifests, it also holds those whose rendered part puts an object there.
	aimedAt map[string][]*model.Delivery
	// given holds the charts by each string in their values.
	given map[string][]*model.Delivery
	// vagueTarget holds the deliveries whose target namespace is not known.
	vagueTarget []*model.Delivery
	// clusterWide holds the raw manifests that are aimed at no one namespace.
	clusterWide []*model.Delivery
	// unconfined holds the deliveries that can write beyond their target: an
	// Application's destination is only a default, and an ApplicationSet can
	// generate anything. Flux moves every object to its targetNamespace.
	unconfined []*model.Delivery
}

var indexOf = cluster.Derive(func(c *cluster.Cluster) *index {
	x := &index{all: c.Unrendered(), aimedAt: map[string][]*model.Delivery{}, given: map[string][]*model.Delivery{}}
	for _, d := range x.all {
		addOnce(x.aimedAt, d.Target, d)
		if model.IsUnknown(d.Target) {
			x.vagueTarget = append(x.vagueTarget, d)
		}
		if LacksOnlyCharts(d) {
			x.addCharts(d)
		} else {
			x.addManifests(d)
		}
	}
	return x
})

func addOnce(lists map[string][]*model.Delivery, key string, d *model.Delivery) {
	list := lists[key]
	isLast := len(list) > 0 && list[len(list)-1] == d
	if key != "" && !isLast {
		lists[key] = append(list, d)
	}
}

func (x *index) addCharts(d *model.Delivery) {
	x.charts = append(x.charts, d)
	for _, chart := range d.Charts {
		if chart.Rendered {
			continue
		}
		addOnce(x.aimedAt, chart.Namespace, d)
		var values any
		_ = chart.Values.Decode(&values) // It was encoded as JSON.
		cluster.EachString(values, func(text string) { addOnce(x.given, text, d) })
	}
}

func (x *index) addManifests(d *model.Delivery) {
	if d.Kind == model.ApplicationSet {
		x.unconfined = append(x.unconfined, d)
		return
	}
	for _, o := range d.Objects {
		addOnce(x.aimedAt, o.Namespace, d)
	}
	// An Application of cluster-wide objects often names Argo CD's own namespace.
	targetIsFormality := d.App != nil && d.Target == d.Namespace
	switch {
	case d.Target == "" || targetIsFormality:
		x.clusterWide = append(x.clusterWide, d)
	case d.Flux == nil:
		x.unconfined = append(x.unconfined, d)
	}
}

// A group is some of the deliveries that can write where an object belongs.
type group struct {
	deliveries []*model.Delivery
	tied       bool
}

// candidates returns the deliveries that can write where an object belongs, the
// tied ones first. A delivery may be in several groups.
func (x *index) candidates(id model.ID) []group {
	namespace := id.Namespace
	if id.GroupKind == model.NamespaceKind {
		namespace = id.Name
	}
	if namespace == "" {
		return []group{{x.given[id.Name], true}, {x.clusterWide, true}, {x.all, false}}
	}

	mayTarget := slices.DeleteFunc(slices.Clone(x.vagueTarget), func(d *model.Delivery) bool {
		return cluster.Equal(d.Target, namespace) == model.Fails
	})
	var namingBoth []*model.Delivery
	if id.Namespace != "" {
		namingBoth = slices.DeleteFunc(slices.Clone(x.given[id.Name]), func(d *model.Delivery) bool {
			return !slices.Contains(x.given[namespace], d)
		})
	}
	groups := []group{
		{x.aimedAt[namespace], true},
		{mayTarget, true},
		{namingBoth, true},
		{x.clusterWide, true},
		{x.given[namespace], false},
		{x.unconfined, false},
	}
	if id.GroupKind == model.NamespaceKind {
		groups = append(groups, group{x.charts, false}) // A Namespace lies in no chart's namespace.
	}
	return groups
}

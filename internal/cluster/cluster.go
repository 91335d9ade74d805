// Package cluster predicts the cluster that a set of deliveries leaves behind.
// This package indexes its objects and namespaces; each package beneath it
// models one controller or one part of the API server, once, for rules to ask.
package cluster

import (
	"sync"

	"github.com/synclint/synclint/internal/model"
)

// A Cluster is a predicted cluster. Once predicted it does not change.
type Cluster struct {
	*model.Cluster
	// Rendering is the revision that the cluster belongs to.
	Rendering *model.Rendering
	Policy    model.Policy

	// Objects lists what is delivered, in order. An object that several
	// deliveries apply is listed once for each.
	Objects []*model.Object
	// Pods lists the pods that will be created, one for each template.
	Pods []*Pod

	byKind     map[model.GroupKind][]*model.Object
	byID       map[model.ID]*model.Object
	shared     map[model.ID]bool // objects that exist already, or that several deliveries apply
	deliveries map[model.ID]*model.Delivery
	unrendered []*model.Delivery
	namespaces map[string]*Namespace
	sorted     []*Namespace
	peers      map[*model.Cluster]*Cluster
	derived    sync.Map
}

// Index prepares each cluster of a rendering: its objects, and its namespaces
// as their providers write them, before admission.
func Index(r *model.Rendering, policy model.Policy) []*Cluster {
	peers := make(map[*model.Cluster]*Cluster, len(r.Clusters))
	clusters := make([]*Cluster, len(r.Clusters))
	for i, rendered := range r.Clusters {
		c := &Cluster{Cluster: rendered, Rendering: r, Policy: policy, peers: peers}
		c.indexObjects()
		c.indexNamespaces()
		clusters[i] = c
		peers[rendered] = c
	}
	return clusters
}

func (c *Cluster) indexObjects() {
	c.byKind = map[model.GroupKind][]*model.Object{}
	c.byID = map[model.ID]*model.Object{}
	c.shared = map[model.ID]bool{}
	c.deliveries = map[model.ID]*model.Delivery{}
	for _, d := range c.Deliveries {
		c.deliveries[d.ID()] = d
		c.Objects = append(c.Objects, d.Objects...)
		if !d.Complete() {
			c.unrendered = append(c.unrendered, d)
		}
	}
	for _, objects := range [][]*model.Object{c.Objects, c.Existing} {
		for _, o := range objects {
			first := c.byID[o.ID]
			if first == nil {
				c.byID[o.ID] = o
			} else if first.Delivery != o.Delivery {
				c.shared[o.ID] = true
			}
			if first != nil && o.Delivery == nil {
				continue // Git's version replaces the one that exists.
			}
			c.byKind[o.GroupKind] = append(c.byKind[o.GroupKind], o)
		}
	}
}

// OfKind lists the delivered objects of a kind, then the existing ones, whose
// Delivery is nil and which are never themselves faulted.
func (c *Cluster) OfKind(kind model.GroupKind) []*model.Object { return c.byKind[kind] }

// Object returns a delivered or existing object, or nil.
func (c *Cluster) Object(id model.ID) *model.Object { return c.byID[id] }

// OnlyFrom reports whether d is the only source of an object, which is
// therefore absent before d's first sync.
func (c *Cluster) OnlyFrom(d *model.Delivery, id model.ID) bool {
	o := c.byID[id]
	return o != nil && o.Delivery == d && !c.shared[id]
}

// Creates reports whether the first sync of o's delivery has to create it.
func (c *Cluster) Creates(o *model.Object) bool {
	if o.GroupKind == model.NamespaceKind {
		return c.Namespace(o.Name).AbsentBefore(o.Delivery)
	}
	return c.OnlyFrom(o.Delivery, o.ID)
}

// Unrendered lists the deliveries that may apply more than their Objects.
func (c *Cluster) Unrendered() []*model.Delivery { return c.unrendered }

// Delivery returns the delivery into this cluster that has the given ID, or nil.
func (c *Cluster) Delivery(id model.ID) *model.Delivery { return c.deliveries[id] }

// Home returns the cluster that holds a delivery's spec and its controller.
func (c *Cluster) Home(d *model.Delivery) *Cluster { return c.peers[d.Home] }

// Peer returns the prediction for another cluster of the same rendering.
func (c *Cluster) Peer(other *model.Cluster) *Cluster { return c.peers[other] }

// Why explains a string for which model.IsUnknown is true.
func (c *Cluster) Why(s string) model.Gap { return c.Rendering.Placeholders.Why(s) }

// Derive returns a function that builds a view of a cluster on first use and
// keeps it, so that the rules which ask for it share the work.
func Derive[T any](build func(*Cluster) T) func(*Cluster) T {
	key := new(byte)
	return func(c *Cluster) T {
		view, ok := c.derived.Load(key)
		if !ok {
			view, _ = c.derived.LoadOrStore(key, sync.OnceValue(func() T { return build(c) }))
		}
		return view.(func() T)()
	}
}

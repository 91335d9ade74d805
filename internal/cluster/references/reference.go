// Package references resolves the names by which the objects of a cluster refer
// to each other. table.go lists the fields that hold such names, and makers.go
// the objects that a controller makes from another.
package references

import (
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// A Role says what a referrer needs its target for, and so what happens without it.
type Role uint8

// The roles.
const (
	Dependency  Role = iota // Flux waits for it to be ready
	Source                  // Flux reads manifests or a chart from it
	Values                  // Flux reads a release's values from it
	Input                   // Flux reads variables or a decryption key from it
	HealthCheck             // Flux applies the referrer, which is never ready without it
	Project                 // Argo CD syncs nothing without it
	PodInput                // no pod starts without it

	// With the roles from here on, everything syncs but does not work.

	Destination // the cluster that an Application names
	Backend     // the Service that gets a route's traffic
	Parent      // the Gateway that a route attaches to
	Grant       // the role of a binding
	Provider    // what does the referrer's work, such as an issuer
	Scaled      // the workload that an autoscaler scales
)

// Blocks reports whether a sync fails, or no pod starts, without the target.
func (r Role) Blocks() bool { return r < Destination }

// A PartKind says what sort of part of its target a reference names.
type PartKind string

// The kinds of part, as messages call them.
const (
	Key      PartKind = "key"
	Port     PartKind = "port"
	Listener PartKind = "listener"
)

// A Part is a key, port or listener that a reference needs its target to have.
type Part struct {
	Kind PartKind
	Name string
	At   model.Ref
}

// A Reference is one field that names another object.
type Reference struct {
	Role Role
	// From holds the field. Pod is set if the field lies in a pod's spec.
	From *model.Object
	Pod  *cluster.Pod

	Target model.ID
	Parts  []Part
	// At is the field with the name. NamespaceAt and KindAt are those that choose
	// the target's namespace and kind, written or not. Each has no Object if the
	// reference cannot make that choice.
	At, NamespaceAt, KindAt model.Ref

	// Optional is true if the referrer does without its target.
	Optional bool
	// Blocks is true if a sync fails or a pod cannot start without the target.
	Blocks bool
}

// IsFluxObject reports whether the target is a dependency or a source. Only a
// manifest makes those, so no operator is taken to.
func (r *Reference) IsFluxObject() bool { return r.Role == Dependency || r.Role == Source }

// An index holds the references of a cluster, and the names that they can mean.
type index struct {
	cluster *cluster.Cluster
	// targets lists the keys of users in the order of their first use.
	targets []model.ID
	users   map[model.ID][]*Reference
	// deliveries maps a spec in this cluster to its delivery, into whichever cluster.
	deliveries map[model.ID]*model.Delivery
	supply
}

var indexOf = cluster.Derive(func(c *cluster.Cluster) *index {
	x := &index{cluster: c, users: map[model.ID][]*Reference{}, deliveries: map[model.ID]*model.Delivery{}, supply: newSupply()}
	for _, peer := range c.Rendering.Clusters {
		for _, d := range peer.Deliveries {
			if d.Home == c.Cluster && d.Spec != nil {
				x.deliveries[d.ID()] = d
			}
		}
	}
	for _, o := range c.Existing {
		x.addSupplies(newDocument(o))
	}
	for _, o := range c.Objects {
		doc := newDocument(o)
		x.addSupplies(doc)
		if isJudged(o) {
			x.addRows(doc)
			x.addApplication(o)
		}
	}
	x.addBuiltins(c)
	for _, p := range c.Pods {
		x.addPod(p)
	}
	return x
})

// isJudged reports whether a controller applies an object as the repository
// writes it. What a bundle holds, OLM completes.
func isJudged(o *model.Object) bool {
	return o.Delivery != nil && o.Delivery.Bundle == nil && !o.Implied && !cluster.Skipped(o)
}

func (x *index) add(r *Reference) {
	if r.Target.Name == "" {
		return
	}
	if x.users[r.Target] == nil {
		x.targets = append(x.targets, r.Target)
	}
	x.users[r.Target] = append(x.users[r.Target], r)
}

// Users lists the references to an object, optional ones included.
func Users(c *cluster.Cluster, id model.ID) []*Reference { return indexOf(c).users[id] }

// isUnknown reports whether a name is a placeholder, or holds a variable or a
// template that something is yet to fill in.
func isUnknown(name string) bool { return model.IsUnknown(name) || strings.ContainsAny(name, "${<") }

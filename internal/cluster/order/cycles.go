// Package order finds what can never be applied because of the order in which
// controllers work: deliveries that wait for each other, and custom resources
// that keep their own definitions from arriving.
package order

import (
	"bytes"
	"cmp"
	"path"
	"slices"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/flux"
	"github.com/synclint/synclint/internal/model"
)

// A WaitKind says why one delivery waits for another.
type WaitKind uint8

// The kinds of wait.
const (
	// DependsOn holds a delivery back until another is ready.
	DependsOn WaitKind = iota
	// DependsOnCondition is DependsOn with a readyExpr, or of a suspended delivery.
	// Either may be satisfied although the other delivery is held back.
	DependsOnCondition
	// AppliedBy holds a delivery back until its parent has applied its spec.
	AppliedBy
	// ChecksHealth keeps a Kustomization from being ready until another delivery
	// is, by wait or healthChecks.
	ChecksHealth
)

// A Wait is one delivery's waiting for another.
type Wait struct {
	Kind     WaitKind
	From, To *model.Delivery
	// At is the field of From's spec that causes it.
	At model.Ref
}

// A Cycle is a set of deliveries that each wait for all the others.
type Cycle struct {
	// Members are sorted by name, and Waits are one shortest circle among them.
	Members []*model.Delivery
	Waits   []Wait
	// Strict is true if plain dependsOn entries alone close it.
	Strict bool
}

// A state is a delivery's being applied or, later, its being ready.
type state struct {
	delivery *model.Delivery
	ready    bool
}

// An edge leads from a state to one that must come first. wait is nil for the
// edge from a delivery's being ready to its being applied.
type edge struct {
	to   state
	wait *Wait
}

type graph struct {
	states []state
	edges  map[state][]edge
}

// Cycles returns the cycles among the Flux deliveries whose specs a cluster holds.
func Cycles(c *cluster.Cluster) []Cycle {
	g := newGraph(c)
	var cycles []Cycle
	inStrictCycle := map[*model.Delivery]bool{}
	for _, cycle := range g.only(DependsOn).cycles() {
		cycle.Strict = true
		cycles = append(cycles, cycle)
		for _, d := range cycle.Members {
			inStrictCycle[d] = true
		}
	}
	for _, cycle := range g.cycles() {
		if !slices.ContainsFunc(cycle.Members, func(d *model.Delivery) bool { return inStrictCycle[d] }) {
			cycles = append(cycles, cycle)
		}
	}
	return cycles
}

func newGraph(c *cluster.Cluster) *graph {
	var all []*model.Delivery
	byID := map[model.ID]*model.Delivery{}
	for _, peer := range c.Rendering.Clusters {
		for _, d := range peer.Deliveries {
			if d.Home == c.Cluster && d.Reconciled() != nil {
				all = append(all, d)
				byID[d.ID()] = d
			}
		}
	}
	slices.SortFunc(all, byName)
	g := &graph{edges: map[state][]edge{}}
	for _, d := range all {
		applied := state{d, false}
		ready := state{d, true}
		g.states = append(g.states, applied, ready)
		g.edges[ready] = append(g.edges[ready], edge{to: applied})
		g.addDependencies(d, byID)
		g.addHealthChecks(d, byID)
		g.addParent(d)
	}
	return g
}

func byName(a, b *model.Delivery) int { return cmp.Compare(a.String(), b.String()) }

func (g *graph) add(w Wait) {
	from := state{w.From, w.Kind == ChecksHealth}
	to := state{w.To, w.Kind != AppliedBy}
	g.edges[from] = append(g.edges[from], edge{to, &w})
}

func (g *graph) addDependencies(d *model.Delivery, byID map[model.ID]*model.Delivery) {
	spec := d.Reconciled()
	conditions := readyExpressions(d.Spec)
	for i, ref := range spec.DependsOn {
		on := byID[d.Spec.GroupKind.ID(cmp.Or(ref.Namespace, d.Namespace), ref.Name)]
		if on == nil {
			continue
		}
		kind := DependsOn
		if conditions[i] != "" || spec.Suspend {
			kind = DependsOnCondition
		}
		g.add(Wait{kind, d, on, d.Spec.At("spec", "dependsOn", model.Index(i), "name")})
	}
}

// readyExpressions returns the readyExpr of each dependsOn entry, by its index.
func readyExpressions(o *model.Object) map[int]string {
	if !bytes.Contains(o.JSON, []byte(`"readyExpr"`)) {
		return nil
	}
	spec, _ := model.SpecOf[struct {
		DependsOn []struct {
			ReadyExpr string `json:"readyExpr"`
		} `json:"dependsOn"`
	}](o)
	expressions := map[int]string{}
	for i, entry := range spec.DependsOn {
		expressions[i] = entry.ReadyExpr
	}
	return expressions
}

// addHealthChecks follows checkHealth in kustomization_controller.go, which
// ignores healthChecks under wait, and never waits for the Kustomization itself.
func (g *graph) addHealthChecks(d *model.Delivery, byID map[model.ID]*model.Delivery) {
	if d.Flux == nil || d.Flux.Wait || d.Flux.KubeConfig != nil {
		return
	}
	for i, ref := range d.Flux.HealthChecks {
		for _, kind := range []model.GroupKind{model.KustomizationKind, model.HelmReleaseKind} {
			checked := byID[kind.ID(ref.Namespace, ref.Name)]
			if ref.Kind == kind.Kind && checked != nil && checked != d {
				g.add(Wait{ChecksHealth, d, checked, d.Spec.At("spec", "healthChecks", model.Index(i), "name")})
			}
		}
	}
}

func (g *graph) addParent(d *model.Delivery) {
	parent := d.Parent
	if parent == nil || parent == d || parent.Reconciled() == nil || parent.Home != d.Home {
		return
	}
	if !isBootstrappedWith(d, parent) {
		g.add(Wait{AppliedBy, d, parent, d.Spec.At("metadata", "name")})
	}
	if parent.Flux != nil && parent.Flux.Wait {
		g.add(Wait{ChecksHealth, parent, d, parent.Spec.At("spec", "wait")})
	}
}

// isBootstrappedWith reports whether a delivery stands in one directory with a
// parent that is applied by hand and depends on it. People then apply the whole
// directory, so the delivery does not wait for its parent to apply it again.
func isBootstrappedWith(d, parent *model.Delivery) bool {
	dirOf := func(d *model.Delivery) string { return path.Dir(d.Spec.At("metadata", "name").Locate().File) }
	return parent.AppliedByHand() && flux.DependsOn(parent, d) && dirOf(d) == dirOf(parent)
}

// only returns the graph without the waits of other kinds.
func (g *graph) only(kind WaitKind) *graph {
	kept := &graph{states: g.states, edges: map[state][]edge{}}
	for from, edges := range g.edges {
		kept.edges[from] = slices.DeleteFunc(slices.Clone(edges), func(e edge) bool { return e.wait != nil && e.wait.Kind != kind })
	}
	return kept
}

func (g *graph) cycles() []Cycle {
	var cycles []Cycle
	for _, component := range g.components() {
		if len(component) == 1 {
			continue // No state has an edge to itself.
		}
		slices.SortStableFunc(component, func(a, b state) int { return byName(a.delivery, b.delivery) })
		cycle := Cycle{Waits: g.shortestCircle(component)}
		for _, s := range component {
			cycle.Members = append(cycle.Members, s.delivery)
		}
		cycle.Members = slices.Compact(cycle.Members)
		cycles = append(cycles, cycle)
	}
	return cycles
}

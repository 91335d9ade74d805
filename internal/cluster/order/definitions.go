package order

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/argocd"
	"github.com/synclint/synclint/internal/cluster/flux"
	"github.com/synclint/synclint/internal/model"
)

// An Obstacle says how a custom resource keeps its definition from arriving.
type Obstacle uint8

// The obstacles.
const (
	// FluxWaits is a definition from a delivery that Flux starts only after it
	// has applied the resource's.
	FluxWaits Obstacle = iota
	// SameRelease is a definition among the templates or hooks of the resource's chart.
	SameRelease
	// LaterWave is a definition that the resource's Application applies in a later
	// wave or phase, itself or through a child.
	LaterWave
	// DryRun is a definition from a child of the resource's Application, which the
	// failed dry run of the resource keeps from being applied.
	DryRun
)

// A Deadlock is a custom resource that cannot be applied without its definition,
// which is not applied until the resource is.
type Deadlock struct {
	Obstacle             Obstacle
	Resource, Definition *model.Object
}

// Deadlocks returns the deadlocks of a cluster that starts empty: the first for
// each delivery and kind.
func Deadlocks(c *cluster.Cluster) []Deadlock {
	definitions := map[string][]*model.Object{}
	for _, crd := range c.OfKind(model.CRDKind) {
		definitions[crd.Name] = append(definitions[crd.Name], crd)
	}
	if len(definitions) == 0 {
		return nil
	}
	type use struct {
		delivery *model.Delivery
		kind     model.GroupKind
	}
	var deadlocks []Deadlock
	found := map[use]bool{}
	order := flux.NewOrder(c)
	for _, o := range c.Objects {
		copies := definitions[o.Resource+"."+o.Group]
		if len(copies) == 0 || found[use{o.Delivery, o.GroupKind}] || !isAppliedAtFirst(o) || comesWithController(o.GroupKind) {
			continue
		}
		arrives := func(crd *model.Object) bool {
			_, blocked := obstacle(order, o, crd)
			return !blocked
		}
		if !slices.ContainsFunc(copies, arrives) {
			found[use{o.Delivery, o.GroupKind}] = true
			how, _ := obstacle(order, o, copies[0])
			deadlocks = append(deadlocks, Deadlock{how, o, copies[0]})
		}
	}
	return deadlocks
}

// isAppliedAtFirst reports whether the first sync of an object's delivery applies
// it. A chart that asks whether an API is served leaves its resources out until it is.
func isAppliedAtFirst(o *model.Object) bool {
	inGroup := func(api string) bool { return strings.HasPrefix(api, o.Group+"/") }
	return !o.Implied && o.Stage != model.LateHook && !cluster.Skipped(o) && !slices.ContainsFunc(o.Delivery.AskedAPIs, inGroup)
}

// comesWithController reports whether a kind is Flux's or Argo CD's own. It is
// defined before they apply anything, even if they go on to manage themselves.
func comesWithController(kind model.GroupKind) bool {
	argoKinds := []model.GroupKind{model.ApplicationKind, model.ApplicationSetKind, model.AppProjectKind, model.ArgoCDKind}
	isFlux := strings.HasSuffix(kind.Group, ".fluxcd.io") || kind.Group == model.FluxInstanceKind.Group
	return isFlux || slices.Contains(argoKinds, kind)
}

// obstacle returns how a resource blocks one copy of its definition, if it does.
func obstacle(order *flux.Order, o, crd *model.Object) (Obstacle, bool) {
	d := o.Delivery
	switch {
	case crd.Delivery == nil || d.Spec == nil:
		return 0, false
	case d.App != nil:
		return argoObstacle(o, crd)
	case crd.Delivery != d:
		return FluxWaits, d.Reconciled() != nil && order.Waits(crd.Delivery, d)
	}
	return SameRelease, d.Release != nil && !helmDefinesFirst(o, crd)
}

// helmDefinesFirst follows Helm's install. It applies the crds directory, looks
// up the kinds of all the templates at once, and that of a hook only as it runs it.
func helmDefinesFirst(o, crd *model.Object) bool {
	weight := func(hook *model.Object) int { return number(hook.Annotation("helm.sh/hook-weight")) }
	switch {
	case crd.Stage == model.ChartCRD:
		return true
	case o.Stage.IsHook() && o.Stage == crd.Stage:
		return weight(crd) <= weight(o)
	}
	return o.Stage == model.PostHook
}

// argoObstacle follows gitops-engine's getSyncTasks. It tries a dry run of every
// object first, except those whose definition is among the Application's own.
func argoObstacle(o, crd *model.Object) (Obstacle, bool) {
	// carrier is what the resource's Application applies to bring the definition about.
	carrier := crd
	for d := crd.Delivery; d != o.Delivery; d = d.Parent {
		if d.Parent == nil {
			return 0, false // Other Applications are not ordered, and retry.
		}
		carrier = d.Spec
	}
	if carrier != crd && !skipsDryRun(o) {
		return DryRun, true
	}
	isLater := cmp.Or(cmp.Compare(phase(carrier), phase(o)), cmp.Compare(wave(carrier), wave(o))) > 0
	return LaterWave, isLater
}

// SkipDryRunOption lets Argo CD sync although the kind of an object is not defined yet.
const SkipDryRunOption = "SkipDryRunOnMissingResource=true"

func skipsDryRun(o *model.Object) bool {
	own := o.Annotation(argocd.SyncOptionsKey)
	if model.IsUnknown(own) || slices.Contains(argocd.CommaList(own), SkipDryRunOption) {
		return true
	}
	return slices.Contains(o.Delivery.App.SyncPolicy.SyncOptions, SkipDryRunOption) && argocd.Version(o.Delivery).AtLeast(3, 1)
}

// phase numbers PreSync, Sync and PostSync in their order.
func phase(o *model.Object) int {
	hooks := argocd.CommaList(o.Annotation("argocd.argoproj.io/hook"))
	switch {
	case o.Stage == model.PreHook:
		return 0
	case !o.Stage.IsHook() || slices.Contains(hooks, "Sync"):
		return 1
	}
	return 2
}

// wave falls back on Helm's weight, as Argo CD does.
func wave(o *model.Object) int {
	return number(cmp.Or(o.Annotation("argocd.argoproj.io/sync-wave"), o.Annotation("helm.sh/hook-weight")))
}

func number(text string) int {
	n, _ := strconv.Atoi(text) // Both controllers take what is no number for 0.
	return n
}

package rules

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/flux"
	"github.com/synclint/synclint/internal/cluster/order"
	"github.com/synclint/synclint/internal/cluster/reach"
	"github.com/synclint/synclint/internal/model"
)

//go:embed dependency-order.md
var dependencyOrderDoc string

var dependencyOrder = &analyzer.Rule{
	Name: "dependency-order",
	Doc:  dependencyOrderDoc,
	Run:  checkDependencyOrder,
}

func checkDependencyOrder(p *analyzer.Pass) {
	for _, cycle := range order.Cycles(p.Cluster) {
		p.Report(cycleFinding(p, cycle))
	}
	// The resources of one delivery that block one other are one fault.
	reported := map[[2]*model.Delivery]bool{}
	for _, deadlock := range order.Deadlocks(p.Cluster) {
		pair := [2]*model.Delivery{deadlock.Resource.Delivery, deadlock.Definition.Delivery}
		if !reported[pair] {
			reported[pair] = true
			reportDeadlock(p, deadlock)
		}
	}
}

func reportDeadlock(p *analyzer.Pass, deadlock order.Deadlock) {
	f := deadlockFinding(deadlock)
	mention, bootstrapped := installedFirst(p.Cluster, deadlock.Definition.Delivery)
	isNew := bringsDefinition(p, deadlock)
	switch {
	case bootstrapped && !isNew:
		p.CannotCheck(deadlock.Resource.ID, "that the CRD of "+deadlock.Resource.String()+" comes first", model.Gap{
			Kind:   model.Outside,
			At:     mention.At,
			Reason: fmt.Sprintf("%s seems to install its chart on a new cluster", mention.Tool),
			Remedy: "list the CRD under existing in the configuration",
		})
		return
	case bootstrapped:
		f.Doubts = []model.Doubt{model.Unless("%s installs the CRD first (%s has its chart's name)", mention.Tool, mention.File)}
	case !isNew:
		f.Doubts = []model.Doubt{model.Unless("the cluster has the CRD already")}
	}
	p.Report(f)
}

// installedFirst returns where Helmfile or Terraform names a chart of a delivery.
// People install a few charts that way before a controller takes them over.
func installedFirst(c *cluster.Cluster, d *model.Delivery) (model.Mention, bool) {
	for _, chart := range d.Charts {
		for _, mention := range c.Rendering.Beside.Mentions(chart.Name) {
			if mention.Tool != model.Script {
				return mention, true
			}
		}
	}
	return model.Mention{}, false
}

var waitVerbs = map[order.WaitKind]string{
	order.DependsOn:          "depends on",
	order.DependsOnCondition: "depends on",
	order.AppliedBy:          "is applied by",
	order.ChecksHealth:       "waits for the health of",
}

func cycleFinding(p *analyzer.Pass, cycle order.Cycle) analyzer.Finding {
	start := waitToBlame(p, cycle.Waits)
	waits := slices.Concat(cycle.Waits[start:], cycle.Waits[:start])
	first := waits[0]
	f := analyzer.Finding{
		Severity: model.Error,
		With:     cycle.Members,
		Subject:  cycle.Members[0].ID(),
		Key:      "cycle",
		Message:  fmt.Sprintf("%s will wait for ever: it %s", first.From, describeCircle(waits)),
		At:       first.At,
		Why:      "Flux applies nothing of a delivery until each of its dependencies is ready",
		Help:     "remove one of the dependsOn entries",
		Via:      first.From,
	}
	var others []string
	for _, d := range cycle.Members {
		if !slices.ContainsFunc(waits, func(w order.Wait) bool { return w.From == d }) {
			others = append(others, d.String())
		}
	}
	if others != nil {
		f.Message += "; the cycle also takes in " + joinNames(others)
	}
	for _, w := range waits[1:] {
		f.Related = append(f.Related, analyzer.Related{At: w.At, Message: fmt.Sprintf("%s %s %s", w.From.Name, waitVerbs[w.Kind], w.To.Name)})
	}
	if !cycle.Strict {
		f.Doubts = []model.Doubt{model.Unless("one of them is ready from before, as on a running cluster")}
		f.Help = "remove one of the dependsOn entries, or stop the parent from waiting for what depends on it"
	}
	return f
}

// waitToBlame returns the index of the dependsOn entry that the change adds, or
// else of the first one.
func waitToBlame(p *analyzer.Pass, waits []order.Wait) int {
	isEntry := func(w order.Wait) bool { return w.Kind == order.DependsOn || w.Kind == order.DependsOnCondition }
	isNewEntry := func(w order.Wait) bool {
		if p.Base == nil || !isEntry(w) {
			return false
		}
		before := p.Base.Delivery(w.From.ID())
		return before == nil || !flux.DependsOn(before, w.To)
	}
	if i := slices.IndexFunc(waits, isNewEntry); i >= 0 {
		return i
	}
	return max(0, slices.IndexFunc(waits, isEntry))
}

// describeCircle continues a sentence about the first delivery of a circle:
// "depends on Kustomization a/db, which depends on it".
func describeCircle(waits []order.Wait) string {
	if len(waits) == 1 {
		return waitVerbs[waits[0].Kind] + " itself"
	}
	var steps []string
	for _, w := range waits {
		target := w.To.String()
		if w.To == waits[0].From {
			target = w.To.Name
		}
		steps = append(steps, waitVerbs[w.Kind]+" "+target)
	}
	return strings.Join(steps, ", which ")
}

func deadlockFinding(deadlock order.Deadlock) analyzer.Finding {
	o := deadlock.Resource
	crd := deadlock.Definition
	d := o.Delivery
	f := analyzer.Finding{
		Severity: model.Error,
		Absent:   []model.ID{crd.ID},
		With:     []*model.Delivery{crd.Delivery},
		Subject:  d.ID(),
		Key:      "definitions of " + crd.Delivery.String(),
		At:       o.At("kind"),
		Related:  []analyzer.Related{{At: crd.At("metadata", "name"), Message: "the CRD comes from here"}},
		Via:      d,
	}
	var origin string
	switch deadlock.Obstacle {
	case order.FluxWaits:
		origin = fmt.Sprintf("comes from %s, which Flux starts only afterwards", crd.Delivery)
		f.Why = "Flux applies nothing of a delivery while the kind of one of its objects is unknown"
		f.Help = fmt.Sprintf("move the %s to a Kustomization that is applied after %s", o.Kind, crd.Delivery)
	case order.SameRelease:
		origin = "is one of the same chart's templates"
		f.Why = "Helm looks up every kind before it applies any template"
		f.Help = "move the CRD to the chart's crds directory or to a release of its own, or make the resource a post-install hook"
	case order.LaterWave:
		origin = "arrives in a later wave or phase"
		f.Why = "Argo CD ends a sync at the first wave that fails"
		f.Help = fmt.Sprintf("give the %s a later sync-wave than what brings its CRD", o.Kind)
	case order.DryRun:
		origin = fmt.Sprintf("comes from its child, %s", crd.Delivery)
		f.Why = "Argo CD tries a dry run of every wave before it applies the first"
		f.Help = fmt.Sprintf("annotate the %s with argocd.argoproj.io/sync-options: %s", o.Kind, order.SkipDryRunOption)
	}
	f.Message = fmt.Sprintf("%s cannot be applied: it holds %s, whose CRD %s", d, o.ID, origin)
	return f
}

// bringsDefinition reports whether the base is known to lack a CRD.
func bringsDefinition(p *analyzer.Pass, deadlock order.Deadlock) bool {
	crd := deadlock.Definition.ID
	if p.Base == nil || p.Base.Object(crd) != nil || len(p.Base.OfKind(deadlock.Resource.GroupKind)) > 0 {
		return false
	}
	_, mayHave := reach.Find(p.Base, crd)
	return !mayHave
}

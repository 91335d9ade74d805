package rules

import (
	_ "embed"
	"fmt"
	"slices"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/apiserver"
	"github.com/synclint/synclint/internal/cluster/references"
	"github.com/synclint/synclint/internal/cluster/variables"
	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/model"
)

//go:embed variable-unsubstituted.md
var variableUnsubstitutedDoc string

var variableUnsubstituted = &analyzer.Rule{
	Name:       "variable-unsubstituted",
	Doc:        variableUnsubstitutedDoc,
	Supersedes: []string{"invalid-object", "namespace-missing"},
	Run:        checkVariableUnsubstituted,
}

// An unsubstituted is a Kustomization that leaves variables as they are written.
type unsubstituted struct {
	delivery *model.Delivery
	uses     []variables.Use
	// refused are the uses that the API server refuses, among them those that a
	// chart prints from its values.
	refused []variables.Use
}

func checkVariableUnsubstituted(p *analyzer.Pass) {
	// undecided holds those of which the base does not show that they should substitute.
	var undecided []unsubstituted
	for _, d := range p.Cluster.Deliveries {
		uses := slices.DeleteFunc(variables.Unsubstituted(p.Cluster, d), func(use variables.Use) bool { return isReportedElsewhere(p.Cluster, use) })
		if len(uses) == 0 {
			continue
		}
		u := unsubstituted{d, uses, refusedUses(p.Cluster, uses)}
		if substitutedBefore(p.Base, d) {
			p.Report(unsubstitutedFinding(p.Cluster, u))
		} else {
			undecided = append(undecided, u)
		}
	}
	// So many are more likely to get their postBuild from outside than to lack it.
	const many = 3
	if len(undecided) >= many {
		p.Report(widespreadFinding(p.Cluster, undecided))
		return
	}
	for _, u := range undecided {
		p.Report(unsubstitutedFinding(p.Cluster, u))
	}
}

// isReportedElsewhere tells a label, which invalid-metadata judges, and the path
// of a Kustomization, for which there is a render-error.
func isReportedElsewhere(c *cluster.Cluster, use variables.Use) bool {
	path := use.At.Path
	if len(path) >= 3 && path[len(path)-3:].HasPrefix("metadata", "labels") {
		return true
	}
	child := references.DeliveryOf(c, use.At.Object.ID)
	return path.HasPrefix("spec", "path") && child != nil && len(child.Failures) > 0
}

func substitutedBefore(base *cluster.Cluster, d *model.Delivery) bool {
	if base == nil {
		return false
	}
	before := base.Delivery(d.ID())
	return before != nil && variables.Substitutes(before)
}

// refusedUses returns the uses that the API server refuses, or that name an image.
// It follows those in a HelmRelease into what its chart prints.
func refusedUses(c *cluster.Cluster, uses []variables.Use) []variables.Use {
	all := slices.Clone(uses)
	names := map[string]bool{}
	for _, use := range uses {
		names[use.Name] = true
	}
	followed := map[*model.Delivery]bool{}
	for _, use := range uses {
		release := c.Delivery(use.At.Object.ID)
		if release == nil || release.Release == nil || followed[release] {
			continue
		}
		followed[release] = true
		for _, o := range release.Objects {
			all = append(all, variables.In(c, o)...)
		}
	}
	var refused []variables.Use
	for _, use := range all {
		if names[use.Name] && (use.IsImage() || isRefused(c, use)) {
			refused = append(refused, use)
		}
	}
	return refused
}

func isRefused(c *cluster.Cluster, use variables.Use) bool {
	for _, refusal := range apiserver.Refusals(c, use.At.Object) {
		if slices.Equal(refusal.Path, use.At.Path) {
			return true
		}
	}
	return false
}

// causes returns the faults that less specific rules see in the variables.
func (u unsubstituted) causes() []analyzer.Cause {
	var causes []analyzer.Cause
	for _, use := range slices.Concat(u.uses, u.refused) {
		o := use.At.Object
		causes = append(causes, analyzer.Cause{Object: o.ID, Key: cluster.Key{Name: use.At.Path.String()}})
		if use.At.Path.HasPrefix("metadata", "namespace") {
			causes = append(causes, analyzer.Cause{Object: model.NamespaceKind.ID("", o.Namespace)})
		}
	}
	return causes
}

// consequence returns the impact, and what happens to the object of the gravest use.
func (u unsubstituted) consequence() (model.Severity, string) {
	switch {
	case len(u.refused) == 0:
		return model.Warning, "gets that text in place of the value"
	case u.refused[0].IsImage():
		return model.Error, "has no image to pull"
	}
	return model.Error, "is refused by the API server"
}

func unsubstitutedFinding(c *cluster.Cluster, u unsubstituted) analyzer.Finding {
	d := u.delivery
	uses := slices.Concat(u.refused, u.uses)
	first := uses[0]
	impact, outcome := u.consequence()
	definition, _ := variables.Defined(c, first.Name)
	f := analyzer.Finding{
		Severity: impact,
		Subject:  d.ID(),
		Causes:   u.causes(),
		Message:  fmt.Sprintf("%s substitutes no variables and leaves %s as written, so %s %s", d, describeVariables(uses), first.At.Object.ID, outcome),
		At:       d.Spec.At("spec", "postBuild"),
		Label:    "defines no variables under postBuild",
		Related:  relatedVariableUses(uses),
		Why:      "a Kustomization does not inherit the variables of the one that applies it",
		Help:     fmt.Sprintf("add postBuild as %s has it; if a shell or a program is to expand the variable, annotate the object with %ssubstitute: disabled", definition.User, cluster.FluxPrefix),
		Via:      d,
	}
	f.Related = append(f.Related, analyzer.Related{At: definition.At, Message: fmt.Sprintf("%s gets %s here", definition.User.Name, first.Name)})
	if from := definition.From; from.Name != "" && from.Namespace == d.Namespace {
		f.Snippet = fmt.Sprintf("postBuild:\n  substituteFrom:\n    - kind: %s\n      name: %s", from.Kind, from.Name)
	}
	return f
}

func widespreadFinding(c *cluster.Cluster, all []unsubstituted) analyzer.Finding {
	var (
		names  []string
		uses   []variables.Use
		causes []analyzer.Cause
	)
	for _, u := range all {
		names = append(names, qualifiedName(u.delivery.ID()))
		uses = append(uses, u.uses...)
		causes = append(causes, u.causes()...)
	}
	first := all[0].delivery
	definition, _ := variables.Defined(c, uses[0].Name)
	return analyzer.Finding{
		Severity: model.Warning,
		Doubts:   []model.Doubt{model.Unless("something outside the repository adds their postBuild")},
		Subject:  first.Top().ID(),
		Key:      "many",
		Causes:   causes,
		Message:  fmt.Sprintf("Kustomizations %s substitute no variables and leave %s as written", display.And(names), describeVariables(uses)),
		At:       first.Spec.At("spec", "postBuild"),
		Related:  relatedVariableUses(uses),
		Why:      "a Kustomization does not inherit the variables of the one that applies it",
		Help:     fmt.Sprintf("add postBuild to each as %s has it, or patch it in from the Kustomization that applies them", definition.User),
		Via:      first,
	}
}

func describeVariables(uses []variables.Use) string {
	var names []string
	for _, use := range uses {
		if name := "${" + use.Name + "}"; !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return display.And(names)
}

func relatedVariableUses(uses []variables.Use) []analyzer.Related {
	const shown = 3
	var related []analyzer.Related
	for i, use := range uses {
		isSameField := func(other variables.Use) bool {
			return other.At.Object == use.At.Object && slices.Equal(other.At.Path, use.At.Path)
		}
		if len(related) < shown && !slices.ContainsFunc(uses[:i], isSameField) {
			related = append(related, analyzer.Related{At: use.At, Message: fmt.Sprintf("${%s} stays as written", use.Name)})
		}
	}
	return related
}

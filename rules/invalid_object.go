package rules

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/apiserver"
	"github.com/synclint/synclint/internal/cluster/apiserver/builtin"
	"github.com/synclint/synclint/internal/cluster/apiserver/fault"
	"github.com/synclint/synclint/internal/model"
)

//go:embed invalid-object.md
var invalidObjectDoc string

var invalidObject = &analyzer.Rule{
	Name: "invalid-object",
	Doc:  invalidObjectDoc,
	Run:  checkInvalidObject,
}

func checkInvalidObject(p *analyzer.Pass) {
	undefinedGroups := map[string]bool{}
	unfilledListed := false
	verdicts := apiserver.JudgeAll(p.Cluster, p.Base)
	isOldCluster := looksOld(p.Cluster, verdicts)
	for i, verdict := range verdicts {
		o := p.Cluster.Objects[i]
		problems := slices.DeleteFunc(verdict.Problems, func(problem apiserver.Problem) bool {
			return reportedByAnotherRule(p.Cluster, o, problem)
		})
		if isOldCluster && len(problems) == 1 && isRemovedVersion(o, problems[0]) {
			p.Report(removedVersionNote(o, verdict, problems[0]))
			continue
		}
		if o.Overwrites != nil {
			p.Report(overwrittenFinding(o))
			problems = slices.DeleteFunc(problems, isLeftOver)
		}
		reportProblems(p, o, verdict, problems)
		if len(verdict.Unfilled) > 0 && !unfilledListed {
			unfilledListed = true
			listUnfilledValues(p, o, verdict.Unfilled[0])
		}
		if verdict.Obstacle != apiserver.NoDefinition {
			listObstacle(p, o, verdict)
		} else if !undefinedGroups[o.Group] {
			undefinedGroups[o.Group] = true
			listUndefinedGroup(p, o)
		}
	}
	checkReleaseRecords(p)
	listUnevaluatedPolicies(p)
}

func checkReleaseRecords(p *analyzer.Pass) {
	for _, d := range p.Cluster.Deliveries {
		size, oversized := apiserver.OversizedRecord(d)
		if !oversized {
			continue
		}
		p.Report(analyzer.Finding{
			Severity: model.Error,
			Subject:  d.ID(),
			Key:      "record",
			Message:  fmt.Sprintf("%s will fail: its record takes about %d bytes or more when compressed, and the limit is %d (1 MiB)", d, size, apiserver.RecordLimit),
			At:       d.Spec.At("metadata", "name"),
			Why:      "Helm stores all that a release renders in one Secret",
			Help:     "move the largest objects out of the chart, or split the release",
			Via:      d,
		})
	}
}

// problemFinding words a problem. siblings are further unknown keys beside its own.
func problemFinding(o *model.Object, verdict apiserver.Verdict, problem apiserver.Problem, siblings []string) analyzer.Finding {
	impact := model.Error
	if problem.Outcome == fault.Dropped {
		impact = model.Warning
		if len(siblings) == 0 && losesNothing(o, problem) {
			impact = model.Note
		}
	}
	return findingWithImpact(impact, o, verdict, problem, siblings)
}

func findingWithImpact(impact model.Severity, o *model.Object, verdict apiserver.Verdict, problem apiserver.Problem, siblings []string) analyzer.Finding {
	if holdsSecret(o, problem.Path) {
		problem = withoutValue(problem)
	}
	f := analyzer.Finding{
		Severity: impact,
		Doubts:   problem.Doubts,
		Subject:  o.ID,
		Key:      problemKey(problem),
		Causes:   []analyzer.Cause{{Object: o.ID, Key: cluster.Key{Name: problem.Path.String()}}},
		Message:  problemMessage(o, problem, siblings),
		At:       problemPlace(o, problem),
		Why:      problemReason(o, verdict, problem),
		Via:      o.Delivery,
	}
	f.Help, f.Fix = problemRemedy(o, problem)
	if impact == model.Error {
		f.Doubts = slices.Concat(f.Doubts, o.Delivery.FieldDoubts(o, problem.Path))
	}
	if problem.MayBePatch {
		f.Absent = []model.ID{o.ID}
	}
	if verdict.Definition != nil {
		f.Related = []analyzer.Related{{At: verdict.Definition.At("metadata", "name"), Message: "its definition"}}
	}
	return f
}

// holdsSecret reports whether a field's value must not be shown.
func holdsSecret(o *model.Object, path model.Path) bool {
	isData := slices.Contains(path, "data") || slices.Contains(path, "stringData")
	return isData && (o.GroupKind == model.SecretKind || strings.Contains(o.Kind, "Secret"))
}

// withoutValue removes a problem's value, and any suggestion that would betray it.
func withoutValue(problem apiserver.Problem) apiserver.Problem {
	switch {
	case needsOnlyOtherQuotes(problem) && problem.Meant.Type == model.String:
		problem.Meant = &model.Value{}
	case problem.Kind != fault.UnknownField:
		problem.Meant = nil
	}
	problem.Value = ""
	return problem
}

// problemKey leaves out list indices, which change when items are added.
func problemKey(problem apiserver.Problem) string {
	path := slices.DeleteFunc(slices.Clone(problem.Path), fault.IsIndex)
	if problem.Value == "" {
		return path.String()
	}
	return path.String() + "=" + problem.Value
}

// listUndefinedGroup lists the resources of one API group as a single entry.
func listUndefinedGroup(p *analyzer.Pass, first *model.Object) {
	p.Unverified(model.CRDKind.ID("", first.Group), model.Gap{
		Kind:   model.Outside,
		At:     first.At("apiVersion"),
		Reason: fmt.Sprintf("cannot check the fields of resources in %s: their CustomResourceDefinition is not at hand", first.Group),
		Remedy: "fetch the chart that installs it, or list its manifest under existing in the configuration",
	})
}

// listUnfilledValues lists all of a cluster's placeholders as a single entry.
func listUnfilledValues(p *analyzer.Pass, first *model.Object, field model.Path) {
	p.Unverified(first.ID, model.Gap{
		Kind:   model.Outside,
		At:     first.At(field...),
		Reason: "cannot check the values that a plugin or a script fills in, here and wherever else they stand",
		Remedy: "make sure that the tool runs before the objects are applied",
	})
}

func listObstacle(p *analyzer.Pass, o *model.Object, verdict apiserver.Verdict) {
	var gap model.Gap
	switch verdict.Obstacle {
	case apiserver.DefinitionsDisagree:
		gap.At = verdict.Definition.At("metadata", "name")
		gap.Reason = fmt.Sprintf("the cluster's copies of %s disagree about them", verdict.Definition)
		gap.Remedy = "deliver each CustomResourceDefinition once"
	case apiserver.DefinitionMayBeReplaced:
		gap.Kind = model.Outside
		gap.At = verdict.Definition.At("metadata", "name")
		gap.Reason = fmt.Sprintf("%s does not allow them, but looks written by hand, and a chart that was not rendered may replace it", verdict.Definition)
		gap.Remedy = "run synclint fetch, or lint with --fetch"
	case apiserver.NewerKubernetes:
		gap = model.Gap{Kind: model.Outside, At: o.At("apiVersion"), Remedy: "upgrade synclint"}
		gap.Reason = fmt.Sprintf("Kubernetes %s may have fields and values that 1.%d lacks", p.Cluster.Kubernetes, builtin.NewestMinor)
	case apiserver.NewerController:
		gap = model.Gap{Kind: model.Outside, At: o.At("apiVersion"), Remedy: "upgrade synclint, or deliver the controller's CustomResourceDefinitions"}
		gap.Reason = "its controller is newer than those whose fields synclint knows"
	default:
		return
	}
	p.CannotCheck(o.ID, "some fields of "+o.String(), gap)
}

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
	for _, o := range p.Cluster.Objects {
		verdict := apiserver.Judge(p.Cluster, p.Base, o)
		for _, problem := range verdict.Problems {
			if !reportedByAnotherRule(p.Cluster, o, problem) {
				p.Report(problemFinding(o, verdict, problem))
			}
		}
		if verdict.Obstacle != apiserver.NoDefinition {
			listObstacle(p, o, verdict)
		} else if !undefinedGroups[o.Group] {
			undefinedGroups[o.Group] = true
			listUndefinedGroup(p, o)
		}
	}
	listUnevaluatedPolicies(p)
}

func problemFinding(o *model.Object, verdict apiserver.Verdict, problem apiserver.Problem) analyzer.Finding {
	impact := model.Error
	if problem.Outcome == fault.Dropped {
		impact = model.Warning
	}
	if holdsSecret(o, problem.Path) {
		problem.Value = ""
		if problem.Kind != fault.UnknownField {
			problem.Meant = nil
		}
	}
	f := analyzer.Finding{
		Severity: impact,
		Doubts:   problem.Doubts,
		Subject:  o.ID,
		Key:      problemKey(problem),
		Causes:   []analyzer.Cause{{Object: o.ID, Key: cluster.Key{Name: problem.Path.String()}}},
		Message:  problemMessage(o, problem),
		At:       problemPlace(o, problem),
		Why:      problemReason(o, verdict, problem),
		Via:      o.Delivery,
	}
	f.Help, f.Fix = problemRemedy(o, problem)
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

func listObstacle(p *analyzer.Pass, o *model.Object, verdict apiserver.Verdict) {
	var gap model.Gap
	switch verdict.Obstacle {
	case apiserver.DefinitionsDisagree:
		gap.At = verdict.Definition.At("metadata", "name")
		gap.Reason = fmt.Sprintf("the cluster's copies of %s disagree about them", verdict.Definition)
		gap.Remedy = "deliver each CustomResourceDefinition once"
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

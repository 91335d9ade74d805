package rules

import (
	_ "embed"
	"fmt"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/argocd"
	"github.com/synclint/synclint/internal/model"
)

//go:embed argocd-project-denied.md
var argocdProjectDeniedDoc string

var argocdProjectDenied = &analyzer.Rule{
	Name:       "argocd-project-denied",
	Doc:        argocdProjectDeniedDoc,
	Supersedes: []string{"impersonation-rbac"},
	Run:        checkArgocdProjectDenied,
}

// absentProjectGap says why a project that no root applies cannot be checked.
func absentProjectGap(c *cluster.Cluster, project model.ID, at model.Place) model.Gap {
	why := "it is not in the repository"
	if manifests := c.Rendering.Beside.Defining(model.AppProjectKind, project.Name); len(manifests) > 0 {
		why = "no root applies its manifest in " + manifests[0].At().Locate().File
	}
	return model.Gap{
		At:     at,
		Reason: fmt.Sprintf("cannot check what %s allows: %s", project, why),
		Remedy: "list the AppProject under existing in the configuration",
	}
}

func checkArgocdProjectDenied(p *analyzer.Pass) {
	undecided := map[string]bool{}
	unverified := func(project model.ID, gap model.Gap) {
		if !undecided[gap.Reason] {
			undecided[gap.Reason] = true
			p.Unverified(project, gap)
		}
	}
	for _, app := range argocd.Apps(p.Cluster) {
		id, project := argocd.ProjectOf(p.Cluster, app)
		if project == nil {
			unverified(id, absentProjectGap(p.Cluster, id, app.Spec.At("spec", "project")))
			continue
		}
		for _, r := range project.Refusals(p.Cluster, app) {
			switch rival := project.Rival(); {
			case rival != nil:
				unverified(id, model.Gap{
					At:     rival.At("metadata", "name"),
					Reason: fmt.Sprintf("cannot check what %s allows: two manifests that nothing delivers define it differently", id),
					Remedy: "remove the manifest that is not applied, or list it under ignore in the configuration",
				})
			case project.MayInherit && r.Inheritable():
				unverified(id, model.Gap{
					At:     app.Spec.At("spec", "project"),
					Reason: fmt.Sprintf("cannot check what %s allows: it may inherit from a global project, and argocd-cm is not known", id),
					Remedy: "list argocd-cm under existing in the configuration",
				})
			case r.Verdict == model.Unknown:
				unverified(id, model.Gap{
					At:     r.At,
					Reason: fmt.Sprintf("cannot check whether %s allows %s: the answer rests on a name or a scope that is not known", id, r.What),
					Remedy: "list cluster Secrets and CustomResourceDefinitions under existing in the configuration",
				})
			default:
				p.Report(refusalFinding(app, project, r))
			}
		}
	}
}

func refusalFinding(app *model.Delivery, project *argocd.Project, r argocd.Refusal) analyzer.Finding {
	forKind := r.Object != model.ID{}
	outcome := "will not sync"
	if forKind {
		outcome += " " + r.Object.String()
	}
	f := analyzer.Finding{
		Severity: model.Error,
		Doubts:   r.Doubts,
		Subject:  app.ID(),
		Key:      project.Name + " " + r.What,
		Causes:   []analyzer.Cause{{Object: app.ID()}},
		Message:  fmt.Sprintf("%s %s: %s does not allow %s", app, outcome, project.ID, r.What),
		At:       r.At,
		Help:     fmt.Sprintf("allow it in the project's spec.%s, or use another project", r.Field),
		Via:      app,
	}
	if r.Own {
		f.Key = project.Name + " destination" // One template sends a set's Applications to many.
	}
	if project.Object == nil {
		f.Help = "use a project whose spec." + r.Field + " allows it"
		return f
	}
	f.With = []*model.Delivery{project.Object.Delivery}
	// A project's list of kinds is the one cause for all its Applications.
	list := project.Object.At("spec", r.Field).Key()
	switch {
	case forKind && project.Object.Delivery != nil:
		f.At = list
		f.Related = []analyzer.Related{{At: r.At, Message: "needed here"}}
	case forKind:
		f.At = app.Spec.At("spec", "project")
		f.Related = []analyzer.Related{{At: list, Message: "the project's list"}, {At: r.At, Message: "needed here"}}
	default:
		f.Related = []analyzer.Related{{At: list, Message: "the project's list"}}
	}
	return f
}

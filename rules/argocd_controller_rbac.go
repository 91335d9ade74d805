package rules

import (
	_ "embed"
	"fmt"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster/argocd"
	"github.com/synclint/synclint/internal/cluster/rbac"
	"github.com/synclint/synclint/internal/model"
)

//go:embed argocd-controller-rbac.md
var argocdControllerRBACDoc string

var argocdControllerRBAC = &analyzer.Rule{
	Name: "argocd-controller-rbac",
	Doc:  argocdControllerRBACDoc,
	Run:  checkArgocdControllerRBAC,
}

func checkArgocdControllerRBAC(p *analyzer.Pass) {
	for _, instance := range p.Cluster.ArgoCD {
		for _, controller := range []argocd.Controller{argocd.Applications, argocd.Sets} {
			// The operator grants what it configures.
			if instance.Operator == nil && len(argocd.ExtraNamespaces(instance, controller)) > 0 {
				checkControllerScope(p, instance, controller)
			}
		}
	}
}

func checkControllerScope(p *analyzer.Pass, instance *model.ArgoInstance, controller argocd.Controller) {
	at := argocd.ListedAt(p.Cluster, instance, controller)
	if at == nil {
		return
	}
	principal := rbac.Of(p.Cluster).Principal(argocd.ControllerAccount(p.Cluster, instance, controller))
	denied, gaps := principal.Review(argocd.ClusterWideNeeds(controller))
	name := fmt.Sprintf("%s controller in %s", controller.Kind().Kind, instance.Namespace)
	f := analyzer.Finding{
		Severity: model.Error,
		Subject:  principal.ID(),
		Key:      controller.Param(),
		Message:  fmt.Sprintf("The %s will not start working: it watches other namespaces, and %s cannot %s", name, principal.Account, denied),
		At:       at,
		Related:  relatedBindings(principal),
		Why:      "with any extra namespace the controller lists and watches the whole cluster, so RoleBindings do not suffice",
		Help:     "bind the account to a ClusterRole with a ClusterRoleBinding",
		Snippet:  principal.Cure(denied, "watch"),
	}
	if list := instance.Params[controller.Param()].Value; model.IsUnknown(list) && model.KnownPrefix(list) == "" {
		f.Doubts = append(f.Doubts, model.Unless("the list of namespaces, which is not known, is empty"))
	}

	switch value, on := argocd.ChartSwitch(instance.Chart, controller); {
	case len(denied) == 0:
		for _, gap := range gaps {
			gap.At = at
			gap.Reason = fmt.Sprintf("cannot check whether the %s may watch other namespaces: %s", name, gap.Reason)
			p.Unverified(principal.ID(), gap)
		}
	case on == model.Fails:
		f.Message = fmt.Sprintf("The %s will not start working: it watches other namespaces, and without %s: true the chart does not let it read them", name, value)
		f.Help = fmt.Sprintf("set %s: true in the chart's values", value)
		f.Snippet = ""
		p.Report(f)
	case principal.Bound && (instance.Chart == nil || instance.Chart.Rendered):
		softenDenial(&f, principal)
		p.Report(f)
	}
}

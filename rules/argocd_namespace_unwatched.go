package rules

import (
	_ "embed"
	"fmt"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster/argocd"
	"github.com/synclint/synclint/internal/model"
)

//go:embed argocd-namespace-unwatched.md
var argocdNamespaceUnwatchedDoc string

var argocdNamespaceUnwatched = &analyzer.Rule{
	Name:       "argocd-namespace-unwatched",
	Doc:        argocdNamespaceUnwatchedDoc,
	Supersedes: []string{"argocd-project-denied", "impersonation-rbac"},
	Run:        checkArgocdNamespaceUnwatched,
}

func checkArgocdNamespaceUnwatched(p *analyzer.Pass) {
	c := p.Cluster
	if len(c.ArgoCD) == 0 {
		return
	}
	for _, instance := range c.ArgoCD {
		if argocd.SetControllerExits(instance) {
			reportSetControllerExit(p, instance)
		}
	}
	for _, set := range c.OfKind(model.ApplicationSetKind) {
		if set.Delivery != nil && checkWatched(p, set, argocd.Sets) {
			checkWatched(p, set, argocd.Applications)
		}
	}
	for _, app := range c.OfKind(model.ApplicationKind) {
		if app.Delivery != nil && app.Delivery.Kind != model.ApplicationSet {
			checkWatched(p, app, argocd.Applications)
		}
	}
}

// checkWatched reports whether a controller is known to watch o's namespace.
func checkWatched(p *analyzer.Pass, o *model.Object, controller argocd.Controller) bool {
	watch := argocd.Watched(p.Cluster, o, controller)
	at := o.At("metadata", "namespace")
	switch watch.Verdict {
	case model.Holds:
		return true
	case model.Unknown:
		p.Unverified(model.NamespaceKind.ID("", o.Namespace), model.Gap{
			At:     at,
			Reason: fmt.Sprintf("whether Argo CD watches namespace %s for %ss: %s is not known", o.Namespace, controller.Kind().Kind, controller.Param()),
			Remedy: "list argocd-cmd-params-cm under existing in the configuration",
		})
		return false
	case model.Fails:
	}

	instance := watch.Instance
	f := analyzer.Finding{
		Severity: model.Error,
		Subject:  o.ID,
		Key:      controller.Param() + " " + o.Namespace,
		Causes:   []analyzer.Cause{{Object: o.ID}},
		Message:  fmt.Sprintf("%s will have no effect: no Argo CD watches namespace %s for %ss", o.ID, o.Namespace, controller.Kind().Kind),
		At:       at,
		Help:     fmt.Sprintf("move it to namespace %s, or %s", instance.Namespace, watchNamespaceHelp(watch, controller, o.Namespace)),
		Via:      o.Delivery,
	}
	if watch.Doubtful {
		f.Doubts = []model.Doubt{model.Unless("an Argo CD or a setting that the repository does not show watches it")}
	}
	if setting := instance.Params[controller.Param()]; setting.At != nil {
		f.Related = []analyzer.Related{{At: setting.At, Message: "the namespaces that it watches beside its own"}}
	}
	if set := p.Cluster.Delivery(o.ID); set != nil && set.Kind == model.ApplicationSet {
		for _, app := range set.Objects {
			f.Causes = append(f.Causes, analyzer.Cause{Object: app.ID})
		}
	}
	p.Report(f)
	return false
}

func watchNamespaceHelp(watch argocd.Watch, controller argocd.Controller, namespace string) string {
	switch instance := watch.Instance; {
	case watch.Confined:
		return fmt.Sprintf("add %s to the operator's %s, without which it ignores sourceNamespaces", instance.Namespace, argocd.ClusterConfigVariable)
	case instance.Operator != nil && controller == argocd.Sets:
		return fmt.Sprintf("list %s in both spec.sourceNamespaces and spec.applicationSet.sourceNamespaces of %s", namespace, instance.Operator.ID)
	case instance.Operator != nil:
		return fmt.Sprintf("add %s to spec.sourceNamespaces of %s", namespace, instance.Operator.ID)
	case instance.Chart != nil:
		return fmt.Sprintf("add %s to %s under the chart's configs.params", namespace, controller.Param())
	default:
		return fmt.Sprintf("add %s to %s in argocd-cmd-params-cm", namespace, controller.Param())
	}
}

func reportSetControllerExit(p *analyzer.Pass, instance *model.ArgoInstance) {
	at := argocd.ListedAt(p.Cluster, instance, argocd.Sets)
	if at == nil {
		return
	}
	p.Report(analyzer.Finding{
		Severity: model.Error,
		Subject:  model.NamespaceKind.ID("", instance.Namespace),
		Key:      argocd.SCMEnabledParam,
		Message: fmt.Sprintf("The ApplicationSet controller in %s will exit at start: it watches other namespaces, and SCM providers are neither turned off nor listed",
			instance.Namespace),
		At:   at,
		Why:  "a set in another namespace could otherwise send the instance's tokens to any host",
		Help: fmt.Sprintf("set %s to \"false\", or list hosts in %s", argocd.SCMEnabledParam, argocd.SCMAllowedParam),
	})
}

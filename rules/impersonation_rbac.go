package rules

import (
	_ "embed"
	"fmt"
	"slices"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/argocd"
	"github.com/synclint/synclint/internal/cluster/change"
	"github.com/synclint/synclint/internal/cluster/flux"
	"github.com/synclint/synclint/internal/cluster/rbac"
	"github.com/synclint/synclint/internal/cluster/reach"
	"github.com/synclint/synclint/internal/model"
)

//go:embed impersonation-rbac.md
var impersonationRBACDoc string

var impersonationRBAC = &analyzer.Rule{
	Name: "impersonation-rbac",
	Doc:  impersonationRBACDoc,
	Run:  checkImpersonationRBAC,
}

func checkImpersonationRBAC(p *analyzer.Pass) {
	for _, d := range p.Cluster.Deliveries {
		if account, ok := flux.Account(d); ok {
			checkFluxAccount(p, d, account)
		} else if d.App != nil && argocd.Impersonates(p.Cluster, d) {
			checkArgoAccount(p, d)
		}
	}
	if p.Base != nil {
		checkRemovedDeliveries(p)
	}
}

// An accessCheck judges the needs of one delivery against its account.
type accessCheck struct {
	*analyzer.Pass
	delivery  *model.Delivery
	principal *rbac.Principal
	at        model.Ref
}

func newAccessCheck(p *analyzer.Pass, d *model.Delivery, account rbac.Account, at model.Ref) accessCheck {
	return accessCheck{p, d, rbac.Of(p.Cluster).Impersonated(account, d), at}
}

func (c accessCheck) unverified(gap model.Gap) {
	gap.At = c.at
	c.CannotCheck(c.delivery.ID(), fmt.Sprintf("whether %s may apply %s", c.principal.Account, c.delivery), gap)
}

// denies reports the needs that the account is denied, if any, as one finding:
// one binding usually cures them all. The cure also covers what is needed next.
func (c accessCheck) denies(needs, next rbac.Needs, impact model.Severity, outcome string) bool {
	denied, gaps := c.principal.Review(needs)
	if len(denied) == 0 {
		for _, gap := range gaps {
			c.unverified(gap)
		}
		return false
	}
	deniedNext, _ := c.principal.Review(next)
	f := analyzer.Finding{
		Severity: impact,
		Subject:  c.delivery.ID(),
		Key:      c.principal.Name,
		Message:  fmt.Sprintf("%s %s: %s cannot %s", c.delivery, outcome, c.principal.Account, denied),
		At:       c.at,
		Label:    "applied as " + c.principal.User(),
		Related:  relatedBindings(c.principal),
		Why:      denied.Why(),
		Help:     "grant what it lacks, from a source that this account does not apply",
		Snippet:  c.principal.Cure(append(denied, deniedNext...), c.delivery.Name),
		Via:      c.delivery,
	}
	if !c.principal.Bound && !c.principal.Declared {
		f.Doubts = []model.Doubt{model.Unless("the account is bound outside the repository")}
		f.Help = "name an account of namespace " + c.principal.Namespace + ", bind this one, or list its bindings under existing in the configuration"
	} else {
		softenDenial(&f, c.principal)
	}
	c.Report(f)
	return true
}

// softenDenial adds the doubt of an unrendered source that may bind the account.
func softenDenial(f *analyzer.Finding, principal *rbac.Principal) {
	if binder, ok := reach.FindBinder(principal); ok {
		f.Doubts = append(f.Doubts, model.Unless("%s, which was not rendered, grants that", binder.Delivery))
	}
}

func relatedBindings(principal *rbac.Principal) []analyzer.Related {
	const shown = 3
	bindings := principal.Bindings()
	var related []analyzer.Related
	for _, o := range bindings[:min(shown, len(bindings))] {
		related = append(related, analyzer.Related{At: o.At("roleRef", "name"), Message: fmt.Sprintf("%s grants it %s", o.ID, rbac.BoundRole(o))})
	}
	return related
}

func checkFluxAccount(p *analyzer.Pass, d *model.Delivery, account rbac.Account) {
	at := d.Spec.At("spec", "serviceAccountName")
	if d.Reconciled().KubeConfig != nil {
		p.Unverified(d.ID(), model.Gap{
			At:     at,
			Reason: fmt.Sprintf("cannot check whether %s may apply %s: kubeConfig sends it to a cluster whose RBAC is not known", account, d),
			Remedy: "check the account's permissions on that cluster",
		})
		return
	}
	check := newAccessCheck(p, d, account, at)
	if !check.principal.Bound && bindsElsewhere(p.Cluster) {
		check.unverified(model.Gap{
			Kind:   model.Outside,
			Reason: "the repository declares and binds none of the accounts that it names",
			Remedy: "list the accounts' bindings under existing in the configuration",
		})
		return
	}
	first := "will not apply"
	later := "will not be able to prune"
	if d.Release != nil {
		first = "will not install"
		later = "will not be able to upgrade or uninstall"
	}
	// Only the gravest of the three is reported.
	needs := flux.NeedsOf(p.Cluster, p.Base, d)
	if check.denies(needs.First, needs.Later, model.Error, first) {
		return
	}
	if check.denies(needs.Change, needs.Later, model.Error, "will fail on this change") {
		return
	}
	check.denies(needs.Later, nil, model.Warning, later)
}

// bindsElsewhere reports whether a repository leaves the accounts of its Flux
// objects to others, as a catalogue leaves them to its consumers. It does if it
// knows none of them, and either does not install Flux or names them throughout.
var bindsElsewhere = cluster.Derive(func(c *cluster.Cluster) bool {
	const throughout = 3 // One or two deliveries may just have been forgotten.
	impersonating := 0
	installsFlux := false
	for _, d := range c.Deliveries {
		installsFlux = installsFlux || isFluxRoot(d)
		account, ok := flux.Account(d)
		if !ok {
			continue
		}
		principal := rbac.Of(c).Principal(account)
		// The controller's default account is not one that the repository names.
		if len(principal.Bindings()) > 0 || principal.Declared || d.Reconciled().ServiceAccountName == "" {
			return false
		}
		if !principal.Bound { // Flux binds the accounts of its own controllers.
			impersonating++
		}
	}
	return !installsFlux || impersonating >= throughout
})

// isFluxRoot reports whether a delivery is the Kustomization that bootstrapping
// or a FluxInstance makes, or another that applies itself.
func isFluxRoot(d *model.Delivery) bool {
	isItself := func(o *model.Object) bool { return o.ID == d.ID() }
	return d.Flux != nil && (d.Spec.Implied || slices.ContainsFunc(d.Objects, isItself))
}

// checkRemovedDeliveries judges the clean-up after a Kustomization or
// HelmRelease that the change removes. Flux skips it if the account is gone.
func checkRemovedDeliveries(p *analyzer.Pass) {
	diff := change.NewDiff(p.Base, p.Cluster)
	for _, d := range p.Base.Deliveries {
		account, ok := flux.Account(d)
		if ok && d.Reconciled().KubeConfig == nil && p.Cluster.Object(account.ID()) != nil && diff.Removes(d) {
			check := newAccessCheck(p, d, account, d.Spec.At("spec", "serviceAccountName"))
			check.denies(flux.RemovalNeeds(d), nil, model.Error, "will not be cleaned up when the change removes it")
		}
	}
}

func checkArgoAccount(p *analyzer.Pass, app *model.Delivery) {
	_, project := argocd.ProjectOf(p.Cluster, app)
	if project == nil {
		return // argocd-project-denied lists it as unverified.
	}
	account, at, matches := project.Account(app)
	if at.Object == nil || at.Object.Delivery == nil {
		at = app.Spec.At("spec", "project")
	}
	switch {
	case matches == model.Unknown, matches == model.Fails && project.MayInherit:
		p.Unverified(app.ID(), model.Gap{
			At:     at,
			Reason: fmt.Sprintf("cannot check which account %s syncs as: its destination, or what its project inherits, is not known", app),
			Remedy: "list the cluster's Secret and argocd-cm under existing in the configuration",
		})
	case matches == model.Fails && argocd.InsistsOnAccount(p.Cluster, app):
		f := analyzer.Finding{
			Severity: model.Error,
			Subject:  app.ID(),
			Key:      "no account in " + project.Name,
			Causes:   []analyzer.Cause{{Object: app.ID()}},
			Message: fmt.Sprintf("%s will not sync: impersonation is on, and %s names no ServiceAccount for the destination namespace %q",
				app, project.ID, app.Target),
			At:   app.Spec.At("spec", "destination", "namespace"),
			Help: "add a matching entry to the project's spec.destinationServiceAccounts",
			Via:  app,
		}
		if o := project.Object; o != nil && o.Delivery != nil {
			f.Related = []analyzer.Related{{At: f.At, Message: "needed here"}}
			f.At = o.At("spec", "destinationServiceAccounts").Key()
		}
		p.Report(f)
	case matches == model.Holds:
		check := newAccessCheck(p, app, account, at)
		certain, later := argocd.SyncNeeds(p.Cluster, app)
		if !check.principal.Bound {
			check.unverified(model.Gap{Reason: "the repository has no binding for it", Remedy: "list the account's bindings under existing in the configuration"})
		} else if !check.denies(certain, later, model.Error, "will not sync") {
			check.denies(later, nil, model.Warning, "may fail to sync")
		}
	}
}

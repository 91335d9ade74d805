package argocd

import (
	"cmp"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/rbac"
	"github.com/synclint/synclint/internal/model"
)

// Impersonates reports whether an Application is known to sync as an account
// that its project names.
func Impersonates(c *cluster.Cluster, app *model.Delivery) bool {
	instance, _ := runner(c, app)
	enabled, _ := instance.Setting("application.sync.impersonation.enabled")
	return enabled.Value == "true" && Version(app).AtLeast(2, 13)
}

// InsistsOnAccount reports whether a sync fails when the project names no
// account, rather than run as the controller.
func InsistsOnAccount(c *cluster.Cluster, app *model.Delivery) bool {
	instance, _ := runner(c, app)
	enforced, _ := instance.Setting("application.sync.impersonation.enforced")
	mayBeLifted := enforced.Value == "false" || model.IsUnknown(enforced.Value)
	return !Version(app).AtLeast(3, 5) || !mayBeLifted
}

// Account returns the account that an Application syncs as, where the project
// names it, and whether any entry matches (util/settings/impersonation.go).
func (p *Project) Account(app *model.Delivery) (rbac.Account, model.Ref, model.Verdict) {
	destination := app.App.Destination
	for i, entry := range p.spec.Accounts {
		server := allowsCluster(rule{pattern: newGlob(entry.Server)}, cmp.Or(app.App.Resolved.Server, destination.Server))
		verdict := server.And(newGlob(entry.Namespace).match(destination.Namespace))
		if verdict == model.Fails {
			continue
		}
		account := rbac.Account{Namespace: cmp.Or(destination.Namespace, app.Namespace), Name: entry.Name}
		if namespace, name, ok := strings.Cut(entry.Name, ":"); ok {
			account = rbac.Account{Namespace: namespace, Name: name}
		}
		return account, p.Object.At("spec", "destinationServiceAccounts", model.Index(i), "defaultServiceAccount"), verdict
	}
	return rbac.Account{}, model.Ref{}, model.Fails
}

// SyncNeeds lists what an Application's account must be allowed. certain is what
// every sync needs. likely is what one needs unless the namespace is made by
// other means, and what pruning will need.
func SyncNeeds(c *cluster.Cluster, app *model.Delivery) (certain, likely rbac.Needs) {
	policy := app.App.SyncPolicy
	if n := c.Namespace(app.Target); policy.CreatesNamespace() && n.Name != "" {
		managed := policy.ManagedNamespaceMetadata != nil
		certain.Add(rbac.OnNamespace(n.Name), "CreateNamespace=true reads the namespace as this account", "get")
		if managed {
			certain.Add(rbac.OnNamespace(n.Name), "managedNamespaceMetadata is applied as this account", "patch")
		}
		if n.AbsentBefore(app) {
			create := rbac.Request{Resource: "namespaces"}
			if managed {
				create.Name = n.Name
			}
			likely.Add(create, "nothing else in the repository creates namespace "+n.Name, "create")
		}
	}
	for _, o := range app.Objects {
		if o.Stage != model.LateHook {
			objectNeeds(c, o, &certain, &likely)
		}
	}
	return certain, likely
}

func objectNeeds(c *cluster.Cluster, o *model.Object, certain, likely *rbac.Needs) {
	replaced := uses(o, "Replace")
	serverSide := uses(o, "ServerSideApply")
	certain.Add(rbac.On(o), "", "get")
	switch {
	case o.GroupKind == model.NamespaceKind && c.Creates(o):
		likely.Create(o, serverSide)
	case c.Creates(o) || o.Stage.IsHook():
		certain.Create(o, serverSide && !replaced)
	}
	switch {
	case o.Stage.IsHook():
		certain.Add(rbac.On(o), "Argo CD updates and deletes hooks as it runs them", "update")
		if slices.ContainsFunc(deletePolicies(o), func(policy string) bool { return policy != hookFailed }) {
			certain.Add(rbac.On(o), "", "delete")
		}
	case replaced:
		certain.Add(rbac.On(o), "Replace=true updates objects instead of patching them", "update")
	default:
		certain.Add(rbac.On(o), "", "patch")
	}
	certain.Grant(o, serverSide)
	if Prunes(o.Delivery, o) {
		likely.Add(rbac.On(o), "pruning deletes as this account", "delete")
	}
}

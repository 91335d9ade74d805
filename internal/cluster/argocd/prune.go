package argocd

import (
	"cmp"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// Prunes reports whether an Application deletes, unasked, a live object that it
// tracks and no longer renders. Guards are read from the live object.
func Prunes(app *model.Delivery, live *model.Object) bool {
	shielded := live.GroupKind == model.NamespaceKind && Shields(app, live.Name)
	return Tracks(live) && !shielded && PrunesUnguarded(app, live.Meta)
}

// Tracks reports whether Argo CD counts an object among those that it may prune.
// It marks no CustomResourceDefinition as an Application's, and hooks have
// policies of their own.
func Tracks(live *model.Object) bool {
	return !live.Stage.IsHook() && live.GroupKind != model.CRDKind
}

// PrunesUnguarded reports whether an Application prunes automatically and no
// sync option stops it for an object with this metadata.
func PrunesUnguarded(app *model.Delivery, live model.Meta) bool {
	policy := app.App.SyncPolicy
	version := Version(app)
	guard := option(ownOptions(live), "Prune")
	if version.AtLeast(3, 4) {
		guard = cmp.Or(guard, option(policy.SyncOptions, "Prune"))
	}
	waits := guard == "confirm" && version.AtLeast(2, 14)
	guarded := guard == "false" || waits
	return policy.AutoPrunes() && !guarded && live.Annotations[SyncOptionsKey].Known()
}

// Shields reports whether managed metadata keeps an Application from pruning a
// namespace (isManagedNamespace in controller/state.go).
func Shields(app *model.Delivery, namespace string) bool {
	return app.Target == namespace && app.App.SyncPolicy.ManagedNamespaceMetadata != nil && Version(app).AtLeastPatch(2, 8, 4)
}

// ShieldsByCreating reports whether CreateNamespace=true does the same, as it
// did up to 2.5 under the default tracking label.
func ShieldsByCreating(c *cluster.Cluster, app *model.Delivery, namespace string) bool {
	return app.Target == namespace && app.App.SyncPolicy.CreatesNamespace() && !Version(app).AtLeast(2, 6) &&
		trackingOf(c, app).decides(defaultLabel) != model.Fails
}

// PruneGuard returns an object's sync options with Prune=false among them.
func PruneGuard(o *model.Object) string {
	options := slices.DeleteFunc(ownOptions(o.Meta), func(o string) bool { return strings.HasPrefix(o, "Prune=") })
	return strings.Join(append(options, "Prune=false"), ",")
}

// Cascades reports whether deleting an Application deletes one of its objects.
func Cascades(app *model.Delivery, live *model.Object) bool {
	guard := cmp.Or(option(ownOptions(live.Meta), "Delete"), option(app.App.SyncPolicy.SyncOptions, "Delete"))
	guarded := guard == "false" || guard == "confirm" || live.Annotation("helm.sh/resource-policy") == "keep"
	if guarded || live.GroupKind == model.CRDKind || !live.Annotations[SyncOptionsKey].Known() {
		return false
	}
	var doc struct {
		Metadata struct {
			Finalizers []string `json:"finalizers"`
		} `json:"metadata"`
	}
	_ = app.Spec.Decode(&doc) // A list of the wrong type holds no finalizer.
	if len(doc.Metadata.Finalizers) == 0 && app.Parent.Kind == model.ApplicationSet {
		return !setPolicyOf(app.Parent).PreserveResourcesOnDeletion
	}
	return slices.ContainsFunc(doc.Metadata.Finalizers, func(f string) bool {
		return strings.HasPrefix(f, "resources-finalizer.argocd.argoproj.io")
	})
}

// Registers reports whether a cluster holds the Secret by which Argo CD knows an
// Application's destination.
func Registers(home *cluster.Cluster, app *model.Delivery) bool {
	destination := app.App.Resolved
	return slices.ContainsFunc(home.OfKind(model.SecretKind), func(secret *model.Object) bool {
		if secret.Label("argocd.argoproj.io/secret-type") != "cluster" {
			return false
		}
		data := secret.Data()
		sameServer := destination.Server != "" && data["server"] == destination.Server
		return sameServer || cmp.Or(data["name"], secret.Name) == destination.Name
	})
}

// SetDeletes reports whether a set deletes an Application that it no longer generates.
func SetDeletes(set *model.Delivery) bool {
	policy := setPolicyOf(set).ApplicationsSync
	return policy != "create-only" && policy != "create-update"
}

type setPolicy struct {
	ApplicationsSync            string `json:"applicationsSync"`
	PreserveResourcesOnDeletion bool   `json:"preserveResourcesOnDeletion"`
}

func setPolicyOf(set *model.Delivery) setPolicy {
	spec, _ := model.SpecOf[struct {
		SyncPolicy setPolicy `json:"syncPolicy"`
	}](set.Spec)
	return spec.SyncPolicy
}

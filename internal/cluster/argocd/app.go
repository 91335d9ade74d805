// Package argocd models what Argo CD does with the Applications that it has
// rendered: which instance watches them, what their projects allow, whom they
// impersonate, and what they track and prune. It follows Argo CD 3.5, and older
// releases where they differ.
package argocd

import (
	"cmp"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// The annotations by which an object instructs Argo CD.
const (
	SyncOptionsKey = "argocd.argoproj.io/sync-options"
	HookKey        = "argocd.argoproj.io/hook"
	HelmHookKey    = "helm.sh/hook"
)

// defaultNamespace is where Argo CD is installed unless something says otherwise.
const defaultNamespace = "argocd"

// Apps lists the Applications that deploy into a cluster.
func Apps(c *cluster.Cluster) []*model.Delivery { return appsOf(c) }

var appsOf = cluster.Derive(func(c *cluster.Cluster) []*model.Delivery {
	return slices.DeleteFunc(slices.Clone(c.Deliveries), func(d *model.Delivery) bool { return d.App == nil })
})

// Version returns the release of the instance that runs an Application.
func Version(app *model.Delivery) model.Version { return versionOf(app.App.Instance) }

func versionOf(instance *model.ArgoInstance) model.Version {
	if instance == nil || instance.Version.Major == 0 {
		return model.DefaultArgoCD
	}
	return instance.Version
}

// runner returns the instance that runs an Application, and whether the
// repository shows that it watches it. If the repository describes no such
// instance, the result has only a namespace and what the configuration says.
func runner(c *cluster.Cluster, app *model.Delivery) (*model.ArgoInstance, bool) {
	home, nearest := c.Home(app), app.App.Instance
	w := watchersOf(home)
	if nearest != nil && w.covers(nearest, Applications, app.Namespace) == model.Holds {
		return nearest, true
	}
	if watcher, _ := w.watcher(Applications, app.Namespace); watcher != nil {
		return watcher, true
	}
	namespace := presumedControlPlane(home, app)
	if instance := w.byNamespace[namespace]; instance != nil {
		return instance, false
	}
	unseen := &model.ArgoInstance{Namespace: namespace, Version: Version(app)}
	if nearest != nil {
		unseen.Overrides = nearest.Overrides
	}
	return unseen, false
}

// presumedControlPlane returns the namespace that holds an Application's
// project, or else that of its root.
func presumedControlPlane(home *cluster.Cluster, app *model.Delivery) string {
	holdsProject := func(namespace string) bool {
		return home.Object(model.AppProjectKind.ID(namespace, projectName(app.App.Project))) != nil
	}
	if isUsualHome(app.Namespace) || holdsProject(app.Namespace) {
		return app.Namespace
	}
	if nearest := app.App.Instance; nearest != nil && holdsProject(nearest.Namespace) {
		return nearest.Namespace
	}
	root := app
	for d := app; d != nil && d.Home == app.Home; d = d.Parent {
		if d.Kind == model.Application || d.Kind == model.ApplicationSet {
			root = d
		}
	}
	return cmp.Or(root.Namespace, defaultNamespace)
}

// isUsualHome reports whether an instance is taken to run in a namespace even
// if the repository does not show one.
func isUsualHome(namespace string) bool {
	return namespace == defaultNamespace || namespace == "openshift-gitops"
}

func projectName(name string) string { return cmp.Or(name, "default") }

// commaList splits an annotation or a parameter.
func commaList(text string) []string {
	var items []string
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// option returns the value of a sync option, or "".
func option(options []string, name string) string {
	for _, o := range options {
		if value, ok := strings.CutPrefix(o, name+"="); ok {
			return value
		}
	}
	return ""
}

func ownOptions(meta model.Meta) []string { return commaList(meta.Annotations[SyncOptionsKey].Text) }

// uses reports whether an option is on for an object, by its own annotation or
// for its whole Application.
func uses(o *model.Object, name string) bool {
	return cmp.Or(option(ownOptions(o.Meta), name), option(o.Delivery.App.SyncPolicy.SyncOptions, name)) == "true"
}

// Manifest returns the Namespace object by which an Application declares its
// own destination, or nil.
func Manifest(app *model.Delivery) *model.Object {
	return Renders(app, model.NamespaceKind.ID("", app.Target))
}

// Renders returns an object of a delivery, or nil.
func Renders(d *model.Delivery, id model.ID) *model.Object {
	if i := slices.IndexFunc(d.Objects, func(o *model.Object) bool { return o.ID == id }); i >= 0 {
		return d.Objects[i]
	}
	return nil
}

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

// controlPlane returns the namespace of the instance that runs an Application,
// and whether that is certain. Unless the repository shows who watches the
// Application, it is the one that holds its project, or else its root's.
func controlPlane(c *cluster.Cluster, app *model.Delivery) (string, bool) {
	home, instance := c.Home(app), app.App.Instance
	if instance != nil && watchersOf(home).covers(instance, Applications, app.Namespace) == model.Holds {
		return instance.Namespace, true
	}
	if home.Object(model.AppProjectKind.ID(app.Namespace, projectName(app.App.Project))) != nil {
		return app.Namespace, false
	}
	if instance != nil && instance.Params != nil {
		return instance.Namespace, false
	}
	root := app
	for d := app; d != nil && d.Home == app.Home; d = d.Parent {
		if d.Kind == model.Application || d.Kind == model.ApplicationSet {
			root = d
		}
	}
	return cmp.Or(root.Namespace, defaultNamespace), false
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

package argocd

import (
	"cmp"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// defaultNamespace is where Argo CD is installed unless something says otherwise.
const defaultNamespace = "argocd"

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
	home := c.Home(app)
	nearest := app.App.Instance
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

// ControlPlane returns the namespace of the Argo CD that runs an Application.
func ControlPlane(c *cluster.Cluster, app *model.Delivery) string {
	instance, _ := runner(c, app)
	return instance.Namespace
}

// Runs reports whether an instance is the one that runs an Application.
func Runs(c *cluster.Cluster, instance *model.ArgoInstance, app *model.Delivery) bool {
	found, _ := runner(c, app)
	return found == instance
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

package argocd

import (
	"cmp"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/rbac"
	"github.com/synclint/synclint/internal/model"
)

// A Controller is one of the two that watch namespaces.
type Controller uint8

// The controllers.
const (
	Applications Controller = iota
	Sets
)

func pick[T any](c Controller, forApplications, forSets T) T {
	if c == Sets {
		return forSets
	}
	return forApplications
}

// Kind returns what the controller watches.
func (c Controller) Kind() model.GroupKind {
	return pick(c, model.ApplicationKind, model.ApplicationSetKind)
}

// Param returns the key of argocd-cmd-params-cm that lists its extra namespaces.
func (c Controller) Param() string {
	return pick(c, "application.namespaces", "applicationsetcontroller.namespaces")
}

func (c Controller) component() string {
	return pick(c, "application-controller", "applicationset-controller")
}

// runsAs reports whether o is the controller's workload.
func (c Controller) runsAs(o *model.Object) bool {
	isWorkload := o.GroupKind == model.DeploymentKind || o.GroupKind == model.StatefulSetKind
	return isWorkload && (strings.HasSuffix(o.Name, c.component()) || o.Label("app.kubernetes.io/component") == c.component())
}

// ExtraNamespaces returns the entries that make a controller of an instance
// look beyond its own namespace.
func ExtraNamespaces(instance *model.ArgoInstance, c Controller) []string {
	if !versionOf(instance).AtLeast(2, pick(c, 5, 8)) {
		return nil
	}
	return slices.DeleteFunc(CommaList(instance.Params[c.Param()].Value), func(s string) bool { return s == instance.Namespace })
}

// The keys of which a controller of sets in other namespaces insists on one.
const (
	SCMEnabledParam = "applicationsetcontroller.enable.scm.providers"
	SCMAllowedParam = "applicationsetcontroller.allowed.scm.providers"
)

// SetControllerExits reports whether an instance's ApplicationSet controller
// refuses to start (cmd/argocd-applicationset-controller). The operator adds
// the setting that it lacks.
func SetControllerExits(instance *model.ArgoInstance) bool {
	enabled := instance.Params[SCMEnabledParam].Value
	mayBeRestricted := model.IsUnknown(enabled) || isFalse(enabled) || instance.Params[SCMAllowedParam].Value != ""
	watchesOthers := slices.ContainsFunc(ExtraNamespaces(instance, Sets), func(s string) bool { return !model.IsUnknown(s) })
	return instance.Operator == nil && watchesOthers && !mayBeRestricted
}

// ClusterWideNeeds lists what a controller reads at cluster scope once it has
// any extra namespace: its informers cannot be limited to several.
func ClusterWideNeeds(c Controller) rbac.Needs {
	var needs rbac.Needs
	resources := []rbac.Request{{Group: "argoproj.io", Resource: "applications"}}
	if c == Sets {
		resources = append(resources,
			rbac.Request{Group: "argoproj.io", Resource: "applicationsets"},
			rbac.Request{Group: "argoproj.io", Resource: "appprojects"},
			rbac.Request{Resource: "secrets"})
	}
	for _, r := range resources {
		needs.Add(r, "", "list", "watch")
	}
	return needs
}

// ControllerAccount returns the ServiceAccount that a controller runs as.
func ControllerAccount(c *cluster.Cluster, instance *model.ArgoInstance, controller Controller) rbac.Account {
	name := "argocd-" + controller.component()
	if instance.Chart != nil {
		values := chartValuesOf(instance.Chart)
		name = cmp.Or(pick(controller, values.Controller, values.ApplicationSet).ServiceAccount.Name, name)
	}
	for _, o := range c.Namespace(instance.Namespace).Objects {
		if controller.runsAs(o) {
			spec, _ := model.SpecOf[struct {
				Template struct {
					Spec struct {
						ServiceAccountName string `json:"serviceAccountName"`
					} `json:"spec"`
				} `json:"template"`
			}](o)
			name = cmp.Or(spec.Template.Spec.ServiceAccountName, name)
		}
	}
	return rbac.Account{Namespace: instance.Namespace, Name: name}
}

// isFalse reads a parameter as util/env.ParseBoolFromEnv and pflag do.
func isFalse(value string) bool {
	return slices.Contains([]string{"false", "f", "0"}, strings.ToLower(value))
}

// ListedAt returns the line that gives a controller its extra namespaces. If
// that is not Git's to apply, it returns the first delivered object that relies
// on it, or else nil.
func ListedAt(c *cluster.Cluster, instance *model.ArgoInstance, controller Controller) model.Place {
	at := instance.Params[controller.Param()].At
	if ref, ok := at.(model.Ref); at != nil && (!ok || !slices.Contains(c.Existing, ref.Object)) {
		return at
	}
	for _, o := range c.OfKind(controller.Kind()) {
		if o.Delivery != nil && o.Namespace != instance.Namespace && watchersOf(c).covers(instance, controller, o.Namespace) == model.Holds {
			return o.At("metadata", "namespace")
		}
	}
	return nil
}

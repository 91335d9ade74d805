package argocd

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/rbac"
	"github.com/synclint/synclint/internal/model"
)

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
		name = cmp.Or([...]string{values.Controller.ServiceAccount.Name, values.ApplicationSet.ServiceAccount.Name}[controller], name)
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

type chartValues struct {
	CreateClusterRoles model.Value    `json:"createClusterRoles"`
	Controller         chartComponent `json:"controller"`
	ApplicationSet     chartComponent `json:"applicationSet"`
}

type chartComponent struct {
	AllowAnyNamespace model.Value `json:"allowAnyNamespace"`
	ServiceAccount    struct {
		Name string `json:"name"`
	} `json:"serviceAccount"`
}

func chartValuesOf(chart *model.Chart) chartValues {
	var values chartValues
	_ = chart.Values.Decode(&values) // The chart fails on a field of the wrong type.
	return values
}

// ChartSwitch returns the value of the argo-cd chart that gives a controller its
// ClusterRole, and whether it is on (argo-helm, templates/*/clusterrole.yaml).
// It is unknown if there is no chart, or if the values add a binding of their own.
func ChartSwitch(chart *model.Chart, c Controller) (model.Path, model.Verdict) {
	if chart == nil {
		return nil, model.Unknown
	}
	values := chartValuesOf(chart)
	path, value, unset := model.Path{"createClusterRoles"}, values.CreateClusterRoles, model.Holds
	if c == Sets {
		path, value, unset = model.Path{"applicationSet", "allowAnyNamespace"}, values.ApplicationSet.AllowAnyNamespace, model.Fails
	}
	// To a template, every string but the empty one is true.
	verdict := model.VerdictOf(value.Type == model.String || value.Text == "true")
	if value == (model.Value{}) {
		verdict = unset
	}
	if !value.Known() || verdict == model.Fails && bytes.Contains(chart.Values.JSON, []byte("ClusterRoleBinding")) {
		verdict = model.Unknown
	}
	return path, verdict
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

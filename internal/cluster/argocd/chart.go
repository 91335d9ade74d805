package argocd

import (
	"bytes"

	"github.com/synclint/synclint/internal/model"
)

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
	path := model.Path{"createClusterRoles"}
	value := values.CreateClusterRoles
	unset := model.Holds
	if c == Sets {
		path = model.Path{"applicationSet", "allowAnyNamespace"}
		value = values.ApplicationSet.AllowAnyNamespace
		unset = model.Fails
	}
	// To a template, every string but the empty one is true.
	verdict := model.VerdictOf(value.Type == model.String || value.Text == "true")
	if value == (model.Value{}) {
		verdict = unset
	}
	mayBindItself := verdict == model.Fails && bytes.Contains(chart.Values.JSON, []byte("ClusterRoleBinding"))
	if !value.Known() || mayBindItself {
		verdict = model.Unknown
	}
	return path, verdict
}

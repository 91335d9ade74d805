package argocd

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/helm"
	"github.com/synclint/synclint/render/internal/job"
)

// The keys of argocd-cm that synclint's configuration can set.
const (
	TrackingMethodKey = "application.resourceTrackingMethod"
	ImpersonationKey  = "application.sync.impersonation.enabled"
)

// The keys of argocd-cmd-params-cm that flags, variables and the operator set too.
const (
	appNamespacesKey = "application.namespaces"
	setNamespacesKey = "applicationsetcontroller.namespaces"
	enableSCMKey     = "applicationsetcontroller.enable.scm.providers"
	allowedSCMKey    = "applicationsetcontroller.allowed.scm.providers"
	labelKey         = "application.instanceLabelKey"
)

type instances map[string]*model.ArgoInstance

func (all instances) in(namespace string) *model.ArgoInstance {
	if all[namespace] == nil {
		all[namespace] = &model.ArgoInstance{Namespace: namespace, Version: model.DefaultArgoCD}
	}
	return all[namespace]
}

// Instances finds the installations of Argo CD among a cluster's objects and
// charts, by namespace.
func Instances(ofKind func(model.GroupKind) []*model.Object, charts []model.Chart) []*model.ArgoInstance {
	all := instances{}
	for _, o := range ofKind(model.ConfigMapKind) {
		switch o.Name {
		case "argocd-cm":
			copySettings(&all.in(o.Namespace).Config, o.Data(), o.At("data"))
		case "argocd-cmd-params-cm":
			copySettings(&all.in(o.Namespace).Params, o.Data(), o.At("data"))
		}
	}
	for i, c := range charts {
		if c.Name == helm.ArgoCDChart {
			all.addChart(&charts[i])
		}
	}
	for _, o := range ofKind(model.ArgoCDKind) {
		all.addOperator(o)
	}
	for _, o := range slices.Concat(ofKind(model.DeploymentKind), ofKind(model.StatefulSetKind)) {
		if strings.HasSuffix(o.Name, "application-controller") || strings.HasSuffix(o.Name, "applicationset-controller") {
			all.addController(o, ofKind(model.ConfigMapKind))
		}
	}
	var sorted []*model.ArgoInstance
	for _, namespace := range slices.Sorted(maps.Keys(all)) {
		sorted = append(sorted, all[namespace])
	}
	return sorted
}

func copySettings(into *map[string]model.Setting, values map[string]string, at model.Ref) {
	if *into == nil {
		*into = map[string]model.Setting{}
	}
	for key, value := range values {
		(*into)[key] = model.Setting{Value: value, At: at.At(key)}
	}
}

func (all instances) addChart(c *model.Chart) {
	var v struct {
		NamespaceOverride string `json:"namespaceOverride"`
		Configs           struct {
			CM     model.Values `json:"cm"`
			Params model.Values `json:"params"`
		} `json:"configs"`
		Global struct {
			Image struct {
				Tag string `json:"tag"`
			} `json:"image"`
		} `json:"global"`
		Server struct {
			Config model.Values `json:"config"` // until version 6 of the chart
		} `json:"server"`
	}
	_ = c.Values.Decode(&v) // What has the right type is enough.
	a := all.in(cmp.Or(v.NamespaceOverride, c.Namespace))
	a.Chart = c
	// A rendered ConfigMap may have been patched, and has the last word.
	add := func(into *map[string]model.Setting, values model.Values, at model.Ref) {
		texts := values.Strings()
		maps.DeleteFunc(texts, func(key, text string) bool {
			old, ok := (*into)[key]
			return c.Rendered && ok && old.Value != text && key != labelKey
		})
		copySettings(into, texts, at)
	}
	if v.Configs.CM["create"].Text != "false" && !c.Patched {
		if a.Config == nil {
			a.Config = map[string]model.Setting{labelKey: {Value: "argocd.argoproj.io/instance", At: c.Values.At("configs", "cm")}}
		}
		add(&a.Config, v.Configs.CM, c.Values.At("configs", "cm"))
		if chart, err := semver.NewVersion(c.Version); err != nil || chart.Major() < 6 {
			add(&a.Config, v.Server.Config, c.Values.At("server", "config"))
		}
	}
	if v.Configs.Params["create"].Text != "false" && !c.Patched {
		add(&a.Params, v.Configs.Params, c.Values.At("configs", "params"))
		values := c.Values
		setOptions(a, job.Arguments(values.At("controller", "extraArgs"), values.At("global", "env"), values.At("controller", "env")))
		setOptions(a, job.Arguments(values.At("applicationSet", "extraArgs"), values.At("applicationSet", "extraEnv")))
	}
	if version, ok := model.ParseVersion(v.Global.Image.Tag); ok {
		a.Version = version
	} else if chart, err := semver.NewVersion(c.Version); err == nil && chart.Major() < 8 {
		// Version 8 of the chart brought Argo CD 3.0.
		a.Version = model.Version{Major: 2, Minor: 14, Patch: model.AnyPatch}
	} else if err == nil && !a.Version.Stated {
		// A wrapper chart of the same name comes first, and its own version tells nothing.
		a.Version = model.DefaultArgoCD
	}
}

func (all instances) addOperator(o *model.Object) {
	spec, _ := model.SpecOf[struct {
		Version                     string       `json:"version"`
		SourceNamespaces            []string     `json:"sourceNamespaces"`
		ExtraConfig                 model.Values `json:"extraConfig"`
		KustomizeBuildOptions       string       `json:"kustomizeBuildOptions"`
		ResourceTrackingMethod      string       `json:"resourceTrackingMethod"`
		ApplicationInstanceLabelKey string       `json:"applicationInstanceLabelKey"`
		InstallationID              string       `json:"installationID"`
		ApplicationSet              struct {
			SourceNamespaces []string `json:"sourceNamespaces"`
		} `json:"applicationSet"`
	}](o)
	a := all.in(o.Namespace)
	a.Operator = o
	if version, ok := model.ParseVersion(spec.Version); ok {
		a.Version = version
	}
	set := func(into *map[string]model.Setting, key, value string, field ...string) {
		copySettings(into, nil, o.At()) // The map is known, even if it stays empty.
		if value != "" {
			(*into)[key] = model.Setting{Value: value, At: o.At("spec").At(field...)}
		}
	}
	set(&a.Config, BuildOptionsKey, spec.KustomizeBuildOptions, "kustomizeBuildOptions")
	set(&a.Config, TrackingMethodKey, spec.ResourceTrackingMethod, "resourceTrackingMethod")
	set(&a.Config, labelKey, spec.ApplicationInstanceLabelKey, "applicationInstanceLabelKey")
	set(&a.Config, "installationID", spec.InstallationID, "installationID")
	copySettings(&a.Config, spec.ExtraConfig.Strings(), o.At("spec", "extraConfig"))
	set(&a.Params, appNamespacesKey, strings.Join(spec.SourceNamespaces, ","), "sourceNamespaces")
	set(&a.Params, setNamespacesKey, strings.Join(spec.ApplicationSet.SourceNamespaces, ","), "applicationSet", "sourceNamespaces")
	for _, component := range []string{"controller", "applicationSet"} {
		doc := o.At("spec", component)
		setOptions(a, job.Arguments(doc.At("extraCommandArgs"), doc.At("env")))
	}
}

// controllerOptions lists each key with its flag and its variable.
var controllerOptions = [][3]string{
	{appNamespacesKey, "application-namespaces", "ARGOCD_APPLICATION_NAMESPACES"},
	{setNamespacesKey, "applicationset-namespaces", "ARGOCD_APPLICATIONSET_CONTROLLER_NAMESPACES"},
	{enableSCMKey, "enable-scm-providers", "ARGOCD_APPLICATIONSET_CONTROLLER_ENABLE_SCM_PROVIDERS"},
	{allowedSCMKey, "allowed-scm-providers", "ARGOCD_APPLICATIONSET_CONTROLLER_ALLOWED_SCM_PROVIDERS"},
}

func (all instances) addController(o *model.Object, configMaps []*model.Object) {
	c, ok := job.MainContainer(o)
	if !ok || !strings.Contains(c.Image+" "+o.Name, "argo") {
		return
	}
	a := all.in(o.Namespace)
	if _, tag, _ := strings.Cut(path.Base(c.Image), ":"); strings.HasPrefix(path.Base(c.Image), "argocd:") {
		if version, ok := model.ParseVersion(tag); ok {
			a.Version = version
		}
	}
	for _, from := range configMaps {
		if from.Namespace == o.Namespace && slices.Contains(c.EnvFrom, from.Name) {
			var env map[string]model.Setting
			copySettings(&env, from.Data(), from.At("data"))
			setOptions(a, job.Container{Env: env})
		}
	}
	setOptions(a, c)
}

// setOptions translates a controller's flags and variables to their keys.
func setOptions(a *model.ArgoInstance, c job.Container) {
	for _, option := range controllerOptions {
		setting, ok := c.Flags[option[1]]
		if !ok {
			setting, ok = c.Env[option[2]]
		}
		if ok {
			if a.Params == nil {
				a.Params = map[string]model.Setting{}
			}
			a.Params[option[0]] = setting
		}
	}
}

package admission

import (
	"cmp"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// stamp adds the keys by which a controller recognises what it has applied.
// They never reach pod templates, or a namespace that is merely created.
func stamp(s cluster.Subject) {
	o := s.Object
	if o == nil || o.Delivery == nil || s.Kind != o.GroupKind {
		return
	}
	d := o.Delivery
	set := func(key cluster.Key, value string) {
		s.Set(key, cluster.AddedBy(d.String(), value))
	}
	owner := func(group string) {
		set(cluster.Label(group+"/name"), d.Name)
		set(cluster.Label(group+"/namespace"), d.Namespace)
	}
	switch {
	case d.Kind == model.Kustomization:
		owner(model.KustomizationKind.Group)
	case d.Kind == model.ResourceSet:
		owner("resourceset." + model.ResourceSetKind.Group)
	case d.Release != nil:
		owner(model.HelmReleaseKind.Group)
		if o.Stage == model.MainStage { // helm/helm pkg/action/validate.go
			set(cluster.Label("app.kubernetes.io/managed-by"), "Helm")
			set(cluster.Annotation("meta.helm.sh/release-name"), d.Release.Name)
			set(cluster.Annotation("meta.helm.sh/release-namespace"), d.Target)
		}
	case d.App != nil && o.GroupKind != model.CRDKind:
		stampTracking(s, d)
	}
}

// stampTracking follows argoproj/argo-cd util/argo/resource_tracking.go.
func stampTracking(s cluster.Subject, d *model.Delivery) {
	instance := d.App.Instance
	method, known := instance.Setting("application.resourceTrackingMethod")
	labelKey, _ := instance.Setting("application.instanceLabelKey")
	label := cluster.Label(cmp.Or(labelKey.Value, "app.kubernetes.io/instance"))
	annotation := cluster.Annotation("argocd.argoproj.io/tracking-id")
	if !known {
		for _, key := range []cluster.Key{label, annotation} {
			if !s.Has(key) {
				s.Leave(key, model.Gap{
					Reason: "Argo CD may set it, depending on its tracking method",
					Remedy: "set argocd.trackingMethod in the configuration",
				})
			}
		}
		return
	}

	app := d.Name
	if instance.Namespace != "" && d.Namespace != "" && d.Namespace != instance.Namespace {
		app = d.Namespace + "_" + d.Name
	}
	if method.Value == "" && !instance.Version.AtLeast(3, 0) {
		method.Value = "label"
	}
	if method.Value == "label" || method.Value == "annotation+label" {
		s.Set(label, cluster.AddedBy(d.String(), app))
	}
	if method.Value != "label" {
		id := app + ":" + s.Kind.Group + "/" + s.Kind.Kind + ":" + cmp.Or(s.Namespace, d.Target) + "/" + s.Name
		s.Set(annotation, cluster.AddedBy(d.String(), id))
	}
}

// inheritLabels gives a Job or a ReplicationController that has no labels those
// of its template (kubernetes/kubernetes pkg/apis/batch/v1/defaults.go).
func inheritLabels(s cluster.Subject) {
	inherits := s.Kind == model.GroupKind{Group: "batch", Kind: "Job"} || s.Kind == model.GroupKind{Kind: "ReplicationController"}
	if !inherits || len(s.Labels) > 0 || s.Kind != s.Object.GroupKind {
		return
	}
	spec, _ := model.SpecOf[struct {
		Template struct {
			Metadata model.Meta `json:"metadata"`
		} `json:"template"`
	}](s.Object)
	s.Write(model.Meta{Labels: spec.Template.Metadata.Labels}, s.Object.At("spec", "template", "metadata"), "the API server")
}

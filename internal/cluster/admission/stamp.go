package admission

import (
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/argocd"
	"github.com/synclint/synclint/internal/model"
)

// stamp adds the keys by which a controller recognises what it has applied.
// They never reach pod templates, or a namespace that is merely created.
func stamp(c *cluster.Cluster, s cluster.Subject) {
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
		argocd.Track(c, d, s)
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

package references

import (
	"github.com/synclint/synclint/internal/cluster/argocd"
	"github.com/synclint/synclint/internal/model"
)

// DestinationKind stands for the clusters that Argo CD knows by name. They are
// no objects, but Secrets register them as a maker makes an object.
var DestinationKind = model.GroupKind{Group: "argoproj.io", Kind: "cluster"}

// addApplication records an Application's project and its destination's name.
func (x *index) addApplication(o *model.Object) {
	app := x.deliveries[o.ID]
	if app == nil || app.App == nil {
		return
	}
	id, _ := argocd.ProjectOf(x.cluster, app)
	x.provide(id.ID(id.Namespace, "default"), Supplier{}) // Argo CD creates that project.
	x.add(&Reference{Role: Project, From: o, Target: id, At: o.At("spec", "project"), Blocks: true})

	destination := app.App.Destination
	if destination.Server != "" {
		return
	}
	// Rendering also knows the clusters that the configuration or a chart's values list.
	isKnown := app.App.Resolved.Server != "" || o.Presumed
	x.add(&Reference{
		Role: Destination, From: o, Target: DestinationKind.ID("", destination.Name),
		At: o.At("spec", "destination", "name"), Optional: isKnown,
	})
}

// addClusterSecret records the cluster that a Secret registers, if it does.
func (s *supply) addClusterSecret(o *model.Object) {
	if o.GroupKind != model.SecretKind || o.Label("argocd.argoproj.io/secret-type") != "cluster" {
		return
	}
	name := o.Data()["name"]
	if name == "" {
		name = model.Varying // Something else fills the Secret in.
	}
	s.provide(DestinationKind.ID("", name), Supplier{Object: o, Makes: true})
}

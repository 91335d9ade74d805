// Package apply models how each controller sends an object to the API server,
// and what it does when an update is refused.
package apply

import (
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/argocd"
	"github.com/synclint/synclint/internal/cluster/flux"
	"github.com/synclint/synclint/internal/kinds"
	"github.com/synclint/synclint/internal/model"
)

// A Way is how an object is applied.
type Way struct {
	// ServerSide is Holds for server-side apply, Fails for client-side apply,
	// and Unknown if the repository does not tell.
	ServerSide model.Verdict
	// DropsStatus and DropsUnknownFields are true if the controller removes
	// those before it applies the object.
	DropsStatus, DropsUnknownFields bool
	// Annotates is true if the whole object is copied into the annotation
	// kubectl.kubernetes.io/last-applied-configuration.
	Annotates bool
	// Replaces is true if an update overwrites the object instead of merging.
	Replaces bool
}

// WayOf returns how a delivered object is applied. base is the cluster before
// the change, or nil.
func WayOf(base *cluster.Cluster, o *model.Object) Way {
	d := o.Delivery
	switch {
	case d.App != nil:
		return argoWay(o)
	case d.Flux != nil || d.Kind == model.ResourceSet:
		return Way{ServerSide: model.Holds, DropsStatus: true, DropsUnknownFields: normalised(o)}
	case d.Release != nil:
		spec, _ := model.SpecOf[upgradeSpec](d.Spec)
		return Way{ServerSide: helmServerSide(base, d, spec), Replaces: spec.Upgrade.Force}
	}
	return Way{}
}

// argoWay follows argo-cd v3.5.1 gitops-engine/pkg/sync/sync_context.go, applyObject.
func argoWay(o *model.Object) Way {
	inherited := hasAppOption(o, "Replace=true") && !hasOwnOption(o, "Replace=false")
	if inherited || hasOwnOption(o, "Replace=true") {
		return Way{ServerSide: model.Fails, Replaces: true}
	}
	options := slices.Concat(ownOptions(o), o.Delivery.App.SyncPolicy.SyncOptions)
	if slices.ContainsFunc(options, model.IsUnknown) {
		return Way{}
	}
	if slices.Contains(options, "ServerSideApply=true") && !hasOwnOption(o, "ServerSideApply=false") {
		return Way{ServerSide: model.Holds}
	}
	return Way{ServerSide: model.Fails, Annotates: true}
}

func ownOptions(o *model.Object) []string {
	return argocd.CommaList(o.Annotation(argocd.SyncOptionsKey))
}

func hasOwnOption(o *model.Object, option string) bool { return slices.Contains(ownOptions(o), option) }

func hasAppOption(o *model.Object, option string) bool {
	return slices.Contains(o.Delivery.App.SyncPolicy.SyncOptions, option)
}

// normalised reports whether Flux passes an object through its Go type, which
// loses unknown fields (fluxcd/pkg ssa v0.77.0, normalize/normalize.go).
func normalised(o *model.Object) bool {
	inClientGo := kinds.IsBuiltinGroup(o.Group) && o.Group != model.CRDKind.Group && o.Group != "apiregistration.k8s.io"
	if !inClientGo || len(kinds.Lifetimes(o.GroupKind)) == 0 || o.Kind == "Role" || o.Kind == "ClusterRole" {
		return false
	}
	if o.Delivery.Home.Flux.Version.AtLeast(2, 2) || !o.Delivery.Home.Flux.Version.Stated {
		return true
	}
	return slices.Contains(strings.Fields("Service Secret Pod Deployment StatefulSet DaemonSet ReplicaSet Job CronJob HorizontalPodAutoscaler"), o.Kind)
}

// upgradeSpec holds what a HelmRelease says of upgrades beyond model.Release.
type upgradeSpec struct {
	Upgrade struct {
		ServerSideApply string `json:"serverSideApply"`
		Force           bool   `json:"force"`
	} `json:"upgrade"`
}

// helmServerSide follows helm-controller v1.6.3 internal/action/upgrade.go: an
// upgrade keeps the way of the release's last operation, unless it is told another.
func helmServerSide(base *cluster.Cluster, d *model.Delivery, spec upgradeSpec) model.Verdict {
	version := d.Home.Flux.Version
	if version.Stated && !version.AtLeast(2, 8) {
		return model.Fails
	}
	install := model.VerdictOf(!d.Release.Helm3)
	if !version.Stated && d.Release.Spec.Install.ServerSideApply == nil {
		install = install.And(model.Unknown)
	}
	if base != nil && flux.Upgrades(base, d) == nil {
		return install
	}
	switch spec.Upgrade.ServerSideApply {
	case "enabled":
		return model.Holds
	case "disabled":
		return model.Fails
	}
	return install.And(model.Unknown)
}

// KeepsOlderCRD reports whether a definition lies in a chart's crds directory,
// which upgrades of its release leave as it was first installed.
func KeepsOlderCRD(base *cluster.Cluster, crd *model.Object) bool {
	d := crd.Delivery
	if d == nil || d.Release == nil || crd.Stage != model.ChartCRD || d.Release.Spec.Upgrade.CRDs == "CreateReplace" {
		return false
	}
	return base == nil || flux.Upgrades(base, d) != nil
}

// Decrypts reports whether an object that SOPS encrypted is, or may be,
// decrypted before it is applied. Whoever applies a root can run sops.
func Decrypts(o *model.Object) bool {
	d := o.Delivery
	if d.Flux == nil {
		return d.App == nil && d.Release == nil
	}
	return d.Flux.Decryption != nil || d.Spec.Implied || d.Home.Flux.Kustomize["sops-age-secret"].Value != ""
}

// MarkedAsPatch reports whether an object's controller is told to treat it in a
// way that suits a partial manifest of something that exists.
func MarkedAsPatch(o *model.Object) bool {
	if o.Delivery.App != nil {
		return hasOwnOption(o, "Validate=false") || hasAppOption(o, "Validate=false")
	}
	return cluster.Directs(o, "ssa", "Merge") || cluster.CreatedOnly(o)
}

// FillsData reports whether Flux Operator takes the data of a ConfigMap or a
// Secret from another before it applies it.
func FillsData(o *model.Object) bool {
	sources := o.Annotation("fluxcd.controlplane.io/copyFrom") + o.Annotation("fluxcd.controlplane.io/convertKubeConfigFrom")
	return o.Delivery.Kind == model.ResourceSet && sources != ""
}

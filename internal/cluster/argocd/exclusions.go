package argocd

import (
	"slices"

	"github.com/synclint/synclint/internal/model"
)

// excludedAsInstalled lists the kinds that charts and manifests commonly hold,
// among those that the argocd-cm of Argo CD 3.0 and later excludes as it is shipped.
var excludedAsInstalled = []model.GroupKind{
	{Kind: "Endpoints"},
	{Group: "discovery.k8s.io", Kind: "EndpointSlice"},
	{Group: "certificates.k8s.io", Kind: "CertificateSigningRequest"},
	{Group: "cert-manager.io", Kind: "CertificateRequest"},
}

// mayBeExcluded reports whether an object is of a kind that Argo CD excludes by
// default, while the repository does not show the setting. Objects that are
// known to be excluded are not among an Application's at all.
func mayBeExcluded(app *model.Delivery, o *model.Object) bool {
	if !slices.Contains(excludedAsInstalled, o.GroupKind) || !Version(app).AtLeast(3, 0) {
		return false
	}
	instance := app.App.Instance
	setting, known := instance.Setting("resource.exclusions")
	if !known {
		return true
	}
	chartUnseen := instance.Chart != nil && !instance.Chart.Rendered
	defaultsUnseen := chartUnseen || instance.Operator != nil
	return setting.Value == "" && defaultsUnseen
}

package helm

import "github.com/synclint/synclint/internal/model"

// A bundle says which Helm a controller comes with, from one of its versions on.
type bundle struct {
	major, minor int
	helm         model.Version
}

func helmVersion(major, minor, patch int) model.Version {
	return model.Version{Major: major, Minor: minor, Patch: patch}
}

// The Helm of today's controllers, and the last Helm 3 that they came with.
var (
	helm4 = helmVersion(4, 2, 1)
	helm3 = helmVersion(3, 19, 4)
)

// argoCDBundles follows hack/tool-versions.sh of each Argo CD release.
var argoCDBundles = []bundle{
	{3, 5, helm4},
	{3, 3, helm3},
	{3, 1, helmVersion(3, 18, 4)},
	{3, 0, helmVersion(3, 17, 1)},
	{2, 14, helmVersion(3, 16, 3)},
	{2, 12, helmVersion(3, 15, 2)},
	{2, 10, helmVersion(3, 14, 0)},
	{0, 0, helmVersion(3, 12, 1)},
}

// fluxBundles follows the go.mod of each Flux release's helm-controller.
var fluxBundles = []bundle{
	{2, 8, helm4},
	{2, 7, helmVersion(3, 19, 2)},
	{2, 5, helmVersion(3, 17, 1)},
	{2, 4, helmVersion(3, 16, 1)},
	{2, 3, helmVersion(3, 14, 4)},
	{0, 0, helmVersion(3, 13, 3)},
}

// bundledWith returns a controller's Helm, which is stated if the controller's version is.
func bundledWith(controller model.Version, bundles []bundle) model.Version {
	for _, b := range bundles {
		if controller.AtLeast(b.major, b.minor) {
			b.helm.Stated = controller.Stated
			return b.helm
		}
	}
	return helm4
}

// OfArgoCD returns the version of Helm that an Argo CD runs.
func OfArgoCD(version model.Version) model.Version { return bundledWith(version, argoCDBundles) }

// OfFlux returns the version of Helm that a Flux runs.
func OfFlux(settings model.FluxSettings) model.Version {
	version := bundledWith(settings.Version, fluxBundles)
	// Flux 2.8 began with Helm 4.1, and moved to 4.2 in helm-controller v1.5.5.
	controller := settings.HelmController
	if controller.AtLeast(1, 5) && !controller.AtLeastPatch(1, 5, 5) {
		version.Minor = 1
		version.Patch = 3
	}
	return version
}

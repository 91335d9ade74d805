package flux

import (
	"strings"

	"github.com/synclint/synclint/internal/model"
)

// DistributionVersion returns the version of Flux that a cluster pulls as the
// project's own artifact of manifests, or the zero Version.
func DistributionVersion(ofKind func(model.GroupKind) []*model.Object) model.Version {
	for _, o := range ofKind(model.GroupKind{Group: GitRepositoryKind.Group, Kind: ociRepository}) {
		spec, _ := model.SpecOf[sourceSpec](o)
		if !strings.HasSuffix(spec.URL, "/fluxcd/flux-manifests") {
			continue
		}
		if version, ok := model.ParseVersion(spec.Ref.Tag.Text); ok {
			return version
		}
	}
	return model.Version{}
}

// firstOffers lists, for each minor release of Flux 2, the first minor release of Flux
// Operator 0 whose artifact of manifests holds it (flux-operator, config/data/flux).
var firstOffers = []struct{ flux, operator int }{{4, 10}, {5, 15}, {6, 21}, {7, 30}, {8, 42}, {9, 53}}

// newestOffered returns the newest minor release of Flux 2 that FluxInstances can
// install. One that pins the operator's artifact gets nothing newer than that holds.
func newestOffered(instances []*model.Object) int {
	for _, o := range instances {
		spec, _ := model.SpecOf[instanceSpec](o)
		_, tag, _ := strings.Cut(spec.Distribution.Artifact, "/flux-operator-manifests:")
		operator, isPinned := model.ParseVersion(tag)
		if !isPinned {
			continue
		}
		for _, offer := range firstOffers {
			if !operator.AtLeast(0, offer.operator) {
				return offer.flux - 1
			}
		}
	}
	return model.DefaultFlux.Minor
}

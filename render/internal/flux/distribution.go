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

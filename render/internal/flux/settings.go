package flux

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/origin"
)

// DefaultAccountFlag names the account that is impersonated when none is given.
const DefaultAccountFlag = "default-service-account"

const versionLabel = "app.kubernetes.io/version"

// A Bootstrap is what the files of a root say about controllers that they do
// not render, as when gotk-components.yaml is left empty.
type Bootstrap struct {
	Version model.Version
	Patches []types.Patch
	// PatchesAt is the list that Patches was read from.
	PatchesAt origin.Doc
}

// Settings reads the version and the flags of a cluster's controllers.
func Settings(ofKind func(model.GroupKind) []*model.Object, charts []model.Chart, boot Bootstrap) model.FluxSettings {
	s := model.FluxSettings{Version: boot.Version, Kustomize: model.Flags{}, Helm: model.Flags{}}
	setVersion := func(text string) {
		if v, ok := model.ParseVersion(text); ok {
			s.Version = v
		}
	}
	rendered := false
	for _, o := range ofKind(model.DeploymentKind) {
		if flags := flagsOf(&s, o.Name); flags != nil {
			c, _ := job.MainContainer(o)
			maps.Copy(flags, c.Flags)
			if _, tag, ok := strings.Cut(path.Base(c.Image), "helm-controller:"); ok {
				tag, _, _ = strings.Cut(tag, "@")
				s.HelmController, _ = model.ParseVersion(tag)
			}
			// The community chart puts its own version in this label.
			rendered = true
			if o.Label("helm.sh/chart") == "" && strings.HasPrefix(o.Label(versionLabel), "v2") {
				setVersion(o.Label(versionLabel))
			}
		}
	}
	for _, o := range ofKind(model.NamespaceKind) {
		if o.Name == System || o.Label("app.kubernetes.io/part-of") == "flux" {
			setVersion(o.Label(versionLabel))
		}
	}
	if !rendered {
		addPatchFlags(&s, boot.Patches, boot.PatchesAt)
	}
	for _, c := range charts {
		addChartFlags(&s, c)
	}
	for _, o := range ofKind(model.FluxInstanceKind) {
		spec, _ := model.SpecOf[instanceSpec](o)
		setVersion(spec.Distribution.Version.Text)
		if spec.Cluster.Multitenant {
			lockDown(&s, spec.Cluster.TenantDefaultServiceAccount, o.At("spec", "cluster", "multitenant"))
		}
		addPatchFlags(&s, spec.Kustomize.Patches, origin.Of(o).At("spec", "kustomize", "patches"))
	}
	if !s.Version.Stated {
		s.Version = newestServing(slices.Concat(ofKind(model.KustomizationKind), ofKind(model.HelmReleaseKind)))
		s.Version.Minor = min(s.Version.Minor, newestOffered(ofKind(model.FluxInstanceKind)))
	}
	return s
}

func flagsOf(s *model.FluxSettings, controller string) model.Flags {
	switch controller {
	case "kustomize-controller":
		return s.Kustomize
	case "helm-controller":
		return s.Helm
	}
	return nil
}

func lockDown(s *model.FluxSettings, account string, at model.Place) {
	args := []string{"--no-cross-namespace-refs", "--" + DefaultAccountFlag + "=" + cmp.Or(account, "default")}
	job.AddFlags(s.Helm, args, func(int) model.Place { return at })
	job.AddFlags(s.Kustomize, append(args, "--no-remote-bases"), func(int) model.Place { return at })
}

// addChartFlags reads the values of the community's flux2 chart.
func addChartFlags(s *model.FluxSettings, c model.Chart) {
	var v struct {
		Multitenancy struct {
			Enabled               bool   `json:"enabled"`
			DefaultServiceAccount string `json:"defaultServiceAccount"`
		} `json:"multitenancy"`
	}
	if c.Name == "flux2" && !c.Rendered && c.Values.Decode(&v) == nil && v.Multitenancy.Enabled {
		lockDown(s, v.Multitenancy.DefaultServiceAccount, c.Values.At("multitenancy", "enabled"))
	}
}

var flagText = regexp.MustCompile(`--[a-z][\w-]*(?:=[^\s"']*)?`)

// addPatchFlags reads flags out of the text of patches whose target was not rendered.
func addPatchFlags(s *model.FluxSettings, patches []types.Patch, at origin.Doc) {
	for i, patch := range patches {
		if patch.Target == nil || cmp.Or(patch.Target.Kind, "Deployment") != "Deployment" {
			continue
		}
		flags := flagText.FindAllString(patch.Patch, -1)
		if flags == nil {
			continue
		}
		target, err := regexp.Compile("^(?:" + cmp.Or(patch.Target.Name, ".*") + ")$")
		for _, controller := range []string{"kustomize-controller", "helm-controller"} {
			if err == nil && target.MatchString(controller) {
				job.AddFlags(flagsOf(s, controller), flags, func(int) model.Place { return at.At(model.Index(i), "patch") })
			}
		}
	}
}

// newestServing returns the newest Flux that serves the API version of every object.
func newestServing(objects []*model.Object) model.Version {
	v := model.DefaultFlux
	for _, o := range objects {
		if minor, ok := removedIn[o.APIVersion()]; ok {
			v.Minor = min(v.Minor, minor-1)
		}
	}
	return v
}

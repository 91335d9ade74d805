//go:build oracle

package differential

import (
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/kinds"
	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render"
)

// The programs: Helm 4.2, and Helm 3.19 under the name that make tools gives it.
const (
	helm4 = "helm"
	helm3 = "helm3"
)

// lastWithHelm3 are the last controllers that came with Helm 3.19.
var lastWithHelm3 = render.Controllers{
	ArgoCD: model.Version{Major: 3, Minor: 4, Patch: model.AnyPatch, Stated: true},
	Flux:   model.Version{Major: 2, Minor: 7, Patch: model.AnyPatch, Stated: true},
}

// argoVersion returns the version of the Argo CD that runs a delivery.
func (c checkout) argoVersion(d *model.Delivery) model.Version {
	for _, instance := range d.Home.ArgoCD {
		if instance.Version.Stated {
			return instance.Version
		}
	}
	if c.controllers.ArgoCD.Stated {
		return c.controllers.ArgoCD
	}
	return model.DefaultArgoCD
}

// helmOf returns the program that a delivery's controller comes with.
func (c checkout) helmOf(d *model.Delivery) string {
	oldArgoCD := d.Kind == model.Application && !c.argoVersion(d).AtLeast(3, 5)
	oldFlux := d.Kind == model.HelmRelease && !d.Home.Flux.Version.AtLeast(2, 8)
	if oldArgoCD || oldFlux {
		return helm3
	}
	return helm4
}

// servedAPIs lists what a controller tells Helm about a cluster.
func servedAPIs(c *model.Cluster) []string {
	type spec struct {
		Group string `json:"group"`
		Names struct {
			Kind string `json:"kind"`
		} `json:"names"`
		Versions []struct {
			Name   string `json:"name"`
			Served bool   `json:"served"`
		} `json:"versions"`
	}
	apis := kinds.Served(c.Kubernetes)
	for _, d := range c.Deliveries {
		for _, o := range d.Objects {
			if o.GroupKind != model.CRDKind {
				continue
			}
			crd, _ := model.SpecOf[spec](o)
			for _, v := range crd.Versions {
				if v.Served {
					apis = append(apis, crd.Group+"/"+v.Name, crd.Group+"/"+v.Name+"/"+crd.Names.Kind)
				}
			}
		}
	}
	return apis
}

// blurWhatVaries gives the program's objects our token wherever we hold that a
// string is random.
func blurWhatVaries(theirs, ours []object) {
	for _, o := range theirs {
		if i := slices.IndexFunc(ours, func(own object) bool { return keyOf(own) == keyOf(o) }); i >= 0 {
			blurred(o.Object, ours[i].Object)
		}
	}
}

func blurred(theirs, ours any) any {
	switch theirs := theirs.(type) {
	case mapping:
		own, _ := ours.(mapping)
		for key, value := range theirs {
			theirs[key] = blurred(value, own[key])
		}
		return theirs
	case []any:
		own, _ := ours.([]any)
		for i := range min(len(theirs), len(own)) {
			theirs[i] = blurred(theirs[i], own[i])
		}
		return theirs
	}
	if text, _ := ours.(string); strings.Contains(text, model.Varying) {
		return text
	}
	return theirs
}

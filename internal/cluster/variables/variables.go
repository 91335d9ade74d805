// Package variables finds the Flux variables that reach the API server as they
// are written, because the Kustomization that applies them substitutes nothing.
package variables

import (
	"maps"
	"slices"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/references"
	"github.com/synclint/synclint/internal/model"
)

// A Definition says where some Kustomization of a cluster gets a variable.
type Definition struct {
	// User is that Kustomization, and At the line of its postBuild.
	User *model.Delivery
	At   model.Ref
	// From is the ConfigMap or Secret with the variable. It is the zero ID for
	// one under substitute.
	From model.ID
}

// Defined returns a definition of a variable, if it is one of the cluster's: a
// key of any substitute or substituteFrom there.
func Defined(c *cluster.Cluster, name string) (Definition, bool) {
	definition, ok := definitionsOf(c)[name]
	return definition, ok
}

var definitionsOf = cluster.Derive(func(c *cluster.Cluster) map[string]Definition {
	definitions := map[string]Definition{}
	read := map[model.ID]bool{}
	for _, d := range c.Deliveries {
		if d.Flux == nil || d.Flux.PostBuild == nil {
			continue
		}
		postBuild := d.Spec.At("spec", "postBuild")
		for name := range d.Flux.PostBuild.Substitute {
			if _, known := definitions[name]; !known {
				definitions[name] = Definition{User: d, At: postBuild.At("substitute", name).Key()}
			}
		}
		for i, ref := range d.Flux.PostBuild.SubstituteFrom {
			id := model.GroupKind{Kind: ref.Kind}.ID(d.Namespace, ref.Name)
			if read[id] {
				continue
			}
			read[id] = true
			for _, name := range keysOf(c.Home(d), id) {
				if definitions[name].From.Name == "" {
					definitions[name] = Definition{User: d, At: postBuild.At("substituteFrom", model.Index(i), "name"), From: id}
				}
			}
		}
	}
	return definitions
})

// keysOf returns the keys of a ConfigMap or Secret, as far as its manifest, or
// that of an ExternalSecret or SealedSecret, shows them.
func keysOf(c *cluster.Cluster, id model.ID) []string {
	var keys []string
	for _, s := range references.Suppliers(c, id) {
		switch {
		case s.Object == nil:
		case s.Object.GroupKind == id.GroupKind:
			keys = slices.AppendSeq(keys, maps.Keys(s.Object.Data()))
		default:
			keys = append(keys, madeKeys(s.Object)...)
		}
	}
	return keys
}

func madeKeys(maker *model.Object) []string {
	spec, _ := model.SpecOf[struct {
		EncryptedData model.Values `json:"encryptedData"`
		Data          []struct {
			SecretKey string `json:"secretKey"`
		} `json:"data"`
		Target struct {
			Template struct {
				Data model.Values `json:"data"`
			} `json:"template"`
		} `json:"target"`
	}](maker)
	if templated := spec.Target.Template.Data; len(templated) > 0 {
		return templated.Keys()
	}
	keys := spec.EncryptedData.Keys()
	for _, entry := range spec.Data {
		keys = append(keys, entry.SecretKey)
	}
	return keys
}

// Substitutes reports whether a Kustomization has, or may have, any variable.
// Without one, Flux does not even expand a default.
func Substitutes(d *model.Delivery) bool {
	postBuild := d.Flux.PostBuild
	if postBuild == nil {
		return d.Spec.Implied // Only a part of its spec is known.
	}
	return len(postBuild.Substitute)+len(postBuild.SubstituteFrom) > 0 || postBuild.SubstituteStrategy == "Always"
}

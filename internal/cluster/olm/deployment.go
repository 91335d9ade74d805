package olm

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// A Deployment is an entry of a CSV's spec.install.spec.deployments.
type Deployment struct {
	Bundle *Bundle
	Name   string
	At     model.Ref
	// Label is the one field that gives the Deployment metadata.
	Label model.Values
	// Pruned lists fields that look as if they did too.
	Pruned []PrunedField

	template    template
	rawTemplate json.RawMessage
}

// A PrunedField is one that the CSV's schema lacks, so that the API server
// removes it.
type PrunedField struct {
	Name string
	model.Meta
}

type template struct {
	Spec struct {
		ServiceAccountName string `json:"serviceAccountName"`
		ServiceAccount     string `json:"serviceAccount"`
		Containers         []struct {
			Image string `json:"image"`
		} `json:"containers"`
	} `json:"spec"`
}

func (b *Bundle) readDeployment(data []byte, at model.Ref) *Deployment {
	var entry struct {
		model.Meta
		Name     string       `json:"name"`
		Label    model.Values `json:"label"`
		Metadata *model.Meta  `json:"metadata"`
		Spec     struct {
			Template json.RawMessage `json:"template"`
		} `json:"spec"`
	}
	_ = model.DecodeJSON(data, &entry) // A field of the wrong type hides no other.
	d := &Deployment{Bundle: b, Name: entry.Name, At: at, Label: entry.Label, rawTemplate: entry.Spec.Template}
	_ = model.DecodeJSON(d.rawTemplate, &d.template)

	fields := []PrunedField{{"labels", model.Meta{Labels: entry.Labels}}, {"annotations", model.Meta{Annotations: entry.Annotations}}}
	if entry.Metadata != nil {
		fields = append(fields, PrunedField{"metadata", *entry.Metadata})
	}
	d.Pruned = slices.DeleteFunc(fields, func(f PrunedField) bool { return len(f.Labels)+len(f.Annotations) == 0 })
	return d
}

// Subject returns the Deployment that OLM will create, before admission.
func (d *Deployment) Subject(install *Install) cluster.Subject {
	o := &model.Object{
		ID: model.DeploymentKind.ID(install.Namespace, d.Name), Version: "v1", Resource: "deployments", Scope: model.Namespaced,
		JSON: []byte("{}"), Delivery: d.Bundle.Delivery, Implied: true,
	}
	return cluster.Subject{Kind: o.GroupKind, Namespace: o.Namespace, Name: o.Name, Metadata: d.metadata(install), Object: o}
}

func (d *Deployment) metadata(install *Install) *cluster.Metadata {
	m := &cluster.Metadata{}
	for _, key := range cluster.KeysOf(model.Meta{Labels: d.Label}) {
		m.Set(key, cluster.Entry{Value: d.Label[key.Name], At: d.At.At("label", key.Name), Writer: d.Bundle.String()})
	}
	if install.V1 {
		return m
	}
	m.Write(model.Meta{Annotations: install.Config.Annotations}, install.ConfigAt, install.writer())
	for name, value := range map[string]string{
		"olm.owner":                d.Bundle.CSV.Name,
		"olm.owner.kind":           model.CSVKind.Kind,
		"olm.owner.namespace":      install.knownNamespace(),
		"olm.managed":              "true",
		"olm.deployment-spec-hash": model.Varying,
	} {
		m.Set(cluster.Label(name), fromOLM(value))
	}
	return m
}

func fromOLM(value string) cluster.Entry { return cluster.AddedBy("OLM", value) }

// Source returns the metadata of the Deployment that the entry was generated
// from. Of several such Deployments it keeps what they agree on. Keys that
// only describe how one of them was made are left out.
func (d *Deployment) Source() cluster.Metadata {
	var m cluster.Metadata
	sources := d.Bundle.Bundle.Sources[d.Name]
	if len(sources) == 0 {
		return m
	}
	for _, section := range model.Sections {
		shared := maps.Clone(sources[0].Section(section))
		for _, other := range sources[1:] {
			maps.DeleteFunc(shared, func(name string, value model.Value) bool {
				theirs, ok := other.Section(section)[name]
				return !ok || theirs != value
			})
		}
		for name, value := range shared {
			if !describesTooling(name) {
				m.Set(cluster.Key{Section: section, Name: name}, cluster.Entry{Value: value, At: sources[0].At("metadata", string(section), name)})
			}
		}
	}
	return m
}

func describesTooling(key string) bool {
	switch key {
	case "app.kubernetes.io/managed-by", "app.kubernetes.io/version", "helm.sh/chart", model.NotAMap:
		return true
	}
	return strings.HasPrefix(key, "kubectl.kubernetes.io/")
}

var fluxImage = regexp.MustCompile(`(?:^|/)fluxcd/[a-z0-9-]+-controller(?:[:@]|$)`)

// A SelectedLabel is one by which a program finds a Deployment.
type SelectedLabel struct {
	Name, Value string
	// AnyValue is true if Value is merely the likeliest.
	AnyValue bool
}

// FluxLabels lists the labels by which the flux CLI finds the Deployment, if it
// is one of Flux's controllers: see cmd/flux/logs.go in fluxcd/flux2.
func (d *Deployment) FluxLabels(install *Install) []SelectedLabel {
	isFlux := false
	for _, container := range d.template.Spec.Containers {
		isFlux = isFlux || fluxImage.MatchString(container.Image)
	}
	if !isFlux {
		return nil
	}
	labels := []SelectedLabel{{Name: "app.kubernetes.io/part-of", Value: "flux"}}
	if version, ok := model.ParseVersion(d.Bundle.Version); ok && !version.AtLeast(0, 21) {
		instance := SelectedLabel{Name: "app.kubernetes.io/instance", Value: install.Namespace, AnyValue: install.Object == nil}
		if instance.Value == "" || model.IsUnknown(instance.Value) {
			instance.Value = "flux-system"
			instance.AnyValue = true
		}
		labels = slices.Insert(labels, 0, instance)
	}
	return labels
}

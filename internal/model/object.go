package model

import (
	"encoding/base64"
	"fmt"
	"maps"
	"strings"
)

// A GroupKind names a type of object in all its API versions.
type GroupKind struct {
	Group, Kind string
}

// The kinds that more than one stage asks for.
var (
	NamespaceKind      = GroupKind{"", "Namespace"}
	ConfigMapKind      = GroupKind{"", "ConfigMap"}
	SecretKind         = GroupKind{"", "Secret"}
	ServiceKind        = GroupKind{"", "Service"}
	ServiceAccountKind = GroupKind{"", "ServiceAccount"}
	DeploymentKind     = GroupKind{"apps", "Deployment"}
	StatefulSetKind    = GroupKind{"apps", "StatefulSet"}
	CRDKind            = GroupKind{"apiextensions.k8s.io", "CustomResourceDefinition"}
	ApplicationKind    = GroupKind{"argoproj.io", "Application"}
	ApplicationSetKind = GroupKind{"argoproj.io", "ApplicationSet"}
	AppProjectKind     = GroupKind{"argoproj.io", "AppProject"}
	ArgoCDKind         = GroupKind{"argoproj.io", "ArgoCD"}
	KustomizationKind  = GroupKind{"kustomize.toolkit.fluxcd.io", "Kustomization"}
	HelmReleaseKind    = GroupKind{"helm.toolkit.fluxcd.io", "HelmRelease"}
	FluxInstanceKind   = GroupKind{"fluxcd.controlplane.io", "FluxInstance"}
	SubscriptionKind   = GroupKind{"operators.coreos.com", "Subscription"}
	FieldExportKind    = GroupKind{"services.k8s.aws", "FieldExport"}
	ResourceSetKind    = GroupKind{"fluxcd.controlplane.io", "ResourceSet"}
)

// An ID identifies an object within a cluster.
type ID struct {
	GroupKind
	Namespace, Name string
}

// ID returns the identity of the object of this kind with the given name.
func (gk GroupKind) ID(namespace, name string) ID { return ID{gk, namespace, name} }

// String returns the form that messages use: "Deployment shop/web".
func (id ID) String() string {
	if id.Namespace == "" {
		return id.Kind + " " + id.Name
	}
	return id.Kind + " " + id.Namespace + "/" + id.Name
}

// Scope says whether objects of a kind live in namespaces.
type Scope uint8

// The scopes.
const (
	// ScopeGuessed is the scope of a custom kind whose definition is not at
	// hand. The object's namespace and resource are guesses and prove nothing.
	ScopeGuessed Scope = iota
	Namespaced
	ClusterScoped
)

// Stage says when in a sync an object is applied.
type Stage uint8

// The stages. Objects that a controller never applies, such as Helm's test
// hooks, are not rendered at all.
const (
	MainStage Stage = iota
	ChartCRD        // from a chart's crds directory
	PreHook         // before the main objects of a first sync
	PostHook        // with or after them
	LateHook        // only on an upgrade, a rollback, a failure or a deletion
)

// IsHook reports whether the stage is one of the hooks.
func (s Stage) IsHook() bool { return s >= PreHook }

// An Object is a rendered Kubernetes object. ID and Meta are what the API
// server will receive, with the namespace and common metadata that the
// controller adds; JSON is the renderer's output before that.
type Object struct {
	ID
	Meta
	Version  string // of the API group
	Resource string // the plural that RBAC uses
	Scope    Scope
	Stage    Stage
	JSON     []byte

	Origin Origin
	// Delivery applies the object. It is nil for one that exists already.
	Delivery *Delivery
	// Implied marks a stand-in for something that a controller or an
	// unavailable chart of known shape makes. It has only the fields that
	// follow from the repository, so the absence of any other proves nothing.
	Implied bool
	// Presumed marks an Application that is generated for a cluster which the
	// repository does not show to exist.
	Presumed bool
	// Generator is, for an Application that a set generates, the number of its
	// entry in spec.generators, counted from 1. It is 0 for any other object.
	Generator int
	// Overwrites is set if no "---" separates the object from the one before it in a plain file.
	Overwrites *Overwritten
}

// An Overwritten is a manifest that is lost because the next one repeats its keys in the same document.
type Overwritten struct {
	Kind, Name string
	// NextAt is the line at which the next manifest begins.
	NextAt Place
}

// ParseObject reads the identity and metadata of one JSON document. A field of
// the wrong type is an error, beside whatever else could be read.
func ParseObject(data []byte) (*Object, error) {
	var head struct {
		APIVersion string `json:"apiVersion"`
		Kind       string `json:"kind"`
		Metadata   struct {
			Meta
			Name         string `json:"name"`
			GenerateName string `json:"generateName"`
			Namespace    string `json:"namespace"`
		} `json:"metadata"`
	}
	o := &Object{JSON: data}
	err := o.Decode(&head)
	o.Kind = head.Kind
	o.Version = head.APIVersion
	if group, version, ok := strings.Cut(head.APIVersion, "/"); ok {
		o.Group = group
		o.Version = version
	}
	o.Namespace = head.Metadata.Namespace
	o.Name = head.Metadata.Name
	o.Meta = head.Metadata.Meta
	if o.Name == "" {
		o.Name = head.Metadata.GenerateName
	}
	return o, err
}

// APIVersion returns the group and version as a manifest spells them.
func (o *Object) APIVersion() string {
	if o.Group == "" {
		return o.Version
	}
	return o.Group + "/" + o.Version
}

// Decode fills v, a struct that declares the fields of interest, as DecodeJSON does.
func (o *Object) Decode(v any) error {
	if err := DecodeJSON(onlyWanted(o.JSON, v), v); err != nil {
		return fmt.Errorf("decode %s: %w", o.ID, err)
	}
	return nil
}

// SpecOf decodes the object's spec as a T. The result is false if some field
// had the wrong type; the others are filled all the same.
func SpecOf[T any](o *Object) (T, bool) {
	var doc struct {
		Spec T `json:"spec"`
	}
	err := o.Decode(&doc)
	return doc.Spec, err == nil
}

// At refers to a field of the object; with no path, to the object itself.
func (o *Object) At(path ...string) Ref { return Ref{Object: o, Path: path} }

// Label returns the text of a label, or "".
func (o *Object) Label(key string) string { return o.Labels[key].Text }

// Annotation returns the text of an annotation, or "".
func (o *Object) Annotation(key string) string { return o.Annotations[key].Text }

// Data returns the entries of a ConfigMap, or those of a Secret decoded.
// Encrypted entries keep their ciphertext, which IsUnknown recognises.
func (o *Object) Data() map[string]string {
	var doc struct {
		Data       Values `json:"data"`
		StringData Values `json:"stringData"`
	}
	_ = o.Decode(&doc) // Values accepts every type.
	data := doc.Data.Strings()
	if o.GroupKind != SecretKind {
		return data
	}
	for key, text := range data {
		if plain, err := base64.StdEncoding.DecodeString(text); err == nil && !IsUnknown(text) {
			data[key] = string(plain)
		}
	}
	maps.Copy(data, doc.StringData.Strings())
	return data
}

package model

import (
	"encoding/json"
	"slices"
)

// InCluster is Argo CD's name and address for the cluster that it runs in.
const (
	InClusterName   = "in-cluster"
	InClusterServer = "https://kubernetes.default.svc"
)

// An ArgoInstance is one installation of Argo CD.
type ArgoInstance struct {
	Namespace string
	Version   Version
	// Config is argocd-cm and Params is argocd-cmd-params-cm, with the chart's
	// values, the operator's spec and the controllers' flags translated to
	// their keys. Each is nil if nothing describes it; in a map that is not,
	// an absent key has its default.
	Config, Params map[string]Setting
	// Overrides holds the argocd-cm keys that synclint's configuration sets.
	// They are known even if Config is nil.
	Overrides map[string]Setting
	// Chart is set if the argo-cd chart installs the instance, and Operator if
	// an ArgoCD resource does.
	Chart    *Chart
	Operator *Object
}

// Setting returns a key of argocd-cm. It is empty at its default, and the
// result is false if the value is not known.
func (a *ArgoInstance) Setting(key string) (Setting, bool) {
	if a == nil {
		return Setting{}, false
	}
	if s, ok := a.Overrides[key]; ok {
		return s, true
	}
	s := a.Config[key]
	return s, a.Config != nil && !IsUnknown(s.Value)
}

// ApplicationSpec is the part of an Argo CD Application's spec that matters here.
type ApplicationSpec struct {
	Project        string      `json:"project"`
	Source         *AppSource  `json:"source"`
	Sources        []AppSource `json:"sources"`
	SourceHydrator *struct {
		DrySource AppSource `json:"drySource"`
	} `json:"sourceHydrator"`
	Destination Destination `json:"destination"`
	SyncPolicy  SyncPolicy  `json:"syncPolicy"`

	// Instance is the Argo CD that runs the Application, or nil if neither the
	// repository nor the configuration describes it.
	Instance *ArgoInstance `json:"-"`
	// Resolved is Destination with both the name and the server filled in,
	// where they are known.
	Resolved Destination `json:"-"`
	// Patches is the list of patches of the kustomization that renders all of
	// the Application, if the repository holds one that keeps its objects' names.
	Patches Place `json:"-"`
	// Excluded are the objects that are rendered, but that Argo CD neither
	// applies nor prunes because its settings exclude their kinds.
	Excluded []*Object `json:"-"`
}

// ActiveSources returns the sources that Argo CD renders, each with its path
// in the Application.
func (a *ApplicationSpec) ActiveSources() ([]AppSource, []Path) {
	switch {
	case a.SourceHydrator != nil:
		return []AppSource{a.SourceHydrator.DrySource}, []Path{{"spec", "sourceHydrator", "drySource"}}
	case len(a.Sources) > 0:
		paths := make([]Path, len(a.Sources))
		for i := range paths {
			paths[i] = Path{"spec", "sources", Index(i)}
		}
		return a.Sources, paths
	case a.Source != nil:
		return []AppSource{*a.Source}, []Path{{"spec", "source"}}
	}
	return nil, nil
}

// An AppSource is one source of an Application. The tools' options are decoded
// by the renderer.
type AppSource struct {
	RepoURL        string          `json:"repoURL"`
	TargetRevision Value           `json:"targetRevision"`
	Path           string          `json:"path"`
	Chart          string          `json:"chart"`
	Ref            string          `json:"ref"`
	Helm           json.RawMessage `json:"helm,omitempty"`
	Kustomize      json.RawMessage `json:"kustomize,omitempty"`
	Directory      json.RawMessage `json:"directory,omitempty"`
	Plugin         json.RawMessage `json:"plugin,omitempty"`
}

// A DirectoryFilter is the part of a source's directory options that chooses its files.
type DirectoryFilter struct {
	Recurse bool   `json:"recurse"`
	Include string `json:"include"`
	Exclude string `json:"exclude"`
}

// Filter returns the options that choose a directory's files. Those of the wrong
// type are left unset, as rendering reports them.
func (s AppSource) Filter() DirectoryFilter {
	var filter DirectoryFilter
	_ = DecodeJSON(s.Directory, &filter)
	return filter
}

// A Destination is where an Application deploys.
type Destination struct {
	Server    string `json:"server"`
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

// SyncPolicy is an Application's spec.syncPolicy.
type SyncPolicy struct {
	Automated *struct {
		Enabled    *bool `json:"enabled"`
		Prune      bool  `json:"prune"`
		SelfHeal   bool  `json:"selfHeal"`
		AllowEmpty bool  `json:"allowEmpty"`
	} `json:"automated"`
	SyncOptions              []string `json:"syncOptions"`
	ManagedNamespaceMetadata *Meta    `json:"managedNamespaceMetadata"`
}

// AutoSyncs reports whether Argo CD syncs without being asked.
func (p SyncPolicy) AutoSyncs() bool {
	return p.Automated != nil && (p.Automated.Enabled == nil || *p.Automated.Enabled)
}

// AutoPrunes reports whether those syncs delete what is no longer rendered.
func (p SyncPolicy) AutoPrunes() bool { return p.AutoSyncs() && p.Automated.Prune }

// CreateNamespaceOption is the sync option that creates the destination namespace.
const CreateNamespaceOption = "CreateNamespace=true"

// CreatesNamespace reports whether CreateNamespaceOption is set.
func (p SyncPolicy) CreatesNamespace() bool {
	return slices.Contains(p.SyncOptions, CreateNamespaceOption)
}

package argocd

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/helm"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/origin"
)

const secretTypeLabel = "argocd.argoproj.io/secret-type"

// A Cluster is one that Argo CD has a Secret for.
type Cluster struct {
	// Namespace is that of the instance which knows it, or "" for any.
	Namespace             string
	Name, Server, Project string
	Labels, Annotations   map[string]string
	// Symbolic is true if the cluster is only presumed, so that its other
	// labels are not known.
	Symbolic bool
	// Secret registers the cluster, if one does. If its data gives no readable
	// name, Name is the Secret's own.
	Secret *model.Object
}

// IsClusterSecret reports whether an object registers a cluster.
func IsClusterSecret(o *model.Object) bool {
	return o.GroupKind == model.SecretKind && o.Label(secretTypeLabel) == "cluster"
}

// Clusters lists the clusters that Secrets register.
func Clusters(secrets []*model.Object) []Cluster {
	var clusters []Cluster
	for _, o := range secrets {
		if !IsClusterSecret(o) {
			continue
		}
		data := o.Data()
		c := Cluster{
			Namespace: o.Namespace, Name: data["name"], Server: strings.TrimRight(data["server"], "/"), Project: data["project"],
			Labels: o.Labels.Strings(), Annotations: o.Annotations.Strings(), Secret: o,
		}
		if c.Name == "" || model.IsUnknown(c.Name) {
			c.Name = o.Name
		}
		// A Secret that only adds labels to the local cluster often has no data in Git.
		if c.Server == "" && c.Name == model.InClusterName {
			c.Server = model.InClusterServer
		}
		clusters = append(clusters, c)
	}
	return clusters
}

// credentials is one entry of the argo-cd chart's configs.clusterCredentials.
type credentials struct {
	model.Meta
	Name    string `json:"name"`
	Server  string `json:"server"`
	Project string `json:"project"`
	// key is the entry's name in a map, or its position in a list.
	key string
}

// credentialsOf reads clusterCredentials, which is a list until version 7 of
// the chart and a map since.
func credentialsOf(values *model.Object) []credentials {
	var asList struct {
		Configs struct {
			Entries []credentials `json:"clusterCredentials"`
		} `json:"configs"`
	}
	var asMap struct {
		Configs struct {
			Entries map[string]credentials `json:"clusterCredentials"`
		} `json:"configs"`
	}
	// At most one form fits, and what has the right type in it is enough.
	_ = values.Decode(&asList)
	_ = values.Decode(&asMap)
	entries := asList.Configs.Entries
	for i := range entries {
		entries[i].key = model.Index(i)
	}
	for _, name := range slices.Sorted(maps.Keys(asMap.Configs.Entries)) {
		entry := asMap.Configs.Entries[name]
		entry.Name = name
		entry.key = name
		entries = append(entries, entry)
	}
	return entries
}

// ChartClusters returns the Secrets that an argo-cd chart which was not
// rendered makes of its clusterCredentials.
func ChartClusters(c model.Chart) []*model.Object {
	if c.Name != helm.ArgoCDChart || c.Rendered {
		return nil
	}
	var secrets []*model.Object
	for _, entry := range credentialsOf(c.Values) {
		meta := entry.Overlay(model.Meta{Labels: model.Values{secretTypeLabel: {Text: "cluster"}}})
		secrets = append(secrets, job.Implied("v1", model.SecretKind.ID(c.Namespace, "cluster-"+entry.Name), map[string]any{
			"metadata":   map[string]any{"labels": meta.Labels, "annotations": meta.Annotations},
			"stringData": map[string]string{"name": entry.Name, "server": entry.Server, "project": entry.Project},
		}, origin.Everything(c.Values.At("configs", "clusterCredentials", entry.key))))
	}
	return secrets
}

// Resolve fills in a destination's name and server where they are known, and
// returns the name of its cluster, which is "" for the local one.
func Resolve(d model.Destination, clusters []Cluster, p *model.Placeholders) (model.Destination, string) {
	sameServer := func(a, b string) bool { return a != "" && strings.TrimRight(a, "/") == strings.TrimRight(b, "/") }
	for _, c := range append(slices.Clip(clusters), Cluster{Name: model.InClusterName, Server: model.InClusterServer}) {
		isNamed := d.Server == "" && d.Name == c.Name
		if isNamed || sameServer(d.Server, c.Server) {
			d.Name = c.Name
			d.Server = c.Server
			break
		}
	}
	if sameServer(d.Server, model.InClusterServer) || strings.HasPrefix(d.Server, model.InClusterServer+":") || d.Name+d.Server == "" {
		return d, ""
	}
	// The address of a cluster that has no Secret in Git is a placeholder which
	// shows as its name.
	return d, p.Display(cmp.Or(d.Name, strings.TrimPrefix(d.Server, "https://")))
}

package argocd

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

const globalProjectsKey = "globalProjects"

// spareProjects tells the namespaces that hold a project which no Application uses.
func spareProjects(c *cluster.Cluster) map[string]bool {
	used := map[string]bool{"default": true}
	for _, other := range c.Rendering.Clusters {
		for _, app := range Apps(c.Peer(other)) {
			used[app.App.Project] = used[app.App.Project] || app.Home == c.Cluster
		}
	}
	spare := map[string]bool{}
	for _, o := range c.OfKind(model.AppProjectKind) {
		spare[o.Namespace] = spare[o.Namespace] || !used[o.Name]
	}
	return spare
}

// isOwnLabel rules out the labels that tools put on everything.
func isOwnLabel(key string) bool {
	prefix, _, _ := strings.Cut(key, "/")
	return prefix != "app.kubernetes.io" && prefix != "helm.sh"
}

// globalProjects names the projects that argocd-cm makes o inherit from.
func globalProjects(instance *model.ArgoInstance, o *model.Object) []string {
	setting, _ := instance.Setting(globalProjectsKey)
	var globals []struct {
		LabelSelector metav1.LabelSelector `json:"labelSelector"`
		ProjectName   string               `json:"projectName"`
	}
	if setting.Value == "" || yaml.Unmarshal([]byte(setting.Value), &globals) != nil {
		return nil
	}
	var names []string
	for _, global := range globals {
		selector, err := metav1.LabelSelectorAsSelector(&global.LabelSelector)
		if err == nil && global.ProjectName != o.Name && selector.Matches(labels.Set(o.Labels.Strings())) {
			names = append(names, global.ProjectName)
		}
	}
	return names
}

// inherit follows mergeVirtualProject in util/argo/argo.go.
func (s *projectSpec) inherit(global projectSpec) {
	s.SourceRepos = append(s.SourceRepos, global.SourceRepos...)
	s.Destinations = append(s.Destinations, global.Destinations...)
	s.ClusterWhitelist = append(s.ClusterWhitelist, global.ClusterWhitelist...)
	s.ClusterBlacklist = append(s.ClusterBlacklist, global.ClusterBlacklist...)
	s.NamespaceWhitelist = append(s.NamespaceWhitelist, global.NamespaceWhitelist...)
	s.NamespaceBlacklist = append(s.NamespaceBlacklist, global.NamespaceBlacklist...)
	s.Accounts = append(s.Accounts, global.Accounts...)
}

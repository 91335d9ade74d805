package argocd

import (
	"slices"
	"strings"
	"sync"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// A Project is an AppProject, with what it inherits from global projects. Its
// checks follow pkg/apis/application/v1alpha1/app_project_types.go.
type Project struct {
	model.ID
	// Object is nil for the default project where nothing defines it.
	Object *model.Object
	// MayInherit is true if argocd-cm is not known and there are signs of a
	// global project: labels to select this one by, and another that nothing uses.
	MayInherit bool
	// Rival returns another manifest that people may apply in place of Object, or nil.
	Rival func() *model.Object

	spec             projectSpec
	sources          []rule
	destinations     []destinationRule
	sourceNamespaces namespaceList
}

type projectSpec struct {
	SourceRepos        []string            `json:"sourceRepos"`
	SourceNamespaces   []string            `json:"sourceNamespaces"`
	Destinations       []model.Destination `json:"destinations"`
	ClusterWhitelist   []kindRule          `json:"clusterResourceWhitelist"`
	ClusterBlacklist   []kindRule          `json:"clusterResourceBlacklist"`
	NamespaceWhitelist []kindRule          `json:"namespaceResourceWhitelist"`
	NamespaceBlacklist []kindRule          `json:"namespaceResourceBlacklist"`
	Accounts           []struct {
		Server    string `json:"server"`
		Namespace string `json:"namespace"`
		Name      string `json:"defaultServiceAccount"`
	} `json:"destinationServiceAccounts"`
}

type kindRule struct {
	Group string `json:"group"`
	Kind  string `json:"kind"`
	Name  string `json:"name"`
}

type destinationRule struct {
	server, name, namespace rule
}

// ProjectOf returns an Application's project, or its identity and nil if the
// repository does not define it.
func ProjectOf(c *cluster.Cluster, app *model.Delivery) (model.ID, *Project) {
	instance, _ := runner(c, app)
	id := model.AppProjectKind.ID(instance.Namespace, projectName(app.App.Project))
	if p := projectsOf(c.Home(app))[id]; p != nil || id.Name != "default" {
		return id, p
	}
	return id, newProject(id, nil, projectSpec{}.overDefault(), Version(app))
}

// overDefault lays a spec over the project default as Argo CD creates it
// (server/server.go). Applying a manifest leaves the lists that it omits.
func (s projectSpec) overDefault() projectSpec {
	if s.SourceRepos == nil {
		s.SourceRepos = []string{"*"}
	}
	if s.Destinations == nil {
		s.Destinations = []model.Destination{{Server: "*", Namespace: "*"}}
	}
	if s.ClusterWhitelist == nil {
		s.ClusterWhitelist = []kindRule{{Group: "*", Kind: "*"}}
	}
	return s
}

var projectsOf = cluster.Derive(func(c *cluster.Cluster) map[model.ID]*Project {
	projects := map[model.ID]*Project{}
	spare := sync.OnceValue(func() map[string]bool { return spareProjects(c) })
	scoped := scopedIn(c)
	for _, o := range c.OfKind(model.AppProjectKind) {
		spec, ok := model.SpecOf[projectSpec](o)
		if !ok || projects[o.ID] != nil {
			continue
		}
		if o.Name == "default" && o.Delivery != nil {
			spec = spec.overDefault()
		}
		spec.addScoped(o.Name, scoped[o.Namespace])
		instance := watchersOf(c).byNamespace[o.Namespace]
		for _, name := range globalProjects(instance, o) {
			if global := c.Object(model.AppProjectKind.ID(o.Namespace, name)); global != nil {
				inherited, _ := model.SpecOf[projectSpec](global)
				spec.inherit(inherited)
			}
		}
		projects[o.ID] = newProject(o.ID, o, spec, versionOf(instance))
		projects[o.ID].Rival = sync.OnceValue(func() *model.Object { return rivalOf(c, o) })
		_, known := instance.Setting(globalProjectsKey)
		projects[o.ID].MayInherit = !known && slices.ContainsFunc(o.Labels.Keys(), isOwnLabel) && spare()[o.Namespace]
	}
	return projects
})

func newProject(id model.ID, o *model.Object, spec projectSpec, version model.Version) *Project {
	p := &Project{ID: id, Object: o, spec: spec, sourceNamespaces: newNamespaceList(spec.SourceNamespaces, version)}
	p.Rival = func() *model.Object { return nil }
	for _, repo := range spec.SourceRepos {
		repo, denies := strings.CutPrefix(repo, "!")
		p.sources = append(p.sources, rule{newGlob(normalizeRepo(repo), '/'), denies})
	}
	for _, d := range spec.Destinations {
		p.destinations = append(p.destinations, destinationRule{newRule(d.Server), newRule(d.Name), newRule(d.Namespace)})
	}
	if !version.AtLeast(3, 3) {
		// The API server drops a field that the CRD does not have yet.
		for _, list := range [][]kindRule{spec.ClusterWhitelist, spec.ClusterBlacklist} {
			for i := range list {
				list[i].Name = ""
			}
		}
	}
	return p
}

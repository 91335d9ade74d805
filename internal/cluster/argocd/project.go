package argocd

import (
	"path"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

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
	return id, newProject(id, nil, projectSpec{
		SourceRepos:      []string{"*"},
		Destinations:     []model.Destination{{Server: "*", Namespace: "*"}},
		ClusterWhitelist: []kindRule{{Group: "*", Kind: "*"}},
	}, Version(app))
}

var projectsOf = cluster.Derive(func(c *cluster.Cluster) map[model.ID]*Project {
	projects, spare := map[model.ID]*Project{}, spareProjects(c)
	for _, o := range c.OfKind(model.AppProjectKind) {
		spec, ok := model.SpecOf[projectSpec](o)
		if !ok || projects[o.ID] != nil {
			continue
		}
		instance := watchersOf(c).byNamespace[o.Namespace]
		for _, name := range globalProjects(instance, o) {
			if global := c.Object(model.AppProjectKind.ID(o.Namespace, name)); global != nil {
				inherited, _ := model.SpecOf[projectSpec](global)
				spec.inherit(inherited)
			}
		}
		projects[o.ID] = newProject(o.ID, o, spec, versionOf(instance))
		_, known := instance.Setting(globalProjectsKey)
		projects[o.ID].MayInherit = !known && spare[o.Namespace] && slices.ContainsFunc(o.Labels.Keys(), isOwnLabel)
	}
	return projects
})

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

func newProject(id model.ID, o *model.Object, spec projectSpec, version model.Version) *Project {
	p := &Project{ID: id, Object: o, spec: spec, sourceNamespaces: newNamespaceList(spec.SourceNamespaces, version)}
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

var scpLike = regexp.MustCompile(`^[^/:]*@[^/:]*:`)

// normalizeRepo follows NormalizeGitURL in util/git/git.go.
func normalizeRepo(url string) string {
	url = strings.ToLower(strings.TrimSpace(url))
	if scpLike.MatchString(url) {
		url = strings.Replace(url, ":", "/", 1)
	}
	return strings.TrimPrefix(strings.TrimSuffix(url, ".git"), "ssh://")
}

func (p *Project) allowsSource(url string) model.Verdict {
	url = normalizeRepo(url)
	allowed, vetoed := model.Fails, model.Fails
	for _, r := range p.sources {
		allowed, vetoed = allowed.Or(r.allows(url)), vetoed.Or(r.vetoes(url))
	}
	return allowed.And(vetoed.Not())
}

// allowsDestination follows isDestinationMatched, odd precedence included.
func (p *Project) allowsDestination(to model.Destination) model.Verdict {
	allowed, vetoed := model.Fails, model.Fails
	for _, d := range p.destinations {
		server, name, namespace := allowsCluster(d.server, to.Server), allowsCluster(d.name, to.Name), d.namespace.allows(to.Namespace)
		matched := server.Or(name).And(namespace)
		veto := name.Not().And(model.VerdictOf(d.name.denies)).
			Or(server.Not().And(model.VerdictOf(d.server.denies)).And(namespace)).
			Or(d.namespace.vetoes(to.Namespace).And(server))
		allowed, vetoed = allowed.Or(matched), vetoed.Or(veto.And(matched.Not()))
	}
	return allowed.And(vetoed.Not())
}

// allowsCluster matches a cluster's name or address, which is "" if not known.
func allowsCluster(r rule, s string) model.Verdict {
	switch {
	case r.text == "":
		return model.Fails
	case s == "" && r.text != "*":
		return model.Unknown
	}
	return r.allows(s)
}

// allowsKind also returns the field that decides against the object.
func (p *Project) allowsKind(id model.ID, namespaced bool) (model.Verdict, string) {
	scope, whitelist, blacklist := "cluster", p.spec.ClusterWhitelist, p.spec.ClusterBlacklist
	if namespaced {
		scope, whitelist, blacklist = "namespace", p.spec.NamespaceWhitelist, p.spec.NamespaceBlacklist
	}
	listed, banned := inList(whitelist, id, !namespaced), inList(blacklist, id, !namespaced)
	if namespaced && whitelist == nil {
		listed = model.Holds
	}
	if banned == model.Holds {
		return model.Fails, scope + "ResourceBlacklist"
	}
	return listed.And(banned.Not()), scope + "ResourceWhitelist"
}

func inList(list []kindRule, id model.ID, byName bool) model.Verdict {
	matches := func(pattern, s string) model.Verdict {
		ok, _ := path.Match(pattern, s)
		if !ok && slices.ContainsFunc([]string{pattern, s}, model.IsUnknown) {
			return model.Unknown
		}
		return model.VerdictOf(ok)
	}
	verdict := model.Fails
	for _, r := range list {
		matched := matches(r.Kind, id.Kind).And(matches(r.Group, id.Group))
		if byName && r.Name != "" {
			matched = matched.And(matches(r.Name, id.Name))
		}
		verdict = verdict.Or(matched)
	}
	return verdict
}

package argocd

import (
	"cmp"
	"slices"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// watchers indexes the instances of a cluster by what they watch.
type watchers struct {
	byNamespace map[string]*model.ArgoInstance
	lists       map[*model.ArgoInstance][2]namespaceList
	// named holds the instances that list a namespace by name, and patterned
	// those whose lists have to be tried.
	named     map[string][]*model.ArgoInstance
	patterned []*model.ArgoInstance
	// projects holds the instances by the names of their projects.
	projects map[string][]*model.ArgoInstance
	// roots holds the namespaces of Applications and sets that are applied by hand.
	roots   map[string]bool
	cluster *cluster.Cluster
}

var watchersOf = cluster.Derive(func(c *cluster.Cluster) *watchers {
	w := &watchers{
		byNamespace: map[string]*model.ArgoInstance{},
		lists:       map[*model.ArgoInstance][2]namespaceList{},
		named:       map[string][]*model.ArgoInstance{},
		projects:    map[string][]*model.ArgoInstance{},
		roots:       map[string]bool{},
		cluster:     c,
	}
	for _, instance := range c.ArgoCD {
		w.add(instance)
	}
	for _, o := range c.OfKind(model.AppProjectKind) {
		if instance := w.byNamespace[o.Namespace]; instance != nil {
			w.projects[o.Name] = append(w.projects[o.Name], instance)
		}
	}
	for _, o := range slices.Concat(c.OfKind(model.ApplicationKind), c.OfKind(model.ApplicationSetKind)) {
		if o.Delivery == nil || o.Delivery.Kind == model.Root {
			w.roots[o.Namespace] = true
		}
	}
	return w
})

func (w *watchers) add(instance *model.ArgoInstance) {
	w.byNamespace[instance.Namespace] = instance
	var lists [2]namespaceList
	for c := range lists {
		lists[c] = newNamespaceList(ExtraNamespaces(instance, Controller(c)), versionOf(instance))
		for name := range lists[c].literals {
			w.named[name] = append(w.named[name], instance)
		}
	}
	w.lists[instance] = lists
	if len(lists[Applications].patterns)+len(lists[Sets].patterns) > 0 {
		w.patterned = append(w.patterned, instance)
	}
}

// covers says whether one instance watches a namespace.
func (w *watchers) covers(instance *model.ArgoInstance, c Controller, namespace string) model.Verdict {
	switch {
	case namespace == instance.Namespace || namespace == "":
		return model.Holds
	case instance.Params == nil || model.IsUnknown(namespace+instance.Namespace):
		return model.Unknown
	case w.confined(instance):
		return model.Fails
	}
	lists := w.lists[instance]
	if c == Sets && instance.Operator != nil {
		// The operator drops a namespace of sets that is not one of Applications too.
		return lists[Sets].match(namespace).And(lists[Applications].match(namespace))
	}
	return lists[c].match(namespace)
}

// watcher says whether any instance watches a namespace, and which.
func (w *watchers) watcher(c Controller, namespace string) (*model.ArgoInstance, model.Verdict) {
	if own := w.byNamespace[namespace]; own != nil {
		return own, model.Holds
	}
	verdict := model.Fails
	for _, instances := range [][]*model.ArgoInstance{w.named[namespace], w.patterned} {
		for _, instance := range instances {
			verdict = verdict.Or(w.covers(instance, c, namespace))
			if verdict == model.Holds {
				return instance, verdict
			}
		}
	}
	return nil, verdict
}

// A Watch is the answer to whether a controller sees an Application or a set.
type Watch struct {
	Verdict model.Verdict
	// Instance is the one that is meant to see it. It is nil if the verdict
	// holds, as it does where the repository describes no such instance.
	Instance *model.ArgoInstance
	// Confined is true if the operator ignores the instance's lists.
	Confined bool
	// Doubtful is true if an instance or a parameter that is out of sight may decide.
	Doubtful bool
}

// Watched says whether a controller sees a delivered Application or set. For a
// set, Applications asks about those that it generates.
func Watched(c *cluster.Cluster, o *model.Object, controller Controller) Watch {
	w := watchersOf(c)
	_, verdict := w.watcher(controller, o.Namespace)
	if verdict == model.Holds || o.Namespace == "" || isUsualHome(o.Namespace) {
		return Watch{Verdict: model.Holds}
	}
	project := projectOfSpec(o)
	instance := w.meant(c, o, project)
	if instance == nil {
		return Watch{Verdict: model.Holds}
	}
	// What is declared in the namespace itself cannot install its own controller.
	unrendered := func(d *model.Delivery) bool { return !d.Complete() && (d.Release != nil || d.Namespace != o.Namespace) }
	ownProject := c.Object(model.AppProjectKind.ID(o.Namespace, project)) != nil && len(w.projects[project]) == 0
	watch := Watch{
		Verdict:  verdict.Or(w.covers(instance, controller, o.Namespace)),
		Instance: instance,
		Confined: w.confined(instance),
		Doubtful: ownProject || slices.ContainsFunc(c.Namespace(o.Namespace).Targeted, unrendered),
	}
	// Those who keep an instance in Git keep its parameters there too, if they set any.
	if installer := installerOf(c, instance); instance.Params == nil && installer != nil && !model.IsUnknown(o.Namespace) {
		watch.Verdict = verdict
		maySetThem := func(d *model.Delivery) bool { return !d.Complete() && d.Kind != model.ApplicationSet }
		watch.Doubtful = watch.Doubtful || instance.Chart != nil ||
			maySetThem(installer) || slices.ContainsFunc(c.Namespace(instance.Namespace).Targeted, maySetThem)
	}
	return watch
}

// installerOf returns what delivers an instance's argocd-cm or one of its
// controllers, or nil.
func installerOf(c *cluster.Cluster, instance *model.ArgoInstance) *model.Delivery {
	for _, o := range c.Namespace(instance.Namespace).Objects {
		isConfig := o.GroupKind == model.ConfigMapKind && o.Name == "argocd-cm"
		if isConfig || Applications.runsAs(o) || Sets.runsAs(o) {
			return o.Delivery
		}
	}
	return nil
}

// meant returns the instance that holds an object's project or delivers it.
func (w *watchers) meant(c *cluster.Cluster, o *model.Object, project string) *model.ArgoInstance {
	var delivers *model.ArgoInstance
	for d := o.Delivery; d != nil; d = d.Parent {
		if d.App != nil && d.Home == c.Cluster {
			instance, _ := runner(c, d)
			delivers = w.byNamespace[instance.Namespace]
			break
		}
	}
	holders := w.projects[project]
	switch {
	case w.roots[o.Namespace] && project == "default":
		return nil // Every instance has one, and a root suggests another instance.
	case len(holders) > 0 && !slices.Contains(holders, delivers):
		return holders[0]
	case len(holders) == 0 && w.roots[o.Namespace]:
		return nil
	}
	return delivers
}

func projectOfSpec(o *model.Object) string {
	spec, _ := model.SpecOf[struct {
		Project  string `json:"project"`
		Template struct {
			Spec struct {
				Project string `json:"project"`
			} `json:"spec"`
		} `json:"template"`
	}](o)
	return projectName(cmp.Or(spec.Project, spec.Template.Spec.Project))
}

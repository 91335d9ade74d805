package argocd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// A Refusal is something about an Application that its project forbids, or may.
type Refusal struct {
	// Verdict is Fails, or Unknown if the repository does not decide.
	Verdict model.Verdict
	// Doubts are what, outside the repository, could avert a failure.
	Doubts []model.Doubt
	// What completes "the project does not allow".
	What string
	// Field is the list in the project's spec that decides.
	Field string
	// At is the line that asks for it.
	At model.Ref
	// Object is set if the refusal is for its kind.
	Object model.ID
	// Own is true if it is for the Application's own destination.
	Own bool
}

// Inheritable reports whether a global project could lift the refusal.
func (r Refusal) Inheritable() bool {
	return r.Field != "sourceNamespaces" && !strings.HasSuffix(r.Field, "Blacklist")
}

// Refusals lists what the project holds against an Application, each thing once.
func (p *Project) Refusals(c *cluster.Cluster, app *model.Delivery) []Refusal {
	r := &refusals{Project: p, app: app, seen: map[string]bool{}, namespaces: map[string]model.Verdict{}}
	r.to = app.App.Resolved
	r.to.Name = cmp.Or(r.to.Name, app.App.Destination.Name)
	r.to.Server = cmp.Or(r.to.Server, app.App.Destination.Server)

	if instance, certain := runner(c, app); app.Namespace != "" && app.Namespace != instance.Namespace {
		verdict := p.sourceNamespaces.match(app.Namespace).Or(cluster.Equal(app.Namespace, instance.Namespace))
		var doubts []model.Doubt
		if !certain && p.Object == nil {
			doubts = append(doubts, model.Unless("an Argo CD in namespace %s runs it", app.Namespace))
		}
		r.add(Refusal{
			Verdict: verdict, Doubts: doubts,
			What: "Applications from namespace " + app.Namespace, Field: "sourceNamespaces", At: app.Spec.At("spec", "project"),
		})
	}
	sources, paths := app.App.ActiveSources()
	for i, source := range sources {
		if source.RepoURL == "" {
			continue // That is a render-error.
		}
		r.add(Refusal{
			Verdict: p.allowsSource(source.RepoURL),
			What:    "the source " + source.RepoURL, Field: "sourceRepos", At: app.Spec.At(paths[i].Join("repoURL")...),
		})
	}
	r.destination(app.App.Destination.Namespace, app.Spec.At("spec", "destination", "namespace"), nil)
	if r.namespaces[app.App.Destination.Namespace] == model.Fails {
		return r.list // Its objects would only repeat this.
	}
	// Each thing is listed once, so the objects that are surely applied come first.
	var doubtful []*model.Object
	for _, o := range app.Objects {
		if mayBeExcluded(app, o) {
			doubtful = append(doubtful, o)
		} else {
			r.object(o, nil)
		}
	}
	for _, o := range doubtful {
		r.object(o, []model.Doubt{model.Unless("argocd-cm excludes the kind %s, as it does by default from Argo CD 3.0 on", o.Kind)})
	}
	r.createdNamespace(c)
	return r.list
}

type refusals struct {
	*Project
	app        *model.Delivery
	to         model.Destination
	list       []Refusal
	seen       map[string]bool
	namespaces map[string]model.Verdict
}

func (r *refusals) add(refusal Refusal) {
	if refusal.Verdict != model.Holds && !r.seen[refusal.What] {
		r.seen[refusal.What] = true
		r.list = append(r.list, refusal)
	}
}

func (r *refusals) allowsIn(namespace string) model.Verdict {
	verdict, ok := r.namespaces[namespace]
	if !ok {
		verdict = r.allowsDestination(model.Destination{Server: r.to.Server, Name: r.to.Name, Namespace: namespace})
		r.namespaces[namespace] = verdict
	}
	return verdict
}

func (r *refusals) destination(namespace string, at model.Ref, doubts []model.Doubt) {
	verdict := r.allowsIn(namespace)
	if verdict == model.Holds {
		return
	}
	on := cmp.Or(r.app.App.Destination.Name, r.to.Server)
	what := fmt.Sprintf("the destination namespace %s on %s", namespace, on)
	if namespace == "" {
		what = fmt.Sprintf("the destination %s with no namespace", on)
	}
	r.add(Refusal{Verdict: verdict, Doubts: doubts, What: what, Field: "destinations", At: at, Own: namespace == r.app.Target})
}

func (r *refusals) object(o *model.Object, doubts []model.Doubt) {
	verdict, field := r.allowsKind(o.ID, o.Namespace != "")
	if o.Scope == model.ScopeGuessed {
		if other, _ := r.allowsKind(o.ID, o.Namespace == ""); other != verdict {
			verdict = model.Unknown
		}
	} else if o.Namespace != "" {
		r.destination(o.Namespace, o.At("metadata", "namespace"), doubts)
	}
	if verdict != model.Holds {
		r.add(Refusal{Verdict: verdict, Doubts: doubts, What: r.describe(o.ID), Field: field, At: o.At("kind"), Object: o.ID})
	}
}

// createdNamespace judges CreateNamespace=true, which applies a Namespace if
// that is absent or has managed metadata.
func (r *refusals) createdNamespace(c *cluster.Cluster) {
	policy := r.app.App.SyncPolicy
	n := c.Namespace(r.app.Target)
	managed := policy.ManagedNamespaceMetadata != nil
	if !policy.CreatesNamespace() || n.Name == "" {
		return
	}
	verdict, field := r.allowsKind(n.ID(), false)
	if verdict == model.Holds {
		return
	}
	var doubts []model.Doubt
	if !managed {
		if !n.AbsentBefore(r.app) && !deniedToAll(c)[n.Name] {
			return
		}
		doubts = append(doubts, model.Unless("namespace %s is made by other means, so that CreateNamespace=true has nothing to do", n.Name))
	}
	r.add(Refusal{
		Verdict: verdict, Doubts: doubts, Object: n.ID(),
		What: r.describe(n.ID()), Field: field, At: cluster.CreateOption(r.app),
	})
}

// deniedToAll tells the namespaces that only CreateNamespace=true would create,
// and that the project of each such Application forbids.
var deniedToAll = cluster.Derive(func(c *cluster.Cluster) map[string]bool {
	denied := map[string]bool{}
	for _, n := range c.Namespaces() {
		mayCreate := func(p cluster.Provider) bool {
			if p.Way != cluster.ArgoCreates || p.Delivery.Namespace == n.Name {
				return true
			}
			_, project := ProjectOf(c, p.Delivery)
			if project == nil || project.MayInherit {
				return true
			}
			verdict, _ := project.allowsKind(n.ID(), false)
			return verdict != model.Fails
		}
		denied[n.Name] = !n.Builtin && !slices.ContainsFunc(n.Providers, mayCreate)
	}
	return denied
})

// describe names what the project refuses of an object: its kind, unless the
// project tells objects of that kind apart.
func (p *Project) describe(id model.ID) string {
	byName := func(r kindRule) bool {
		return r.Name != "" && inList([]kindRule{r}, id, false) == model.Holds
	}
	switch {
	case id.Namespace == "" && slices.ContainsFunc(slices.Concat(p.spec.ClusterWhitelist, p.spec.ClusterBlacklist), byName):
		return "the name " + id.Name + " for the kind " + id.Kind
	case id.Group == "":
		return "the kind " + id.Kind
	}
	return fmt.Sprintf("the kind %s (%s)", id.Kind, id.Group)
}

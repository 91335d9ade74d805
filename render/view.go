package render

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/flux"
	"github.com/synclint/synclint/render/internal/job"
)

// A view answers a delivery's questions about a cluster, and leaves a check for
// each in the delivery's node.
type view struct {
	walk *walk
	node *node
	// isHome is true of the view of the cluster that holds the delivery's spec.
	isHome bool
}

// A check reports whether a node's question would still get the answer that it got.
type check func(*walk, *node) bool

func allHold(checks []check, w *walk, n *node) bool {
	return !slices.ContainsFunc(checks, func(holds check) bool { return !holds(w, n) })
}

// ask answers a question, and leaves a check. The question must use the node
// that it is given: the base asks it again for a node of its own.
func ask[T any](v *view, question func(*clusterIndex, *node) T, same func(a, b T) bool) T {
	isHome := v.isHome
	answerFor := func(w *walk, n *node) T {
		if isHome {
			return question(w.cluster(n.home), n)
		}
		return question(w.cluster(n.destination), n)
	}
	answer := answerFor(v.walk, v.node)
	v.node.checks = append(v.node.checks, func(w *walk, n *node) bool { return same(answer, answerFor(w, n)) })
	return answer
}

func equal[T comparable](a, b T) bool { return a == b }

func sameObject(a, b *model.Object) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a == b || (a.ID == b.ID && bytes.Equal(a.JSON, b.JSON))
}

func sameObjects(a, b []*model.Object) bool { return slices.EqualFunc(a, b, sameObject) }

func (v *view) Object(id model.ID) *model.Object {
	return ask(v, func(c *clusterIndex, _ *node) *model.Object { return c.byID[id].object }, sameObject)
}

func (v *view) OfKind(kind model.GroupKind) []*model.Object {
	return ask(v, func(c *clusterIndex, _ *node) []*model.Object { return c.byKind[kind] }, sameObjects)
}

// OnlyOwn is false for a delivery that a root applies: whoever bootstraps it
// applies what it needs by hand.
func (v *view) OnlyOwn(id model.ID) bool {
	return ask(v, func(c *clusterIndex, n *node) bool {
		return c.byID[id].first == n && !c.byID[id].shared && !n.isByHand()
	}, equal)
}

func (v *view) Serves(api string) bool {
	v.node.askedAPIs = append(v.node.askedAPIs, api)
	return ask(v, func(c *clusterIndex, _ *node) bool { return c.definitions().apis[api] }, equal)
}

func (v *view) APIs() []string {
	return ask(v, func(c *clusterIndex, _ *node) []string { return c.apis() }, slices.Equal[[]string])
}

func (v *view) ArgoVersion() model.Version {
	return ask(v, func(c *clusterIndex, n *node) model.Version {
		if instance := c.instanceOf(n); instance != nil {
			return instance.Version
		}
		return cmp.Or(c.walk.repo.ArgoCD, model.DefaultArgoCD)
	}, equal)
}

func (v *view) ClusterSecrets() []*model.Object {
	return ask(v, func(c *clusterIndex, n *node) []*model.Object {
		secrets := c.clusterSecrets()
		if instance := c.instanceOf(n); instance != nil && len(c.instances()) > 1 {
			secrets = slices.DeleteFunc(slices.Clone(secrets), func(o *model.Object) bool { return o.Namespace != instance.Namespace })
		}
		return secrets
	}, sameObjects)
}

func (v *view) Flux() model.FluxSettings {
	sameFlags := func(a, b model.Flags) bool {
		return maps.EqualFunc(a, b, func(x, y model.Setting) bool { return x.Value == y.Value })
	}
	return ask(v, func(c *clusterIndex, _ *node) model.FluxSettings { return c.flux() }, func(a, b model.FluxSettings) bool {
		return a.Version == b.Version && a.HelmController == b.HelmController && sameFlags(a.Kustomize, b.Kustomize) && sameFlags(a.Helm, b.Helm)
	})
}

func (v *view) ArgoSetting(key string) (model.Setting, bool) {
	type answer struct {
		model.Setting
		known bool
	}
	a := ask(v, func(c *clusterIndex, n *node) (a answer) {
		instance := c.instanceOf(n)
		a.Setting, a.known = instance.Setting(key)
		if instance == nil {
			return a
		}
		if param, ok := instance.Params[key]; ok {
			a.Setting = param
		}
		return a
	}, func(a, b answer) bool { return a.Value == b.Value && a.known == b.known })
	return a.Setting, a.known
}

// IsRootSource also holds for another source with the same URL and revision.
func (v *view) IsRootSource(id model.ID) bool {
	return ask(v, func(c *clusterIndex, _ *node) bool {
		for _, rootID := range c.rootSources {
			root := c.byID[rootID].object
			other := c.byID[id].object
			areGit := root != nil && other != nil && id.GroupKind == flux.GitRepositoryKind
			if rootID == id || (areGit && flux.GitRef(root) == flux.GitRef(other)) {
				return true
			}
		}
		return false
	}, equal)
}

func (v *view) Likeness(url string) job.Likeness {
	return ask(v, func(c *clusterIndex, _ *node) job.Likeness { return c.walk.likeness[url] }, equal)
}

package argocd

import (
	"fmt"
	"slices"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// A Loop is a reason why a namespace is deleted and created again and again.
type Loop struct {
	// Proven is false if the tracking method decides, and is not known.
	Proven bool
	// Creator makes the namespace, and Pruner deletes it.
	Creator, Pruner *model.Delivery
	// Key is the label or annotation at fault, and At its line.
	Key cluster.Key
	At  model.Ref
	// Cause is a clause, and Cure the edit.
	Cause, Cure string
}

// LoopOf returns the loop that a namespace is caught in, preferring a proven
// one, or nil. A plain manifest under automated pruning is none: Argo CD
// prunes only what is tracked to an Application that does not render it.
func LoopOf(c *cluster.Cluster, n *cluster.Namespace) *Loop {
	if n.Immortal() || len(Apps(c)) == 0 {
		return nil
	}
	var found *Loop
	for _, p := range n.Providers {
		if p.Delivery == nil || p.Delivery.App == nil && p.Delivery.Flux == nil {
			continue // Nothing creates it again.
		}
		for _, loop := range []*Loop{hookLoop(p), replaceLoop(p), claimLoop(c, n, p), twinLoop(c, n, p)} {
			if loop != nil && (found == nil || loop.Proven && !found.Proven) {
				found = loop
			}
		}
	}
	return found
}

func isAppManifest(p cluster.Provider) bool {
	return p.Way == cluster.Manifest && p.Delivery.App != nil
}

func hookLoop(p cluster.Provider) *Loop {
	if !isAppManifest(p) || p.Object.Stage != model.PreHook && p.Object.Stage != model.PostHook {
		return nil
	}
	var when string
	switch policies := deletePolicies(p.Object); {
	case slices.Contains(policies, hookSucceeded):
		when = "as each sync ends"
	case slices.Contains(policies, beforeHookCreation):
		when = "as each sync starts"
	default:
		return nil
	}
	key := hookAnnotation(p.Object)
	return &Loop{
		Proven: true, Creator: p.Delivery, Pruner: p.Delivery,
		Key: cluster.Annotation(key), At: p.MetaAt.At("annotations", key),
		Cause: fmt.Sprintf("it is a hook, which %s deletes %s", p.Delivery, when),
		Cure:  "remove the hook annotation: Argo CD applies a Namespace before the first object in it",
	}
}

func replaceLoop(p cluster.Provider) *Loop {
	if !isAppManifest(p) || Version(p.Delivery).AtLeastPatch(2, 7, 4) || !uses(p.Object, "Replace") || !uses(p.Object, "Force") {
		return nil
	}
	loop := &Loop{
		Proven: true, Creator: p.Delivery, Pruner: p.Delivery,
		Key: cluster.Annotation(SyncOptionsKey), At: p.MetaAt.At("annotations", SyncOptionsKey),
		Cause: fmt.Sprintf("%s syncs it with Replace=true and Force=true, which recreate a Namespace before Argo CD 2.7.4", p.Delivery),
		Cure:  "remove Force=true, or upgrade Argo CD",
	}
	if option(ownOptions(p.Meta), "Force") == "" {
		loop.At = p.Delivery.Spec.At("spec", "syncPolicy", "syncOptions")
	}
	return loop
}

// pruners indexes the Applications that prune automatically.
type pruners struct {
	byName map[string][]*model.Delivery
	byTwin map[twin][]*model.Delivery
	keys   []cluster.Key
}

// Applications with one twin take each other's objects for their own.
type twin struct {
	name, installation string
	key                cluster.Key
}

func twinOf(c *cluster.Cluster, app *model.Delivery) twin {
	t := trackingOf(c, app)
	return twin{instanceName(c, app), t.installation, t.key}
}

var prunersOf = cluster.Derive(func(c *cluster.Cluster) *pruners {
	p := &pruners{
		byName: map[string][]*model.Delivery{},
		byTwin: map[twin][]*model.Delivery{},
		keys:   []cluster.Key{TrackingID, defaultLabel, chartLabel},
	}
	for _, app := range Apps(c) {
		if !app.App.SyncPolicy.AutoPrunes() {
			continue
		}
		t := twinOf(c, app)
		p.byName[t.name] = append(p.byName[t.name], app)
		if _, certain := runner(c, app); certain {
			p.byTwin[t] = append(p.byTwin[t], app)
		}
		if !slices.Contains(p.keys, t.key) {
			p.keys = append(p.keys, t.key)
		}
	}
	return p
})

// wouldPrune reports whether an Application deletes a namespace that is tracked to it.
func wouldPrune(app *model.Delivery, n *cluster.Namespace, live model.Meta) bool {
	return len(app.Failures) == 0 && PrunesUnguarded(app, live) && !Shields(app, n.Name) && objectOf(app, n.ID()) == nil
}

// claimLoop finds tracking metadata, written out in Git, that hands the
// namespace to an Application which does not render it.
func claimLoop(c *cluster.Cluster, n *cluster.Namespace, p cluster.Provider) *Loop {
	live := p.Meta
	if p.Way == cluster.ArgoManages {
		live = model.Meta{} // Argo CD overwrites managed sync options.
	}
	index := prunersOf(c)
	for _, key := range index.keys {
		value, ok := p.Meta.Section(key.Section)[key.Name]
		if !ok || isAppManifest(p) && trackingOf(c, p.Delivery).decides(key) != model.Fails {
			continue // An Application overwrites its own key on what it renders.
		}
		for _, app := range index.byName[claimant(key, value.Text, n.Name)] {
			t := trackingOf(c, app)
			foreign := key == TrackingID && t.installation != "" && t.installation != p.Meta.Annotations[installationKey].Text
			if t.decides(key) == model.Fails || foreign || !wouldPrune(app, n, live) {
				continue
			}
			return &Loop{
				Proven: t.decides(key) == model.Holds && app.Complete(), Creator: p.Delivery, Pruner: app,
				Key: key, At: p.MetaAt.At(string(key.Section), key.Name),
				Cause: fmt.Sprintf("%s gives it the %s, by which %s tracks and prunes it", p.Delivery, key, app),
				Cure:  fmt.Sprintf("remove the %s from the namespace", key),
			}
		}
	}
	return nil
}

// twinLoop finds an Application of another instance that goes by the same name.
func twinLoop(c *cluster.Cluster, n *cluster.Namespace, p cluster.Provider) *Loop {
	if !isAppManifest(p) {
		return nil
	}
	own, certain := runner(c, p.Delivery)
	if !certain {
		return nil
	}
	t := twinOf(c, p.Delivery)
	for _, app := range prunersOf(c).byTwin[t] {
		other, _ := runner(c, app)
		if other == own || !wouldPrune(app, n, p.Meta) {
			continue
		}
		return &Loop{
			Proven:  trackingOf(c, app).methodKnown && trackingOf(c, p.Delivery).methodKnown && app.Complete(),
			Creator: p.Delivery, Pruner: app, Key: t.key, At: p.Delivery.Spec.At("metadata", "name"),
			Cause: fmt.Sprintf("the Argo CD in %s applies it for %s, and the one in %s prunes it for its own Application of that name",
				own.Namespace, p.Delivery, other.Namespace),
			Cure: "rename one Application, or give each instance its own installationID in argocd-cm",
		}
	}
	return nil
}

package argocd

import (
	"cmp"
	"slices"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// A LoopKind is a way in which a namespace is deleted and created again and again.
type LoopKind uint8

// The kinds of loop.
const (
	// HookBeforeSync and HookAfterSync: the Namespace is a hook, which is
	// deleted as each sync starts or ends.
	HookBeforeSync LoopKind = iota
	HookAfterSync
	// ForcedReplace: an old Argo CD recreates it for Replace=true with Force=true.
	ForcedReplace
	// WrittenClaim: tracking metadata in Git hands it to an Application that
	// does not render it.
	WrittenClaim
	// SharedName: another instance has an Application of the same name.
	SharedName
)

// A Loop is a reason why a namespace is deleted and created again and again.
type Loop struct {
	Kind LoopKind
	// Creator makes the namespace, and Pruner deletes it.
	Creator, Pruner *model.Delivery
	// Key is the label or annotation at fault, and At its line.
	Key cluster.Key
	At  model.Ref
	// Doubts say what the repository does not show: how Argo CD tracks objects,
	// or all that Pruner renders.
	Doubts []model.Doubt
}

// pruningDoubts returns the doubts about whether an Application prunes a
// namespace that is tracked to it.
func pruningDoubts(pruner *model.Delivery, trackingKnown bool) []model.Doubt {
	var doubts []model.Doubt
	if !trackingKnown {
		doubts = append(doubts, model.Unless("Argo CD tracks objects in another way than its default"))
	}
	if !pruner.Complete() {
		doubts = append(doubts, model.Unless("%s, which was not wholly rendered, renders the Namespace too", pruner))
	}
	return doubts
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
		createsAgain := p.Delivery != nil && (p.Delivery.App != nil || p.Delivery.Flux != nil)
		if !createsAgain {
			continue
		}
		for _, loop := range []*Loop{hookLoop(p), replaceLoop(p), claimLoop(c, n, p), sharedNameLoop(c, n, p)} {
			if loop != nil && len(loop.Doubts) == 0 {
				return loop
			}
			found = cmp.Or(found, loop)
		}
	}
	return found
}

func isAppManifest(p cluster.Provider) bool {
	return p.Way == cluster.Manifest && p.Delivery.App != nil
}

func hookLoop(p cluster.Provider) *Loop {
	isSyncHook := isAppManifest(p) && (p.Object.Stage == model.PreHook || p.Object.Stage == model.PostHook)
	if !isSyncHook {
		return nil
	}
	var kind LoopKind
	switch policies := deletePolicies(p.Object); {
	case slices.Contains(policies, hookSucceeded):
		kind = HookAfterSync
	case slices.Contains(policies, beforeHookCreation):
		kind = HookBeforeSync
	default:
		return nil
	}
	key := hookAnnotation(p.Object)
	return &Loop{
		Kind: kind, Creator: p.Delivery, Pruner: p.Delivery,
		Key: cluster.Annotation(key), At: p.MetaAt.At("annotations", key),
	}
}

func replaceLoop(p cluster.Provider) *Loop {
	if !isAppManifest(p) || Version(p.Delivery).AtLeastPatch(2, 7, 4) || !uses(p.Object, "Replace") || !uses(p.Object, "Force") {
		return nil
	}
	loop := &Loop{
		Kind: ForcedReplace, Creator: p.Delivery, Pruner: p.Delivery,
		Key: cluster.Annotation(SyncOptionsKey), At: p.MetaAt.At("annotations", SyncOptionsKey),
	}
	if option(ownOptions(p.Meta), "Force") == "" {
		loop.At = p.Delivery.Spec.At("spec", "syncPolicy", "syncOptions")
	}
	return loop
}

// pruners indexes the Applications that prune automatically.
type pruners struct {
	byName     map[string][]*model.Delivery
	byIdentity map[identity][]*model.Delivery
	keys       []cluster.Key
}

// An identity is what tracking knows an Application by. Two with the same one take each other's objects for their own.
type identity struct {
	name, installation string
	key                cluster.Key
}

func identityOf(c *cluster.Cluster, app *model.Delivery) identity {
	t := trackingOf(c, app)
	return identity{instanceName(c, app), t.installation, t.key}
}

var prunersOf = cluster.Derive(func(c *cluster.Cluster) *pruners {
	p := &pruners{
		byName:     map[string][]*model.Delivery{},
		byIdentity: map[identity][]*model.Delivery{},
		keys:       []cluster.Key{TrackingID, defaultLabel, chartLabel},
	}
	for _, app := range Apps(c) {
		if !app.App.SyncPolicy.AutoPrunes() {
			continue
		}
		t := identityOf(c, app)
		p.byName[t.name] = append(p.byName[t.name], app)
		if _, certain := runner(c, app); certain {
			p.byIdentity[t] = append(p.byIdentity[t], app)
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
		if !ok {
			continue
		}
		if isAppManifest(p) && trackingOf(c, p.Delivery).decides(key) != model.Fails {
			continue // An Application overwrites its own key on what it renders.
		}
		for _, app := range index.byName[claimant(key, value.Text, n.Name)] {
			t := trackingOf(c, app)
			foreign := key == TrackingID && t.installation != "" && t.installation != p.Meta.Annotations[installationKey].Text
			if t.decides(key) == model.Fails || foreign || !wouldPrune(app, n, live) {
				continue
			}
			return &Loop{
				Kind: WrittenClaim, Doubts: pruningDoubts(app, t.decides(key) == model.Holds),
				Creator: p.Delivery, Pruner: app,
				Key: key, At: p.MetaAt.At(string(key.Section), key.Name),
			}
		}
	}
	return nil
}

// sharedNameLoop finds an Application of another instance that goes by the same name.
func sharedNameLoop(c *cluster.Cluster, n *cluster.Namespace, p cluster.Provider) *Loop {
	if !isAppManifest(p) {
		return nil
	}
	own, certain := runner(c, p.Delivery)
	if !certain {
		return nil
	}
	t := identityOf(c, p.Delivery)
	for _, app := range prunersOf(c).byIdentity[t] {
		other, _ := runner(c, app)
		if other == own || !wouldPrune(app, n, p.Meta) {
			continue
		}
		return &Loop{
			Kind: SharedName, Doubts: pruningDoubts(app, trackingOf(c, app).methodKnown && trackingOf(c, p.Delivery).methodKnown),
			Creator: p.Delivery, Pruner: app, Key: t.key, At: p.Delivery.Spec.At("metadata", "name"),
		}
	}
	return nil
}

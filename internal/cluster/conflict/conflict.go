// Package conflict finds the providers of a namespace that undo each other's
// work. That follows from field managers: all Applications share one, as do all
// Kustomizations and all HelmReleases, and an apply removes what its manager
// set before and sets no longer.
package conflict

import (
	"fmt"
	"maps"
	"slices"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/argocd"
	"github.com/synclint/synclint/internal/model"
)

// A Conflict is two providers that fight over a namespace.
type Conflict struct {
	First, Second cluster.Provider
	// Proven is false if the fight happens only now and then.
	Proven bool
	// Keys are those in dispute, if the fight is about keys.
	Keys []cluster.Key
	// Summary stands alone, and Cure is the edit.
	Summary, Cure string
}

// At returns the line by which one of the two takes part.
func (c *Conflict) At(p cluster.Provider) model.Ref {
	for _, key := range c.Keys {
		if _, ok := p.Meta.Section(key.Section)[key.Name]; ok {
			return p.MetaAt.At(string(key.Section), key.Name)
		}
	}
	if p.Way == cluster.ArgoManages {
		return p.MetaAt.Key()
	}
	return p.At
}

// A class is the providers that behave alike.
type class struct {
	way  cluster.Way
	kind model.DeliveryKind
	// eager is true for an automated Application, and for a Helm 4 release.
	eager bool
}

func classOf(p cluster.Provider) class {
	d := p.Delivery
	return class{p.Way, d.Kind, d.App != nil && d.App.SyncPolicy.AutoSyncs() || d.Release != nil && !d.Release.Helm3}
}

// In returns the gravest conflict over a namespace, or nil. Each provider is
// compared with the first of each class: those that agree with it agree with
// each other.
func In(n *cluster.Namespace) *Conflict {
	var found *Conflict
	var leaders []cluster.Provider
	creators := map[*model.Delivery]cluster.Provider{}
	for _, p := range n.Providers {
		if !contends(p) {
			continue
		}
		rivals := leaders
		if p.Way == cluster.HelmCreates {
			creators[p.Delivery] = p
		} else if own, ok := creators[p.Delivery]; ok {
			rivals = append(slices.Clip(leaders), own)
		}
		for _, rival := range rivals {
			if c := between(n.Name, rival, p); c != nil && (found == nil || c.Proven && !found.Proven) {
				c.First, c.Second, found = rival, p, c
			}
		}
		if !slices.ContainsFunc(leaders, func(l cluster.Provider) bool { return classOf(l) == classOf(p) }) {
			leaders = append(leaders, p)
		}
	}
	return found
}

// contends reports whether a controller writes the namespace more than once,
// or can fail because of what is there.
func contends(p cluster.Provider) bool {
	if p.Delivery == nil || p.Way == cluster.ArgoCreates || p.Delivery.App == nil && p.Delivery.Reconciled() == nil {
		return false
	}
	return p.Object == nil || !p.Object.Implied && !cluster.CreatedOnly(p.Object) && !p.Object.Stage.IsHook()
}

// between judges two providers, of which a's Way is not the later.
func between(name string, a, b cluster.Provider) *Conflict {
	switch {
	case a.Way == cluster.HelmCreates:
		return withCreateNamespace(name, a, b)
	case a.Delivery == b.Delivery:
		return nil
	case a.Delivery.App != nil && b.Delivery.App != nil && a.Way == cluster.Manifest:
		return &Conflict{
			Proven:  classOf(a).eager && classOf(b).eager,
			Summary: fmt.Sprintf("%s and %s both apply Namespace %s: each sync takes it from the other, which goes out of sync", a.Delivery, b.Delivery, name),
			Cure:    "render the Namespace in one Application only",
		}
	case a.Delivery.Kind == b.Delivery.Kind && a.Delivery.Release == nil:
		keys := differing(a, b, true)
		if keys == nil {
			return nil
		}
		return &Conflict{
			Proven: true, Keys: keys,
			Summary: fmt.Sprintf("%s and %s each erase what the other writes on namespace %s: %s", a.Delivery, b.Delivery, name, cluster.DescribeKeys(keys)),
			Cure:    "write the namespace's metadata in one place only",
		}
	}
	keys := differing(a, b, false)
	if keys == nil {
		return nil
	}
	return &Conflict{
		Proven: a.Delivery.App == nil && b.Delivery.App == nil && a.Delivery.Kind != b.Delivery.Kind, Keys: keys,
		Summary: fmt.Sprintf("%s and %s overwrite each other on namespace %s, with different values for %s", a.Delivery, b.Delivery, name, cluster.DescribeKeys(keys)),
		Cure:    "set each key in one place only",
	}
}

// withCreateNamespace judges a release's createNamespace beside a manifest.
// Helm 3 posts the namespace, and Helm 4 applies it with the label name.
func withCreateNamespace(name string, creator, b cluster.Provider) *Conflict {
	release, own := creator.Delivery, creator.Delivery == b.Delivery
	if b.Way != cluster.Manifest || release.Release.Helm3 != own {
		return nil
	}
	if own {
		return &Conflict{
			Summary: fmt.Sprintf("The first install of %s will fail: createNamespace makes namespace %s, which the chart then finds to exist already", release, name),
			Cure:    "remove createNamespace, or turn off the chart's Namespace",
		}
	}
	if b.Delivery.Release != nil {
		keys := slices.DeleteFunc(differing(creator, b, true), func(key cluster.Key) bool {
			return key.Section != model.Labels || key.Name == "name" && b.Meta.Labels["name"].Text == name
		})
		if len(keys) == 0 {
			return nil
		}
		return &Conflict{
			Keys:    keys,
			Summary: fmt.Sprintf("Installing %s will strip namespace %s of %s, until %s is next upgraded", release, name, cluster.DescribeKeys(keys), b.Delivery),
			Cure:    fmt.Sprintf("remove createNamespace from %s, and make it depend on %s", release, b.Delivery),
		}
	}
	if label, ok := b.Meta.Labels["name"]; ok && label.Text != name && label.Known() && !model.IsUnknown(name) {
		return &Conflict{
			Proven: true, Keys: []cluster.Key{cluster.Label("name")},
			Summary: fmt.Sprintf("%s will not install: createNamespace applies the label name=%s to namespace %s, and %s sets name=%s",
				release, name, name, b.Delivery, label.Text),
			Cure: "remove createNamespace, since the manifest creates the namespace",
		}
	}
	return nil
}

// differing lists the keys to which two providers are known to give different
// values and, if absenceCounts, those that only one sets.
func differing(a, b cluster.Provider, absenceCounts bool) []cluster.Key {
	var keys []cluster.Key
	left, right := effective(a), effective(b)
	for _, s := range model.Sections {
		for _, name := range left.Overlay(right).Section(s).Keys() {
			x, inLeft := left.Section(s)[name]
			y, inRight := right.Section(s)[name]
			differ := inLeft && inRight && x.Text != y.Text && x.Known() && y.Known() || inLeft != inRight && absenceCounts
			if differ && name != "kubernetes.io/metadata.name" && name != cluster.FluxPrefix+"ssa" && !model.IsUnknown(name) {
				keys = append(keys, cluster.Key{Section: s, Name: name})
			}
		}
	}
	return keys
}

// effective leaves out the sync options of managed metadata, which never arrive.
func effective(p cluster.Provider) model.Meta {
	meta := p.Meta
	if p.Way == cluster.ArgoManages {
		meta.Annotations = maps.Clone(meta.Annotations)
		delete(meta.Annotations, argocd.SyncOptionsKey)
	}
	return meta
}

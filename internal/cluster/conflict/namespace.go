// Package conflict finds the deliveries that undo each other's work on a
// namespace or on any other object.
//
// That follows from field managers: all Applications share one, as do all
// Kustomizations and all HelmReleases, and an apply removes what its manager
// set before and sets no longer.
package conflict

import (
	"maps"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/argocd"
	"github.com/synclint/synclint/internal/model"
)

// A Kind is a way in which two providers fight over a namespace.
type Kind uint8

// The kinds of conflict.
const (
	// Tracking: two Applications render it, and each sync takes it from the other.
	Tracking Kind = iota
	// Erasing: two that share a field manager each remove the other's keys.
	Erasing
	// Overwriting: two with different field managers set one key differently.
	Overwriting
	// OwnChart: under Helm 3, createNamespace makes what the chart then wants to make.
	OwnChart
	// Stripping: under Helm 4, createNamespace removes the labels of another release.
	Stripping
	// NameLabel: under Helm 4, createNamespace applies a label that a manifest sets differently.
	NameLabel
)

// A Conflict is two providers that fight over a namespace.
type Conflict struct {
	Kind          Kind
	First, Second cluster.Provider
	// Lasting is true if the fight goes on by itself, or makes an install fail
	// every time. Otherwise it happens only now and then.
	Lasting bool
	// Keys are those in dispute, if the fight is about keys.
	Keys []cluster.Key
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

// IsCosmetic reports whether all the keys in dispute are Kubernetes' recommended
// labels, such as app.kubernetes.io/name. Those describe an application, and reach
// its namespace with the common labels of all its objects.
func (c *Conflict) IsCosmetic() bool {
	hasEffect := func(key cluster.Key) bool {
		return key.Section != model.Labels || !strings.HasPrefix(key.Name, "app.kubernetes.io/")
	}
	return len(c.Keys) > 0 && !slices.ContainsFunc(c.Keys, hasEffect)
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
	usesHelm4 := d.Release != nil && !d.Release.Helm3
	return class{p.Way, d.Kind, isAutomated(d) || usesHelm4}
}

func isAutomated(d *model.Delivery) bool { return d.App != nil && d.App.SyncPolicy.AutoSyncs() }

// isController reports whether a controller applies a delivery again and again.
func isController(d *model.Delivery) bool {
	return d != nil && (d.App != nil || d.Reconciled() != nil)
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
			c := between(n.Name, rival, p)
			if c == nil {
				continue
			}
			c.First = rival
			c.Second = p
			if found == nil || (c.Lasting && !found.Lasting) {
				found = c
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
	if !isController(p.Delivery) || p.Way == cluster.ArgoCreates {
		return false
	}
	return p.Object == nil || isReapplied(p.Object)
}

// isReapplied reports whether a delivery updates an object once it exists.
func isReapplied(o *model.Object) bool {
	return !o.Implied && !cluster.CreatedOnly(o) && !cluster.Skipped(o) && !o.Stage.IsHook()
}

// between judges two providers, of which a's Way is not the later.
func between(name string, a, b cluster.Provider) *Conflict {
	switch {
	case a.Way == cluster.HelmCreates:
		return withCreateNamespace(name, a, b)
	case a.Delivery == b.Delivery:
		return nil
	case a.Delivery.App != nil && b.Delivery.App != nil && a.Way == cluster.Manifest:
		return &Conflict{Kind: Tracking, Lasting: isAutomated(a.Delivery) && isAutomated(b.Delivery)}
	case a.Delivery.Kind == b.Delivery.Kind && a.Delivery.Release == nil:
		keys := differing(a, b, true)
		if keys == nil {
			return nil
		}
		return &Conflict{Kind: Erasing, Lasting: true, Keys: keys}
	}
	keys := differing(a, b, false)
	if keys == nil {
		return nil
	}
	chartAndManifest := a.Delivery.App == nil && b.Delivery.App == nil && a.Delivery.Kind != b.Delivery.Kind
	return &Conflict{Kind: Overwriting, Lasting: chartAndManifest, Keys: keys}
}

// withCreateNamespace judges a release's createNamespace beside a manifest.
// Helm 3 posts the namespace, and Helm 4 applies it with the label name.
func withCreateNamespace(name string, creator, b cluster.Provider) *Conflict {
	ownChart := creator.Delivery == b.Delivery
	if b.Way != cluster.Manifest || creator.Delivery.Release.Helm3 != ownChart {
		return nil
	}
	if ownChart {
		return &Conflict{Kind: OwnChart}
	}
	label, setsName := b.Meta.Labels["name"]
	if b.Delivery.Release != nil {
		keys := slices.DeleteFunc(differing(creator, b, true), func(key cluster.Key) bool {
			agreesWithHelm := key.Name == "name" && label.Text == name
			return key.Section != model.Labels || agreesWithHelm
		})
		if len(keys) == 0 {
			return nil
		}
		return &Conflict{Kind: Stripping, Keys: keys}
	}
	if setsName && label.Text != name && label.Known() && !model.IsUnknown(name) {
		return &Conflict{Kind: NameLabel, Lasting: true, Keys: []cluster.Key{cluster.Label("name")}}
	}
	return nil
}

// differing lists the keys to which two providers are known to give different
// values and, if absenceCounts, those that only one sets.
func differing(a, b cluster.Provider, absenceCounts bool) []cluster.Key {
	var keys []cluster.Key
	left := effective(a)
	right := effective(b)
	for _, s := range model.Sections {
		for _, name := range left.Overlay(right).Section(s).Keys() {
			if name == "kubernetes.io/metadata.name" || name == cluster.FluxPrefix+"ssa" || model.IsUnknown(name) {
				continue
			}
			x, inLeft := left.Section(s)[name]
			y, inRight := right.Section(s)[name]
			disagree := inLeft && inRight && x.Text != y.Text && x.Known() && y.Known()
			onlyOneSets := inLeft != inRight
			if disagree || (onlyOneSets && absenceCounts) {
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

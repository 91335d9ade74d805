package cluster

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/synclint/synclint/internal/model"
)

// A Way is how a provider brings a namespace about. Where providers disagree
// about a key, the later way is the one that is predicted to win.
type Way uint8

// The ways.
const (
	Existing    Way = iota // listed under existing
	ArgoCreates            // CreateNamespace=true alone
	HelmCreates            // install.createNamespace
	ArgoManages            // CreateNamespace=true with managedNamespaceMetadata
	Manifest               // a rendered Namespace object
)

// A Provider is something that creates or writes a namespace.
type Provider struct {
	Way      Way
	Delivery *model.Delivery // nil for Existing
	Object   *model.Object   // the Namespace, for Manifest and Existing
	// At is the line that makes it a provider.
	At model.Ref
	// Meta is what it writes, and MetaAt the block that holds or would hold it.
	Meta   model.Meta
	MetaAt model.Ref
}

// rank orders providers by Way, and a manifest that is only applied once before
// those that are applied again and again.
func (p Provider) rank() int {
	if p.Way == Manifest && !CreatedOnly(p.Object) {
		return int(Manifest) + 1
	}
	return int(p.Way)
}

// A Namespace is one that is provided, used or both.
type Namespace struct {
	Name string
	// Providers is ordered by Way.
	Providers []Provider
	// Builtin is true for a namespace that exists whatever the repository does.
	Builtin bool
	// Objects are the delivered objects in it.
	Objects []*model.Object
	// Targeted lists the deliveries whose Target it is, and Stored the
	// HelmReleases that keep their records in it.
	Targeted, Stored []*model.Delivery
	Metadata
}

// ID returns the identity of the Namespace object.
func (n *Namespace) ID() model.ID { return model.NamespaceKind.ID("", n.Name) }

// Owner returns the provider that has the last word on metadata, or nil.
func (n *Namespace) Owner() *Provider {
	if len(n.Providers) == 0 {
		return nil
	}
	return &n.Providers[len(n.Providers)-1]
}

// Declared reports whether a Namespace object, delivered or existing, provides it.
func (n *Namespace) Declared() bool {
	return len(n.Providers) > 0 && (n.Providers[0].Way == Existing || n.Owner().Way == Manifest)
}

// AbsentBefore reports whether nothing but d is known to bring the namespace about.
func (n *Namespace) AbsentBefore(d *model.Delivery) bool {
	holdsSpec := d.Home == d.Cluster && d.Namespace == n.Name
	return !n.Builtin && !holdsSpec && !slices.ContainsFunc(n.Providers, func(p Provider) bool { return p.Delivery != d })
}

// Provided lists the providers that work in the given way.
func (n *Namespace) Provided(way Way) []Provider {
	byWay := func(p Provider, way Way) int { return cmp.Compare(p.Way, way) }
	from, _ := slices.BinarySearchFunc(n.Providers, way, byWay)
	to, _ := slices.BinarySearchFunc(n.Providers, way+1, byWay)
	return n.Providers[from:to:to]
}

// Immortal reports whether the API server refuses to delete the namespace.
func (n *Namespace) Immortal() bool {
	return n.Name == "default" || n.Name == "kube-system" || n.Name == "kube-public"
}

// Namespace returns the namespace of that name. One that nothing mentions has
// no providers and unknown metadata.
func (c *Cluster) Namespace(name string) *Namespace {
	n := c.namespaces[name]
	if n == nil {
		n = &Namespace{Name: name, Builtin: existsAnyway(name)}
		n.predictMetadata(nil)
	}
	return n
}

// Namespaces lists the namespaces that are provided or used, by name.
func (c *Cluster) Namespaces() []*Namespace { return c.sorted }

func existsAnyway(name string) bool {
	switch name {
	case "default", "openshift", "argocd", "flux-system":
		return true
	}
	return strings.HasPrefix(name, "kube-") || strings.HasPrefix(name, "openshift-")
}

func (c *Cluster) mention(name string) *Namespace {
	n := c.namespaces[name]
	if n == nil {
		n = &Namespace{Name: name, Builtin: existsAnyway(name)}
		c.namespaces[name] = n
	}
	return n
}

func (c *Cluster) indexNamespaces() {
	c.namespaces = map[string]*Namespace{}
	for _, o := range c.Existing {
		if o.GroupKind == model.NamespaceKind {
			c.provide(o.Name, manifestProvider(Existing, o))
		}
	}
	for _, instance := range c.ArgoCD {
		if instance.Operator == nil && instance.Chart == nil {
			c.mention(instance.Namespace).Builtin = true
		}
	}
	var anywhere *model.Delivery
	for _, d := range c.Deliveries {
		c.indexDelivery(d)
		if anywhere == nil && !d.Complete() && d.Target == "" && len(d.Charts) == 0 && d.Kind != model.ApplicationSet {
			anywhere = d
		}
	}
	delete(c.namespaces, "")
	for _, name := range slices.Sorted(maps.Keys(c.namespaces)) {
		n := c.namespaces[name]
		slices.SortStableFunc(n.Providers, func(a, b Provider) int { return cmp.Compare(a.rank(), b.rank()) })
		n.predictMetadata(anywhere)
		c.sorted = append(c.sorted, n)
	}
}

func (c *Cluster) indexDelivery(d *model.Delivery) {
	target := c.mention(d.Target)
	target.Targeted = append(target.Targeted, d)
	if d.Release != nil {
		storage := c.mention(d.Release.Storage)
		storage.Stored = append(storage.Stored, d)
	}
	rendersTarget := false
	for _, o := range d.Objects {
		if o.GroupKind == model.NamespaceKind && !Skipped(o) && o.Stage != model.LateHook {
			c.provide(o.Name, manifestProvider(Manifest, o))
			rendersTarget = rendersTarget || o.Name == d.Target
		}
		n := c.mention(o.Namespace)
		n.Objects = append(n.Objects, o)
	}
	// Someone applied the spec by hand, so its namespace was there.
	if d.AppliedByHand() && d.Home == c.Cluster && d.Kind != model.HelmRelease {
		c.mention(d.Namespace).Builtin = true
	}

	switch {
	case d.App != nil && d.App.SyncPolicy.CreatesNamespace():
		policy := d.App.SyncPolicy
		p := Provider{
			Way: ArgoCreates, Delivery: d,
			At:     CreateOption(d),
			MetaAt: d.Spec.At("spec", "syncPolicy", "managedNamespaceMetadata"),
		}
		// The Application's own manifest replaces managed metadata whole.
		if policy.ManagedNamespaceMetadata != nil && !rendersTarget {
			p.Way, p.Meta = ArgoManages, *policy.ManagedNamespaceMetadata
		}
		c.provide(d.Target, p)
	case d.Release != nil && d.Release.CreatesNamespace():
		c.provide(d.Target, Provider{Way: HelmCreates, Delivery: d, At: d.Spec.At("spec", "install", "createNamespace")})
	}
}

// CreateOption refers to an Application's CreateNamespace=true.
func CreateOption(app *model.Delivery) model.Ref {
	i := slices.Index(app.App.SyncPolicy.SyncOptions, model.CreateNamespaceOption)
	return app.Spec.At("spec", "syncPolicy", "syncOptions", model.Index(i))
}

func manifestProvider(way Way, o *model.Object) Provider {
	return Provider{Way: way, Delivery: o.Delivery, Object: o, At: o.At("metadata", "name"), Meta: o.Meta, MetaAt: o.At("metadata")}
}

func (c *Cluster) provide(name string, p Provider) {
	n := c.mention(name)
	n.Providers = append(n.Providers, p)
}

// predictMetadata gives the namespace the keys of all its providers. Providers
// that erase each other's keys are a conflict, which is reported as such.
// anywhere is an unrendered delivery that could write any namespace.
func (n *Namespace) predictMetadata(anywhere *model.Delivery) {
	known := false
	for _, p := range n.Providers {
		switch p.Way {
		case HelmCreates:
			n.Set(Label("name"), Entry{Value: model.Value{Text: n.Name}, At: p.At, Writer: p.Delivery.String()})
		case ArgoManages:
			n.eraseUnmanaged(p.Delivery)
			n.Write(p.Meta, p.MetaAt, p.Delivery.String())
		case Existing, Manifest:
			if !CreatedOnly(p.Object) || n.Providers[0].Way != Existing {
				n.Write(p.Meta, p.MetaAt, WriterOf(p.Object))
			}
		case ArgoCreates:
		}
		// Creating says nothing about a namespace that was there before.
		known = known || !n.Builtin || p.Way != ArgoCreates && p.Way != HelmCreates
		if p.MetaAt.Object != nil && (p.Way != ArgoCreates || n.AddAt.Object == nil) {
			n.AddAt = p.MetaAt
		}
	}
	n.Set(Label("kubernetes.io/metadata.name"), Entry{Value: model.Value{Text: n.Name}, Writer: "the API server"})

	switch {
	case model.IsUnknown(n.Name) && !known:
		n.Unknown = &model.Gap{Reason: "the name of namespace " + n.Name + " is not known", Remedy: "give the variable under substitute in the configuration"}
	case !known:
		n.Unknown = &model.Gap{
			Reason: fmt.Sprintf("the repository does not create namespace %s", n.Name),
			Remedy: "list the namespace's manifest under existing in the configuration",
		}
	case n.Owner().Way != Manifest && n.Providers[0].Way != Existing:
		n.Doubt = doubt(append(slices.Clip(n.Targeted), anywhere))
	}
}

// eraseUnmanaged removes the existing keys that do not outlive an Application's
// first managed sync. Its server-side apply takes over what kubectl applied
// client-side, and Replace=true spares nothing.
func (n *Namespace) eraseUnmanaged(app *model.Delivery) {
	for _, existing := range n.Provided(Existing) {
		erased := lastApplied(existing.Object)
		if slices.Contains(app.App.SyncPolicy.SyncOptions, "Replace=true") {
			erased = existing.Meta
		}
		for _, key := range KeysOf(erased) {
			if n.Section(key.Section)[key.Name].Writer == WriterOf(existing.Object) {
				delete(n.Section(key.Section), key.Name)
			}
		}
	}
}

// lastApplied returns the metadata that a client-side kubectl apply gave a live object.
func lastApplied(live *model.Object) model.Meta {
	var applied struct {
		Metadata model.Meta `json:"metadata"`
	}
	_ = json.Unmarshal([]byte(live.Annotation(corev1.LastAppliedConfigAnnotation)), &applied) // Without a record, kubectl owns nothing.
	return applied.Metadata
}

// doubt returns the gap of the first delivery that was not wholly rendered.
func doubt(deliveries []*model.Delivery) *model.Gap {
	for _, d := range deliveries {
		switch {
		case d == nil || d.Complete():
		case len(d.Gaps) > 0:
			gap := d.Gaps[0]
			gap.Reason = fmt.Sprintf("%s was not wholly rendered: %s", d, gap.Reason)
			return &gap
		default:
			return &model.Gap{At: d.Failures[0].At, Reason: d.String() + " fails to render", Remedy: "mend the render-error"}
		}
	}
	return nil
}

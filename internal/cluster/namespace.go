package cluster

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/model"
)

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
		n = newNamespace(name)
		n.predictMetadata()
	}
	return n
}

// Namespaces lists the namespaces that are provided or used, by name.
func (c *Cluster) Namespaces() []*Namespace { return c.sorted }

func newNamespace(name string) *Namespace {
	return &Namespace{Name: name, Builtin: existsAnyway(name)}
}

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
		n = newNamespace(name)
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
	for _, d := range c.Deliveries {
		c.indexDelivery(d)
	}
	delete(c.namespaces, "")
	for _, name := range slices.Sorted(maps.Keys(c.namespaces)) {
		n := c.namespaces[name]
		slices.SortStableFunc(n.Providers, func(a, b Provider) int { return cmp.Compare(a.rank(), b.rank()) })
		n.predictMetadata()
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
	c.indexCreator(d, rendersTarget)
}

// indexCreator records a delivery that is told to create its target namespace.
func (c *Cluster) indexCreator(d *model.Delivery, rendersTarget bool) {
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
			p.Way = ArgoManages
			p.Meta = *policy.ManagedNamespaceMetadata
		}
		c.provide(d.Target, p)
	case d.Release != nil && d.Release.CreatesNamespace():
		c.provide(d.Target, Provider{Way: HelmCreates, Delivery: d, At: d.Spec.At("spec", "install", "createNamespace")})
	}
}

func (c *Cluster) provide(name string, p Provider) {
	n := c.mention(name)
	n.Providers = append(n.Providers, p)
}

package readers

import (
	"slices"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/pods"
	"github.com/synclint/synclint/internal/kinds"
	"github.com/synclint/synclint/internal/model"
)

// declared returns the delivery that an object declares, or nil.
func (f *finder) declared(o *model.Object) (*cluster.Cluster, *model.Delivery) {
	for _, rendered := range f.c.Rendering.Clusters {
		peer := f.c.Peer(rendered)
		if d := peer.Delivery(o.ID); d != nil && d.Spec == o {
			return peer, d
		}
	}
	return nil, nil
}

// homes returns where a key on the wrong kind of object belongs.
func (f *finder) homes(s cluster.Subject, row *Row) ([]cluster.Subject, string) {
	section := string(row.Key.Section)
	var homes []cluster.Subject
	if row.On&Pods != 0 && s.AsNamespace == nil {
		for _, p := range pods.OwnedBy(f.c, s.Object) {
			homes = append(homes, p.Subject())
		}
		if len(homes) > 0 {
			return homes, "move it to " + homes[0].AddAt.Path.Join(section).String()
		}
	}
	if row.On&Namespaces != 0 {
		c := f.c
		name := s.Namespace
		if peer, d := f.declared(s.Object); d != nil {
			c = peer
			name = d.Target
			if d.App != nil && name != "" {
				return []cluster.Subject{c.Namespace(name).Subject()}, "move it to spec.syncPolicy.managedNamespaceMetadata." + section + ", or to the Namespace's manifest"
			}
		}
		if name != "" {
			homes = append(homes, c.Namespace(name).Subject())
		}
		return homes, "move it to the " + section + " of the Namespace"
	}
	if row.On&Pods == 0 {
		return nil, "move it to the " + section + " of the ServiceAccount"
	}
	if s.Kind == model.ServiceAccountKind {
		for _, p := range pods.In(f.c, s.Namespace) {
			if account, _ := p.ServiceAccount(); account == s.ID() {
				homes = append(homes, p.Subject())
			}
		}
	}
	return homes, "move it to the " + section + " of the pod template"
}

// alsoRead reports whether the key stands, or may stand, where it is read too,
// as common labels and annotations cause.
func (f *finder) alsoRead(s *Stray, row *Row) bool {
	subject := s.Subject
	d := s.Subject.Delivery()
	same := func(home cluster.Subject) bool {
		isRead := func(key cluster.Key) bool { return Of(home.Kind, key) != nil && home.Has(key) }
		return isRead(s.Right) || isRead(s.Key)
	}
	if slices.ContainsFunc(s.Homes, same) {
		return true
	}
	isWorkload := subject.AsPod != nil || len(pods.OwnedBy(f.c, subject.Object)) > 0
	if entry, ok := f.c.Namespace(subject.Namespace).Lookup(s.Key); ok && isWorkload && row.On&Pods != 0 && entry.Text != s.Text {
		return false // It was meant to overrule the namespace.
	}
	if f.read[placed{d, Namespaces, s.Key.Name}] || f.read[placed{d, ServiceAccounts, s.Key.Name}] {
		return true
	}
	// A workload's key counts only in its own template, not in another's.
	if isWorkload || row.On&Pods == 0 {
		return false
	}
	if o := subject.Object; o != nil && kinds.Lookup(o.GroupKind).Scope == model.ScopeGuessed {
		return true // Its operator may copy the key to pods, as KServe does.
	}
	namespace := subject.Namespace
	if subject.AsNamespace != nil {
		namespace = subject.Name
	} else if _, child := f.declared(subject.Object); child != nil && (!child.Complete() || f.read[placed{child, Pods, s.Key.Name}]) {
		return true
	}
	return f.read[placed{d, Pods, s.Key.Name}] || !d.Complete() || f.c.Namespace(namespace).Unrendered() != nil
}

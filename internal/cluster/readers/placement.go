package readers

import (
	"fmt"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/olm"
	"github.com/synclint/synclint/internal/cluster/pods"
	"github.com/synclint/synclint/internal/model"
)

// A Stray is a well-known key that does nothing where it stands.
type Stray struct {
	Subject cluster.Subject
	Key     cluster.Key
	cluster.Entry
	Reader    string
	Why, Help string
	// Homes are the subjects that it was evidently meant for, as the key Right.
	Homes []cluster.Subject
	Right cluster.Key
	// Moves is true if its place is at fault, and false if its value is.
	Moves bool
	// Instead is the value that was evidently meant, if there is one.
	Instead string
}

// Strays lists them for a cluster, grouped by subject.
func Strays(c *cluster.Cluster) []Stray { return straysOf(c) }

var straysOf = cluster.Derive(func(c *cluster.Cluster) []Stray {
	f := &finder{c: c, read: map[placed]bool{}}
	var subjects []cluster.Subject
	for _, n := range c.Namespaces() {
		subjects = append(subjects, n.Subject())
	}
	for _, p := range c.Pods {
		subjects = append(subjects, p.Subject())
	}
	for _, o := range c.Objects {
		if !cluster.Judged(o) {
			continue
		}
		// OLM copies a ClusterServiceVersion's annotations to its pods.
		if hasKnownKey(o.Meta) && o.GroupKind != model.CSVKind {
			subjects = append(subjects, cluster.SubjectOf(o))
		}
		if jobs, ok := pods.JobTemplate(o); ok {
			subjects = append(subjects, jobs)
		}
	}
	for _, bundle := range olm.Bundles(c) {
		for _, d := range bundle.Deployments {
			subjects = append(subjects, d.Subject(&olm.Install{}))
		}
	}
	for _, s := range subjects {
		f.noteRead(s)
	}
	for _, s := range subjects {
		if s.Delivery() != nil {
			f.inspect(s)
		}
	}
	return f.strays
})

func isKnown(name string) bool {
	return len(named(name)) > 0 || strings.HasPrefix(name, PodSecurityPrefix)
}

func hasKnownKey(meta model.Meta) bool {
	for _, section := range model.Sections {
		for name := range meta.Section(section) {
			if isKnown(name) {
				return true
			}
		}
	}
	return false
}

// knownKeys is Metadata.Keys for the few that the table names.
func knownKeys(m *cluster.Metadata) []cluster.Key {
	var keys []cluster.Key
	for _, section := range model.Sections {
		start := len(keys)
		for name := range m.Section(section) {
			if isKnown(name) {
				keys = append(keys, cluster.Key{Section: section, Name: name})
			}
		}
		slices.SortFunc(keys[start:], func(a, b cluster.Key) int { return strings.Compare(a.Name, b.Name) })
	}
	return keys
}

type finder struct {
	c *cluster.Cluster
	// read holds the keys that each delivery puts where they are read.
	read   map[placed]bool
	strays []Stray
}

type placed struct {
	delivery *model.Delivery
	place    Places
	name     string
}

func (f *finder) noteRead(s cluster.Subject) {
	d := s.Delivery()
	for _, key := range knownKeys(s.Metadata) {
		if d == nil || Of(s.Kind, key) == nil {
			continue
		}
		f.read[placed{d, placeOf(s.Kind), key.Name}] = true
		// Common metadata cannot reach a chart's pods, so values repeat it.
		if d.Kind == model.HelmRelease && s.AsPod != nil {
			f.read[placed{d.Parent, Pods, key.Name}] = true
		}
	}
}

func (f *finder) inspect(s cluster.Subject) {
	for _, key := range knownKeys(s.Metadata) {
		stray := Stray{Subject: s, Key: key, Entry: s.Entry(key), Homes: []cluster.Subject{s}, Right: key}
		if at, ok := stray.At.(model.Ref); stray.At == nil || ok && at.Object.Delivery == nil {
			continue
		}
		var found bool
		switch row, candidates := Of(s.Kind, key), named(key.Name); {
		case row != nil:
			found = f.doesNothing(&stray, row)
		case len(candidates) > 0:
			found = f.misplaced(&stray, candidates[0])
		default:
			found = misspelt(&stray)
		}
		if found {
			f.strays = append(f.strays, stray)
		}
	}
}

// doesNothing judges a key that stands where it is read.
func (f *finder) doesNothing(s *Stray, row *Row) bool {
	s.Reader = row.Reader
	switch {
	case !s.Known() || s.Type != model.String || slices.Contains(row.Off, s.Text):
	case len(row.Values) > 0 && !slices.Contains(row.Values, s.Text):
		s.Why = fmt.Sprintf("%s acts only on %s", row.Reader, strings.Join(slices.Concat(row.Values, row.Off), " or "))
		s.Help = "write " + strings.Join(slices.Concat(row.Values, row.Off), " or ")
		if s.Instead = row.meant(s.Text); s.Instead != "" {
			s.Help = "write " + s.Instead
		}
	case row.Idle != nil:
		s.Why, s.Help = row.Idle(f.c, s.Subject)
	}
	return s.Why != ""
}

// meant returns the row's spelling of a value that plainly says yes or no.
func (r *Row) meant(value string) string {
	yes := slices.Contains([]string{"true", "enabled", "enable", "yes", "on"}, strings.ToLower(value))
	no := slices.Contains([]string{"false", "disabled", "disable", "no", "off"}, strings.ToLower(value))
	switch {
	case yes:
		return r.Values[0]
	case no && len(r.Off) > 0:
		return r.Off[0]
	}
	return ""
}

func (f *finder) misplaced(s *Stray, row *Row) bool {
	if row.Exempt != nil && row.Exempt(s.Subject) {
		return false
	}
	s.Reader, s.Moves = row.Reader, true
	s.Right.Section = row.Key.Section
	s.Why = fmt.Sprintf("%s reads it as %s of %s", row.Reader, article(row.Key.Section), row.On)
	if row.On&placeOf(s.Subject.Kind) != 0 {
		s.Help = "move it to " + string(row.Key.Section)
		return !s.Subject.Has(s.Right)
	}
	s.Homes, s.Help = f.homes(s.Subject, row)
	return !f.alsoRead(s, row)
}

func article(section model.Section) string {
	if section == model.Labels {
		return "a label"
	}
	return "an annotation"
}

// declared returns the delivery that an object declares, or nil.
func (f *finder) declared(o *model.Object) (*cluster.Cluster, *model.Delivery) {
	for _, rendered := range f.c.Rendering.Clusters {
		if peer := f.c.Peer(rendered); peer.Delivery(o.ID) != nil && peer.Delivery(o.ID).Spec == o {
			return peer, peer.Delivery(o.ID)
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
		c, name := f.c, s.Namespace
		if peer, d := f.declared(s.Object); d != nil {
			c, name = peer, d.Target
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
	subject, d := s.Subject, s.Subject.Delivery()
	same := func(home cluster.Subject) bool {
		return Of(home.Kind, s.Right) != nil && home.Has(s.Right) || Of(home.Kind, s.Key) != nil && home.Has(s.Key)
	}
	if slices.ContainsFunc(s.Homes, same) || f.read[placed{d, Namespaces, s.Key.Name}] || f.read[placed{d, ServiceAccounts, s.Key.Name}] {
		return true
	}
	if subject.AsPod != nil || subject.Object != nil && len(pods.OwnedBy(f.c, subject.Object)) > 0 {
		return false
	}
	if row.On&Pods == 0 {
		return false
	}
	namespace := subject.Namespace
	if subject.AsNamespace != nil {
		namespace = subject.Name
	} else if _, child := f.declared(subject.Object); child != nil && (!child.Complete() || f.read[placed{child, Pods, s.Key.Name}]) {
		return true
	}
	return f.read[placed{d, Pods, s.Key.Name}] || !d.Complete() || f.c.Namespace(namespace).Unrendered() != nil
}

// misspelt judges a key under Pod Security's prefix that is none of its six.
func misspelt(s *Stray) bool {
	if s.Subject.AsNamespace == nil || model.IsUnknown(s.Key.Name) {
		return false
	}
	s.Reader = podSecurity
	s.Why = podSecurity + " reads only the labels enforce, warn and audit, and each with -version"
	s.Help = "correct the key's name"
	name := strings.TrimPrefix(s.Key.Name, PodSecurityPrefix)
	for _, mode := range []string{"enforce", "warn", "audit"} {
		if strings.HasPrefix(name, mode[:3]) {
			if strings.Contains(strings.ToLower(name), "ver") {
				mode += "-version"
			}
			s.Right = cluster.Label(PodSecurityPrefix + mode)
			s.Help = "write the " + s.Right.String()
			break
		}
	}
	return true
}

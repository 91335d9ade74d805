package readers

import (
	"cmp"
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
	subjects := carriers(c)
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

// carriers lists the subjects that may have a well-known key.
func carriers(c *cluster.Cluster) []cluster.Subject {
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
	return subjects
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
		at, isField := stray.At.(model.Ref)
		existsAlready := isField && at.Object.Delivery == nil
		if stray.At == nil || existsAlready {
			continue
		}
		var found bool
		row := Of(s.Kind, key)
		candidates := named(key.Name)
		switch {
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
		choices := strings.Join(slices.Concat(row.Values, row.Off), " or ")
		s.Why = fmt.Sprintf("%s acts only on %s", row.Reader, choices)
		s.Instead = row.meant(s.Text)
		s.Help = "write " + cmp.Or(s.Instead, choices)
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
	s.Reader = row.Reader
	s.Moves = true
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

package requirements

import (
	"slices"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/pods"
	"github.com/synclint/synclint/internal/model"
)

// A Sighting is a missing key that stands nearby, where it does not count.
type Sighting struct {
	cluster.Entry
	// Where completes "it stands …": "on the Deployment itself".
	Where string
	// Swapped is true if it is merely in the subject's other section.
	Swapped bool
}

// Elsewhere looks for a key in the places that are mistaken for a subject's own.
func Elsewhere(c *cluster.Cluster, s cluster.Subject, key cluster.Key) (Sighting, bool) {
	if entry, ok := s.Section(key.Section.Other())[key.Name]; ok {
		return Sighting{Entry: entry, Where: "under " + string(key.Section.Other()), Swapped: true}, true
	}
	for _, place := range neighbours(c, s, key) {
		for _, section := range []model.Section{key.Section, key.Section.Other()} {
			if entry, ok := place.Section(section)[key.Name]; ok {
				return Sighting{Entry: entry, Where: place.where}, true
			}
		}
	}
	return Sighting{}, false
}

type neighbour struct {
	cluster.Metadata
	where string
}

func neighbours(c *cluster.Cluster, s cluster.Subject, key cluster.Key) []neighbour {
	var places []neighbour
	add := func(o *model.Object, where string) { places = append(places, neighbour{cluster.MetadataOf(o), where}) }
	switch {
	case s.AsPod != nil:
		// A key that an operator copies to the owner's other pods is not misplaced.
		if !slices.ContainsFunc(pods.OwnedBy(c, s.Object), func(p *cluster.Pod) bool { return p.Has(key) }) {
			add(s.Object, "on the "+s.Object.Kind+" itself")
		}
		if jobs, ok := pods.JobTemplate(s.Object); ok {
			places = append(places, neighbour{*jobs.Metadata, "on the job template"})
		}
		if id, ok := s.AsPod.ServiceAccount(); ok && c.Object(id) != nil {
			add(c.Object(id), "on "+id.String())
		}
	case s.AsNamespace != nil:
		for _, d := range s.AsNamespace.Targeted {
			if d.Spec != nil {
				add(d.Spec, "on "+d.String()+" itself")
			}
		}
	default:
		for _, p := range pods.OwnedBy(c, s.Object) {
			places = append(places, neighbour{p.Metadata, "on its pod template"})
		}
	}
	return places
}

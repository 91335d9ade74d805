package helm

import (
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/origin"
)

// toAdd finds where a value would supply a field that is not there.
func (s *search) toAdd(local bool) model.Site {
	all := s.valuesAlong(s.prefix)
	references := s.references(all)
	section := sectionOf(s.field)
	if section == "" {
		if s.depth > 0 && len(references) == 1 && strings.EqualFold(lastOf(references[0]), s.field[s.depth-1]) {
			return s.addValue(references[0].Join(s.field[s.depth:]...))
		}
		return model.Site{}
	}
	at := slices.Index(s.field, section)
	ofPod := slices.Contains(s.field[:at], "template")
	rest := s.field[at+1:]
	selecting := s.selecting(all)
	references = slices.DeleteFunc(references, func(path model.Path) bool {
		return !takesKeys(all, path, section) || slices.ContainsFunc(selecting, func(other model.Path) bool { return slices.Equal(path, other) })
	})
	forPods := slices.DeleteFunc(slices.Clone(references), func(path model.Path) bool {
		return !ofPod || !strings.Contains(strings.ToLower(path.String()), "pod")
	})
	// Short of the metadata block, a helper prints other blocks' keys as well.
	reachesBlock := s.depth >= at
	belongsInTemplate := local && reachesBlock
	switch {
	case len(forPods) == 1, len(forPods) > 1 && reachesBlock:
		return s.addValue(narrowest(forPods).Join(rest...))
	case len(references) > 0 && reachesBlock:
		return s.addValue(narrowest(references).Join(rest...))
	case !ofPod || belongsInTemplate:
		return model.Site{}
	}
	// The template hides behind helpers, so go by what charts usually call it.
	if c, _, _ := s.root.chartOf(s.source); c != nil {
		if path := conventional(s.env, c, section); path != nil {
			return origin.Inexact(s.addValue(s.prefix.Join(path...).Join(rest...)))
		}
	}
	return model.Site{}
}

// selecting returns the values that the template prints in a workload's selector,
// which an upgrade may not change.
func (s *search) selecting(all *Values) []model.Path {
	if s.document == nil {
		return nil
	}
	selector := *s
	selector.outline, selector.depth = s.document.Find(model.Path{"spec", "selector", "matchLabels"})
	if selector.depth < 2 {
		return nil
	}
	return selector.references(all)
}

func lastOf(path model.Path) string { return path[len(path)-1] }

// takesKeys reports whether a value is a map of more labels, or annotations. A
// selector's are left alone, since it cannot be changed.
func takesKeys(all *Values, path model.Path, section string) bool {
	name := strings.ToLower(lastOf(path))
	value, depth := descend(all.merged, path)
	_, isMap := value.(map[string]any)
	return strings.Contains(name, section) && !strings.Contains(name, "selector") && !strings.Contains(name, "match") &&
		(isMap || value == nil || depth < len(path))
}

// narrowest returns the first value that is not meant for all of a chart's
// objects, or else the first.
func narrowest(paths []model.Path) model.Path {
	i := slices.IndexFunc(paths, func(path model.Path) bool {
		return !slices.Contains(path, "global") && !strings.HasPrefix(lastOf(path), "common")
	})
	return paths[max(i, 0)]
}

// addValue prefers the release's own values to the chart's, which other
// releases may share.
func (t *tracer) addValue(path model.Path) model.Site {
	site := t.release.Values.Locate(path)
	if site.File == "" {
		site = t.release.withDefaults(t.env).Locate(path)
	}
	site.InValues = true
	site.Value = path
	return site
}

// sectionOf returns "labels" or "annotations" if a field is or lies in one.
func sectionOf(field model.Path) string {
	for i := 1; i < len(field); i++ {
		if field[i-1] == "metadata" && (field[i] == string(model.Labels) || field[i] == string(model.Annotations)) {
			return field[i]
		}
	}
	return ""
}

// conventional returns the value in which a chart takes its pods' labels or
// annotations, if it has a usual name.
func conventional(env *job.Env, c *bound, section string) model.Path {
	usual := "pod" + strings.ToUpper(section[:1]) + section[1:]
	if c.defaults(env).Has(usual) {
		return model.Path{usual}
	}
	if c.Name() == "app-template" {
		return model.Path{"defaultPodOptions", section}
	}
	return nil
}

package requirements

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// inPaths reports whether a subject is delivered from a requirement's paths: one
// of its places matches a pattern, and none matches a pattern that begins with "!".
func inPaths(r model.Requirement, s cluster.Subject) bool {
	places := placesOf(s.Object, s.Delivery())
	included := !slices.ContainsFunc(r.Paths, includes)
	for _, pattern := range r.Paths {
		pattern, excludes := strings.CutPrefix(pattern, "!")
		matches := func(place string) bool {
			place = strings.TrimPrefix(place, r.ConfigDir+"/")
			return doublestar.MatchUnvalidated(pattern, place) || doublestar.MatchUnvalidated(pattern+"/**", place)
		}
		if !slices.ContainsFunc(places, matches) {
			continue
		}
		if excludes {
			return false
		}
		included = true
	}
	return included
}

// placesOf lists the paths that an object is delivered from: the file that it is
// written in, and the directories that its delivery renders. What a HelmRelease
// or CreateNamespace=true makes comes from wherever that is declared, too.
// The object is nil for a namespace that has no manifest.
func placesOf(o *model.Object, d *model.Delivery) []string {
	if d == nil {
		return nil
	}
	places := sourceDirs(d)
	if o != nil {
		if file := o.At("kind").Locate().File; file != "" {
			places = append(places, file)
		}
	}
	if d.Spec != nil && (o == nil || d.Release != nil) {
		places = append(places, placesOf(d.Spec, d.Parent)...)
	}
	return places
}

// sourceDirs lists the directories of this repository that a delivery names.
func sourceDirs(d *model.Delivery) []string {
	var named []string
	switch {
	case d.Flux != nil:
		named = []string{d.Flux.Path}
	case d.App != nil:
		sources, _ := d.App.ActiveSources()
		for _, source := range sources {
			named = append(named, source.Path)
		}
	case d.Kind == model.Root:
		named = []string{d.Path}
	}
	var dirs []string
	for _, dir := range named {
		dir = path.Join("/", dir)
		// A path in another repository holds none of the delivery's inputs.
		holds := func(input string) bool { return strings.Contains("/"+input+"/", dir+"/") }
		if dir != "/" && slices.ContainsFunc(d.Inputs, holds) {
			dirs = append(dirs, dir[1:])
		}
	}
	return dirs
}

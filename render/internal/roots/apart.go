package roots

import (
	"path"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/model"
)

// This file holds the signs that two candidates are for two clusters, from the
// strongest down. They differ in what they may decide:
//
//   - isInOtherClusterThan is enough to split an installation.
//   - isOtherVariantThan, isCounterpartOf and isAnother only keep a root out of one among several.
//   - isParallelTo and deliversOtherPathsThan only keep a root from becoming a guess or a copy.

// isInOtherClusterThan reports whether two candidates are evidently for two clusters. Either
// they lie in the directories of two clusters, and neither delivers to a remote one, as a
// hub would. Or their paths differ only in the environment, and they apply the same object.
func (s *Survey) isInOtherClusterThan(other *Survey) bool {
	own := ClusterDirectory(s.Path)
	theirs := ClusterDirectory(other.Path)
	areSiblings := own != "" && theirs != "" && own != theirs && path.Dir(own) == path.Dir(theirs)
	if areSiblings && !s.HasRemote && !other.HasRemote {
		return true
	}
	return s.Name != other.Name && differOnlyInEnvironment(s.Name, other.Name) && s.sharesObjectWith(other)
}

// sharesObjectWith reports whether two candidates apply the same object to their own cluster.
// Namespaces and projects do not count, as the environments in one cluster often share those.
func (s *Survey) sharesObjectWith(other *Survey) bool {
	for key := range s.Supplies {
		isOftenShared := key.ID.GroupKind == model.NamespaceKind || key.ID.GroupKind == model.AppProjectKind
		if key.Cluster == "" && !isOftenShared && other.Supplies[key] {
			return true
		}
	}
	return false
}

// isOtherVariantThan reports whether two charts have the values of two clusters. The other
// chart has values of the same name as this one's, as with values-east.yaml, and got others.
func (s *Survey) isOtherVariantThan(other *Survey, all []*Survey) bool {
	variant := s.variant()
	if variant == "" || other.variant() == "" || other.variant() == variant {
		return false
	}
	return slices.ContainsFunc(all, func(sibling *Survey) bool { return sibling.Path == other.Path && sibling.variant() == variant })
}

// variant returns the name of the values that a chart is rendered with, or "".
func (s *Survey) variant() string {
	name, isBeneath := strings.CutPrefix(s.Name, s.Path+"/")
	if s.Form != Chart || !isBeneath {
		return ""
	}
	return name
}

// isCounterpartOf reports whether two candidates are the same thing for two clusters,
// although they have no delivery in common. Their names differ in one element, as
// clusters/east/apps and clusters/west/apps do, and that element also tells s
// from one of its rivals. Names such as dev-core and dev-apps share a word, and so a cluster.
func (s *Survey) isCounterpartOf(other *Survey, all []*Survey) bool {
	own := strings.Split(s.Name, "/")
	theirs := strings.Split(other.Name, "/")
	i := soleDifference(own, theirs)
	if i < 0 || commonWords(words(own[i]), words(theirs[i])) > 0 {
		return false
	}
	installation := newInstallation(s)
	return slices.ContainsFunc(all, func(rival *Survey) bool {
		return soleDifference(own, strings.Split(rival.Name, "/")) == i && installation.rivals(rival)
	})
}

// isAnother reports whether a unit is the root of one more installation like g,
// rather than something that all installations share. It is if it is an app of
// apps that stands beside g's root in the same shape, or applies the same objects.
func (u unit) isAnother(g *Installation) bool {
	s := u[0]
	root := g.first()
	if !s.Nests {
		return false
	}
	if !s.IsBuilt() && s.isParallelTo(root) {
		return true
	}
	for key := range s.Objects {
		if root.Objects[key] {
			return true
		}
	}
	return false
}

// isParallelTo reports whether two candidates stand side by side in the same
// shape, as clusters/east/root.yaml and clusters/west/root.yaml do, or
// clusters/east/argocd and clusters/west/argocd.
func (s *Survey) isParallelTo(other *Survey) bool {
	if s.Form != other.Form || !isBesideBelowTop(s.Name, other.Name) {
		return false
	}
	if s.IsBuilt() {
		return true
	}
	return slices.EqualFunc(s.Files, other.Files, func(a, b string) bool { return differOnlyInEnvironment(path.Base(a), path.Base(b)) })
}

// deliversOtherPathsThan reports whether a candidate delivers several paths that
// the other does not, and they are most of its own. A root that was replaced would
// have handed them over.
func (s *Survey) deliversOtherPathsThan(other *Survey) bool {
	const several = 4
	isShared := func(name string) bool { return slices.Contains(other.Paths, name) }
	own := len(slices.DeleteFunc(slices.Clone(s.Paths), isShared))
	return s.Form == other.Form && !s.LacksPath && own >= several && 2*own > len(s.Paths)
}

// isBesideBelowTop reports whether two paths differ in one element, which is not their first.
func isBesideBelowTop(a, b string) bool {
	return soleDifference(strings.Split(a, "/"), strings.Split(b, "/")) > 0
}

// soleDifference returns the only index at which two lists differ, or -1.
func soleDifference(a, b []string) int {
	if len(a) != len(b) {
		return -1
	}
	for i := range a {
		if a[i] == b[i] {
			continue
		}
		if slices.Equal(a[i+1:], b[i+1:]) {
			return i
		}
		break
	}
	return -1
}

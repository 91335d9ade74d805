package roots

import (
	"path"
	"slices"

	"github.com/synclint/synclint/internal/tree"
)

// doubtUnusedBootstraps doubts each record of Flux that is a sample, or whose own
// path is gone, if another is sound.
func doubtUnusedBootstraps(surveys []*Survey) {
	isSample := func(s *Survey) bool { return hints[hintIn(s.Name)] == specimen }
	isSound := func(s *Survey) bool { return s.Has(Recorded) && !s.Dangles && !isSample(s) }
	if !slices.ContainsFunc(surveys, isSound) {
		return
	}
	for _, s := range surveys {
		switch {
		case !s.Has(Recorded) || s.isStated():
		case s.Dangles:
			s.add(Dangling, "")
		case isSample(s):
			s.add(Hinted, hintIn(s.Name))
		}
	}
}

// doubtPassedOver doubts the candidates that a root could easily have taken, and
// did not: an overlay beside one that it builds, or files that it leaves out of a
// directory that it builds.
func doubtPassedOver(surveys []*Survey) {
	takers := map[string][]*Survey{} // by the parent of each directory that they build
	for _, s := range surveys {
		if !s.Nests || s.IsGuess() {
			continue
		}
		for dir := range s.Builds {
			if parent := path.Dir(dir); !slices.Contains(takers[parent], s) {
				takers[parent] = append(takers[parent], s)
			}
		}
	}
	for _, s := range surveys {
		if !s.isOpen() || s.Has(Instructed, Needed) {
			continue
		}
		candidates := takers[path.Dir(s.Path)]
		if i := slices.IndexFunc(candidates, s.isPassedOverBy); i >= 0 {
			s.add(NotReached, candidates[i].Name)
		}
	}
}

// isPassedOverBy reports whether a root passes the candidate over. The root builds
// some directory in the candidate's parent.
func (s *Survey) isPassedOverBy(root *Survey) bool {
	parent := path.Dir(s.Path)
	isPeer := path.Dir(root.Path) == parent && root.Form == s.Form
	if root == s || root.Controller != s.Controller || parent == "." || isPeer {
		return false
	}
	if s.Form == Manifests {
		return !s.Nests && root.Builds[s.Path]
	}
	if s.Form != Kustomization || s.Controller != ArgoCD {
		return false
	}
	// A base that both build is no alternative to the candidate.
	for dir := range root.Builds {
		if path.Dir(dir) == parent && dir != root.Path && !s.Builds[dir] {
			return true
		}
	}
	return false
}

// doubtBypassed doubts a kustomization if another, from outside, builds directories
// beneath it and not the kustomization itself, as an overlay does that picks from a base.
func doubtBypassed(surveys []*Survey) {
	pickers := map[string]*Survey{} // by each directory above one that they build
	for _, s := range surveys {
		for built := range s.Builds {
			for dir := path.Dir(built); dir != "." && !tree.Within(s.Path, dir); dir = path.Dir(dir) {
				if pickers[dir] == nil && !s.IsGuess() {
					pickers[dir] = s
				}
			}
		}
	}
	for _, s := range surveys {
		if picker := pickers[s.Path]; picker != nil && s.isOpen() && s.Form == Kustomization {
			s.add(NotReached, picker.Name)
		}
	}
}

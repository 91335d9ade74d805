package roots

import (
	"path"
	"slices"
	"strings"
)

// trees holds the directories that each describe one environment, as apps-dev
// and apps-prod do if both have a directory billing with the same Applications.
type trees map[string]bool

// findTrees returns the sibling directories beneath which the same path has a
// delivery of the same name.
func findTrees(surveys []*Survey) trees {
	type mirror struct {
		parent, rest string
		name         Key
	}
	firstDir := map[mirror]string{}
	found := trees{}
	for _, s := range surveys {
		for dir := path.Dir(s.Path); dir != "."; dir = path.Dir(dir) {
			for _, name := range s.Names {
				key := mirror{path.Dir(dir), strings.TrimPrefix(s.Path, dir), name}
				switch other := firstDir[key]; other {
				case "":
					firstDir[key] = dir
				case dir:
				default:
					found[dir] = true
					found[other] = true
				}
			}
		}
	}
	return found
}

// of returns the outermost tree that a candidate lies in, or "".
func (t trees) of(s *Survey) string {
	outermost := ""
	for dir := s.Path; dir != "."; dir = path.Dir(dir) {
		if t[dir] {
			outermost = dir
		}
	}
	return outermost
}

// holdsBoth reports whether two candidates lie in one tree.
func (t trees) holdsBoth(a, b *Survey) bool { return t.of(a) != "" && t.of(a) == t.of(b) }

// hostsOf returns, in a new slice, the installations that are not those of
// another tree than a unit's.
func (t trees) hostsOf(u unit, groups []*Installation) []*Installation {
	own := t.of(u[0])
	return slices.DeleteFunc(slices.Clone(groups), func(g *Installation) bool {
		theirs := t.of(g.first())
		return own != "" && theirs != "" && own != theirs
	})
}

package discover

import (
	"maps"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/roots"
)

// Undelivered returns the kustomizations and charts in the trees beneath a directory
// from which no root reads anything, if they are several and most of all that there
// are. Their Applications are then probably kept elsewhere, and a check that passed over
// them would say little. read lists the paths that deliveries read or ask for.
func (ix *Index) Undelivered(dir string, read []string) []*roots.Candidate {
	buildables := ix.buildables(dir)
	top := tree.CommonDir(buildables)
	used := map[string]bool{}
	for _, name := range read {
		used[treeOf(top, name)] = true
	}
	isUsed := func(name string) bool { return used[treeOf(top, name)] }
	total := len(buildables)
	unused := slices.DeleteFunc(buildables, isUsed)
	if 2*len(unused) <= total {
		return nil
	}
	var found []*roots.Candidate
	for _, c := range ix.Uncontrolled(dir) {
		if c.IsBuilt() && slices.Contains(unused, c.Path) {
			found = append(found, c.With(roots.Evidence{Kind: roots.Undelivered}))
		}
	}
	if len(found) < 2 {
		return nil
	}
	return found
}

// buildables lists the directories of the kustomizations and charts that could be
// delivered from beneath a directory.
func (ix *Index) buildables(dir string) []string {
	charts := slices.DeleteFunc(slices.Clone(ix.charts), ix.isSubchart)
	dirs := slices.AppendSeq(charts, maps.Keys(ix.kustomizations))
	return slices.DeleteFunc(dirs, func(name string) bool {
		return !tree.Within(name, dir) || ix.isNotSearched(name) || ix.isSwitchedOff(name) || roots.IsHinted(name)
	})
}

// treeOf returns the entry of top that a path lies in, or "" if it lies in none.
func treeOf(top, name string) string {
	if name == top || !tree.Within(name, top) {
		return ""
	}
	entry, _, _ := strings.Cut(strings.TrimPrefix(name, top+"/"), "/")
	return entry
}

// Commanded returns the kustomizations and charts beneath a directory that no root reads,
// and whose Application only argocd app create or Terraform makes. read is as for Undelivered.
func (ix *Index) Commanded(dir string, read []string) []*roots.Candidate {
	isByApplication := func(in instruction) bool { return in.byApplication }
	if !slices.ContainsFunc(slices.Collect(maps.Values(ix.instructions())), isByApplication) {
		return nil // Most repositories have none, and are spared the search.
	}
	var found []*roots.Candidate
	for _, c := range ix.Uncontrolled(dir) {
		command := ix.instructions()[c.Path]
		if !c.IsBuilt() || !command.byApplication {
			continue
		}
		if !slices.Contains(read, c.Path) && !slices.Contains(read, c.Files[0]) {
			found = append(found, c.With(roots.Evidence{Kind: roots.Templated, Detail: "an Application in " + command.file}))
		}
	}
	return found
}

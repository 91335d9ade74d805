package roots

import (
	"path"
	"slices"

	"github.com/synclint/synclint/internal/model"
)

// doubtWeakerApplications doubts the Argo CD candidates that a stronger root
// replaces or does not reach, and single Applications if there are many.
func doubtWeakerApplications(surveys []*Survey) {
	top := strongest(surveys)
	owners := map[Key]*Survey{} // the strongest root that has a delivery of each name
	singles := 0
	for _, s := range surveys {
		if s.IsGuess() {
			continue
		}
		if s.rank() == single {
			singles++
		}
		for _, name := range s.Names {
			if owners[name] == nil || s.rank() > owners[name].rank() {
				owners[name] = s
			}
		}
	}
	inCatalogue := isCatalogue(surveys)
	for _, s := range surveys {
		if !s.isOpen() {
			continue
		}
		rival := s.strongerRival(owners)
		above := s.instructedRootAbove(surveys)
		whole := s.copiedFrom(surveys)
		switch {
		case inCatalogue && s.Instruction == "":
			s.add(Offered, "")
		case rival != nil && s.rank() > single && (s.isParallelTo(rival) || s.deliversOtherPathsThan(rival)):
			// They are two environments, of which one happens to have more.
		case rival != nil && rival.outranks(s):
			s.add(Replaced, rival.Name)
		case s.Instruction != "":
			s.add(Instructed, s.Instruction)
		case top.outranks(s) && s.aloneSuppliesProjectOf(top, surveys):
			s.add(Needed, top.Name)
		case s.rank() < generating && top.outranks(s):
			s.add(NotReached, top.Name)
		case above != nil:
			s.add(NotReached, above.Name)
		case whole != nil:
			s.add(Replaced, whole.Name)
		case s.rank() == single && singles >= many:
			s.add(Scattered, "")
		}
	}
}

// aloneSuppliesProjectOf reports whether the candidate's deliveries, and no other's,
// apply an AppProject without which a root's Applications could not sync.
func (s *Survey) aloneSuppliesProjectOf(root *Survey, all []*Survey) bool {
	return slices.ContainsFunc(root.Projects, func(project model.ID) bool {
		key := Key{ID: project}
		isOtherSupplier := func(other *Survey) bool { return other != s && other.Supplies[key] }
		return s.Objects[key] && !slices.ContainsFunc(all, isOtherSupplier)
	})
}

// instructedRootAbove returns an app of apps that a script or a README applies, if the
// candidate lies beneath its directory and beside the Applications that it delivers. It
// returns nil otherwise. The owner has then said what is applied there, and left this out.
func (s *Survey) instructedRootAbove(all []*Survey) *Survey {
	isSibling := func(dir string) bool { return path.Dir(dir) == path.Dir(s.Path) }
	for _, root := range all {
		isAbove := root.Path != "." && root.Path == path.Dir(s.Path)
		if isAbove && root.Instruction != "" && !root.IsGuess() && slices.ContainsFunc(root.NestedPaths, isSibling) {
			return root
		}
	}
	return nil
}

// copiedFrom returns a root that declares all the candidate's Applications, word for word,
// and others. It returns nil if there is none, or if the candidate may be a smaller cluster.
func (s *Survey) copiedFrom(all []*Survey) *Survey {
	if s.Form != Applications || len(s.Declarations) == 0 || namesCluster(s.Name) {
		return nil
	}
	for _, root := range all {
		isOwn := func(declaration string) bool {
			_, isShared := slices.BinarySearch(root.Declarations, declaration)
			return !isShared
		}
		isLarger := len(root.Declarations) > len(s.Declarations)
		if isLarger && !root.IsGuess() && !isBesideBelowTop(s.Path, root.Path) && !slices.ContainsFunc(s.Declarations, isOwn) {
			return root
		}
	}
	return nil
}

// isCatalogue reports whether Argo CD candidates are a collection that other
// repositories choose from: dozens with several Applications each, spread over
// the repository, and none that manages itself.
func isCatalogue(surveys []*Survey) bool {
	const dozens = 36
	entries := 0
	parents := map[string]bool{} // Overlays and values files of one installation share theirs.
	for _, s := range surveys {
		if s.isStated() || s.rank() == managing {
			return false
		}
		if s.rank() > single {
			entries++
			parents[path.Dir(s.Name)] = true
		}
	}
	return entries >= dozens && len(parents) >= dozens/2
}

// strongerRival returns the strongest root of a higher rank that has a delivery
// of the same name as one of the candidate's, or nil.
func (s *Survey) strongerRival(owners map[Key]*Survey) *Survey {
	rival := s
	for _, name := range s.Names {
		if owners[name].rank() > rival.rank() {
			rival = owners[name]
		}
	}
	if rival == s {
		return nil
	}
	return rival
}

// outranks reports whether an Argo CD root is so much stronger than another
// that it would be expected to deliver it. An ApplicationSet cannot list a
// directory of Applications, so it outranks only a single one.
func (s *Survey) outranks(other *Survey) bool {
	if s.rank() == generating {
		return other.rank() == single
	}
	return s.rank() >= nesting && s.rank() > other.rank()
}

package roots

import (
	"path"
	"slices"
)

// many is the number of single Applications from which they count as scattered.
const many = 4

// Judge weighs the candidates against each other, and gives each the evidence
// that follows from its survey. A candidate with any evidence against it is a
// guess: it is still checked, but proves no error.
func Judge(surveys []*Survey) {
	surveys = slices.DeleteFunc(slices.Clone(surveys), func(s *Survey) bool { return !s.Form.CanRender() })
	for _, s := range surveys {
		s.addOwnEvidence()
	}
	doubtOtherRevisions(surveys)
	doubtTemplated(surveys)
	doubtPlugged(surveys)
	owners := countOwners(surveys)
	doubtBesideLikelier(surveys, Hinted, func(s *Survey) (string, bool) { return s.hint(owners, surveys) })
	doubtBesideLikelier(surveys, Dangling, func(s *Survey) (string, bool) { return "", s.Dangles })
	doubtUnusedBootstraps(surveys)
	doubtWeakerApplications(ofController(surveys, ArgoCD))
	doubtWeakerFluxRoots(surveys)
	doubtPassedOver(surveys)
	doubtBypassed(ofController(surveys, None))
	for _, s := range surveys {
		if len(s.Evidence) == 0 {
			s.add(Unrivalled, "")
		}
	}
}

// addOwnEvidence adds what needs no comparison with other candidates.
func (s *Survey) addOwnEvidence() {
	if s.Controller == ArgoCD && s.ManagesItself {
		s.add(SelfManaged, "")
	}
	if s.Nests || s.Generates {
		s.add(Nested, "")
	}
	// Discovery notes each file that is left out. That counts only if all are,
	// and not for an app of apps, which is commonly kept beside what it lists.
	var leftOut, others []Evidence
	for _, e := range s.Evidence {
		switch {
		case e.Kind == LeftOut:
			leftOut = append(leftOut, e)
		case e.Kind != CommentedOut || !s.isStated():
			others = append(others, e)
		}
	}
	s.Candidate = s.With()
	s.Evidence = others
	if len(leftOut) > 0 && len(leftOut) == len(s.Files) && !s.Nests && !s.isProven() {
		s.add(LeftOut, leftOut[0].Detail)
	}
}

// isStated reports whether the user says that the candidate is applied.
func (s *Survey) isStated() bool { return s.Has(Configured, Named) }

// isProven reports whether the user or a controller says that the candidate is applied.
func (s *Survey) isProven() bool { return s.isStated() || s.Has(Recorded, SelfManaged) }

// isOpen reports whether nothing so far has settled the candidate's standing.
func (s *Survey) isOpen() bool { return !s.isProven() && !s.IsGuess() }

// hint returns a word in the candidate's path that suggests a sample or a leftover.
// Most words do not count if the candidate alone delivers Applications that are
// kept elsewhere: those would all become guesses with it.
func (s *Survey) hint(owners ownerCounts, all []*Survey) (string, bool) {
	name := s.Name
	if s.Form == Applications && len(s.Files) == 1 {
		name = s.Files[0]
	}
	word := hintIn(name)
	if word == "demo" && s.IsBuilt() && slices.ContainsFunc(all, s.isParallelTo) {
		return "", false // Among overlays, demo is one more environment.
	}
	isUnhinted := func(name string) bool { return hintIn(name) == "" }
	deliversAlone := s.Nests && slices.ContainsFunc(s.NestedPaths, isUnhinted) && !owners.hasRival(s)
	if deliversAlone && hints[word] != switchedOff {
		return "", false
	}
	return word, word != ""
}

func ofController(surveys []*Survey, c Controller) []*Survey {
	return slices.DeleteFunc(slices.Clone(surveys), func(s *Survey) bool { return s.Controller != c })
}

// doubtOtherRevisions doubts the candidates whose directory is read at another
// revision. The copy in this checkout is then applied by nobody.
func doubtOtherRevisions(surveys []*Survey) {
	revisions := map[string]string{}
	tracksCheckout := false
	for _, s := range surveys {
		for _, read := range s.OtherRevisions {
			if revisions[read.Path] == "" {
				revisions[read.Path] = read.Revision
			}
		}
		if s.Has(Recorded) && s.Revision == "" {
			tracksCheckout = true
		}
	}
	for _, s := range surveys {
		if s.isStated() {
			continue
		}
		// If no Flux follows this checkout's branch, the branch that they do
		// follow is more likely this one under another name.
		if s.Revision != "" && tracksCheckout {
			s.add(OtherRevision, s.Revision)
			continue
		}
		if s.isProven() {
			continue
		}
		for dir := s.Path; dir != "."; dir = path.Dir(dir) {
			if revisions[dir] != "" {
				s.add(OtherRevision, revisions[dir])
				break
			}
		}
	}
}

// doubtTemplated doubts the charts that another candidate's ApplicationSet points
// at. They are its children, and their defaults are not the values that they get.
func doubtTemplated(surveys []*Survey) {
	charts := map[string][]*Survey{}
	for _, s := range surveys {
		if s.Form == Chart {
			charts[s.Path] = append(charts[s.Path], s)
		}
	}
	for _, parent := range surveys {
		for _, template := range parent.Templates {
			for _, child := range charts[template.Path] {
				if child.Path != parent.Path && child.isOpen() {
					child.add(Templated, template.Set)
				}
			}
		}
	}
}

// doubtPlugged doubts the candidates whose directory another hands to a plugin. The
// plugin probably delivers them, changed. One with several Applications
// keeps its standing, as all those would become guesses with it.
func doubtPlugged(surveys []*Survey) {
	plugins := map[string]string{}
	for _, s := range surveys {
		for _, plugged := range s.Plugged {
			if plugged.Path != s.Path {
				plugins[plugged.Path] = plugged.Set
			}
		}
	}
	for _, s := range surveys {
		if plugin := plugins[s.Path]; plugin != "" && s.isOpen() && s.rank() == single {
			s.add(Templated, plugin)
		}
	}
}

// doubtBesideLikelier doubts the candidates that have a flaw, provided that a
// candidate without it remains. The only candidate is taken for the root
// whatever it is called.
func doubtBesideLikelier(surveys []*Survey, kind EvidenceKind, flaw func(*Survey) (detail string, found bool)) {
	isLikelier := func(s *Survey) bool {
		_, found := flaw(s)
		return !s.IsGuess() && (!found || s.isProven())
	}
	if !slices.ContainsFunc(surveys, isLikelier) {
		return
	}
	for _, s := range surveys {
		if detail, found := flaw(s); found && s.isOpen() {
			s.add(kind, detail)
		}
	}
}

// strongest returns the first of the highest rank among the candidates that are no guess, or nil.
func strongest(surveys []*Survey) *Survey {
	var best *Survey
	for _, s := range surveys {
		if !s.IsGuess() && (best == nil || s.rank() > best.rank()) {
			best = s
		}
	}
	return best
}

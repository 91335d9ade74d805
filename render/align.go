package render

import (
	"context"
	"iter"
	"slices"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/roots"
)

// A rootSearch is what the search for roots came to in one revision.
type rootSearch struct {
	repo Repository
	// prefix leads from the top of the repository to its tree.
	prefix string
	// surveys describes the roots as they were before they were judged. It is empty in a run without a base.
	surveys []roots.Survey
	// placements holds how each was judged, and where it was put.
	placements            map[placement]bool
	narrowed, readersOnly bool
}

// A rootKey identifies a root across revisions.
type rootKey struct {
	form roots.Form
	name string
}

func keyOf(c *roots.Candidate) rootKey { return rootKey{c.Form, c.Name} }

// A placement is the standing of one of a root's files in one installation.
type placement struct {
	root               rootKey
	file, installation string
	guessed, sole      bool
	// asWritten is true if the root's Applications are taken without its patches.
	asWritten bool
}

// place notes the roots of an installation.
func (s *rootSearch) place(installation *roots.Installation) {
	for _, member := range installation.Members {
		for _, file := range member.Files {
			p := placement{
				root: keyOf(member.Candidate), file: file, installation: installation.Name,
				guessed: member.IsGuess(), sole: installation.Sole, asWritten: member.AsWritten,
			}
			s.placements[p] = true
		}
	}
}

// Align returns the two revisions of a change with roots that can be compared.
//
// One broken file can hide a root from the search, or make roots of all that the root
// delivered. No cluster changes its roots for that reason. So if a revision has other
// roots, and is broken when it is given those of the other revision, it keeps those.
func (r *Renderer) Align(ctx context.Context, head, base *Result) (newHead, newBase *Result, err error) {
	newHead, err = r.withRootsOf(ctx, head, base)
	newBase = base
	if err == nil && newHead == head {
		newBase, err = r.withRootsOf(ctx, base, head)
	}
	if err != nil {
		return nil, nil, err
	}
	newHead.dropAbandoned(newBase)
	newHead.keepGuesses(newBase)
	newHead.doubtUnwritten(newBase)
	newHead.doubtUncovered(newBase)
	return newHead, newBase, nil
}

// withRootsOf returns a revision with the other's roots if that shows it to be
// broken, and else as it is.
func (r *Renderer) withRootsOf(ctx context.Context, own, other *Result) (*Result, error) {
	if !own.search.strayedFrom(other.search) {
		return own, nil
	}
	trial, err := r.render(ctx, own.search.repo, func(rn *run) []*walk { return rn.keepRoots(own.search, other.search) })
	if err != nil || trial.breaks(other) {
		return trial, err
	}
	return own, nil
}

// strayedFrom reports whether two searches differ in more than the roots whose files
// only one revision has. They may differ freely if they were configured to.
func (s *rootSearch) strayedFrom(other *rootSearch) bool {
	if !slices.Equal(s.repo.Roots, other.repo.Roots) || !slices.Equal(s.repo.Ignore, other.repo.Ignore) {
		return false
	}
	return s.hasPlacementBeyond(other) || other.hasPlacementBeyond(s)
}

// hasPlacementBeyond reports whether s places a file as the other does not, although that has the file.
func (s *rootSearch) hasPlacementBeyond(other *rootSearch) bool {
	for p := range s.placements {
		if !other.placements[p] && other.has(p.file) {
			return true
		}
	}
	return false
}

// has reports whether the revision has a file or a directory.
func (s *rootSearch) has(name string) bool {
	return s.repo.Tree.IsFile(name) || s.repo.Tree.IsDir(name)
}

// keepRoots walks the other revision's roots, and its own in files that the other
// lacks. The former are judged by what they deliver in the other revision.
func (r *run) keepRoots(own, other *rootSearch) []*walk {
	r.narrowed = other.narrowed
	r.readersOnly = other.readersOnly
	var candidates []*roots.Candidate
	for _, c := range mergeCandidates(own, other) {
		if c = r.index.Adopt(c); c != nil {
			candidates = append(candidates, c)
		}
	}
	walks := r.walkOutermost(candidates)
	for _, s := range own.surveys {
		if !s.Form.CanRender() {
			walks = append(walks, r.walkAlone(s.Candidate))
		}
	}
	kept := map[rootKey]roots.Survey{}
	for _, s := range other.surveys {
		kept[keyOf(s.Candidate)] = s
	}
	return r.install(walks, func(w *walk) *roots.Survey {
		s, isKept := kept[keyOf(w.root())]
		if !isKept {
			return w.survey()
		}
		s.Candidate = w.root()
		return &s
	})
}

// mergeCandidates returns the other revision's candidates that can be rendered, with the
// files of own's that only own has.
func mergeCandidates(own, other *rootSearch) []*roots.Candidate {
	var candidates []*roots.Candidate
	for _, s := range other.surveys {
		c := s.Only(s.Files)
		if !s.AsWritten {
			c.Listed = nil // Without their patches, its Applications would seem to have changed.
		}
		candidates = append(candidates, c)
	}
	for _, s := range own.surveys {
		added := slices.DeleteFunc(slices.Clone(s.Files), other.has)
		i := slices.IndexFunc(candidates, func(c *roots.Candidate) bool { return keyOf(c) == keyOf(s.Candidate) })
		switch {
		case i >= 0:
			candidates[i] = candidates[i].Only(slices.Concat(candidates[i].Files, added))
		case len(added) > 0:
			candidates = append(candidates, s.Only(added))
		case len(s.ValuesFiles) > 0 && !slices.ContainsFunc(s.ValuesFiles, other.has):
			candidates = append(candidates, s.Candidate)
		}
	}
	return slices.DeleteFunc(candidates, func(c *roots.Candidate) bool { return !c.Form.CanRender() })
}

// breaks reports whether a delivery has a failure here that it lacks in the other revision,
// or loses all its objects to something that cannot be rendered.
func (result *Result) breaks(other *Result) bool {
	for before, d := range result.counterparts(other) {
		isEmptied := len(d.Objects) == 0 && len(before.Objects) > 0 && !d.Complete()
		if isEmptied || d.FailsBeyond(before) {
			return true
		}
	}
	return false
}

// counterparts yields each delivery that both revisions have in one cluster: the other's version, and then this one's.
func (result *Result) counterparts(other *Result) iter.Seq2[*model.Delivery, *model.Delivery] {
	type key struct {
		cluster string
		id      model.ID
	}
	theirs := map[key]*model.Delivery{}
	for _, c := range other.Clusters {
		for _, d := range c.Deliveries {
			theirs[key{c.Key, d.ID()}] = d
		}
	}
	return func(yield func(*model.Delivery, *model.Delivery) bool) {
		for _, c := range result.Clusters {
			for _, d := range c.Deliveries {
				if before := theirs[key{c.Key, d.ID()}]; before != nil && !yield(before, d) {
					return
				}
			}
		}
	}
}

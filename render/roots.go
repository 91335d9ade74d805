package render

import (
	"slices"

	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/roots"
)

// installations returns one finished walk for each set of roots that are
// applied together.
func (r *run) installations() []*walk {
	var walks []*walk
	for _, dir := range r.repo.Roots {
		if tree.Within(dir, r.repo.Scope) || tree.Within(r.repo.Scope, dir) {
			walks = append(walks, r.search(dir, r.index.Controlled(dir))...)
		}
	}
	if len(r.repo.Roots) == 0 {
		walks = r.discovered()
	}
	return r.install(walks, func(w *walk) *roots.Survey {
		s := w.survey()
		s.Candidate = r.withStatedEvidence(s.Candidate)
		if len(walks) > 1 && s.Controller == roots.ArgoCD {
			s.Instruction = r.index.Instruction(w.root())
		}
		return s
	})
}

// install judges the walks of single roots by their surveys, and joins those that are applied together.
func (r *run) install(walks []*walk, survey func(*walk) *roots.Survey) []*walk {
	if r.ctx.Err() != nil {
		return nil
	}
	r.found = &rootSearch{repo: r.repo, prefix: r.prefix, placements: map[placement]bool{}, narrowed: r.narrowed, readersOnly: r.readersOnly}
	surveys := make([]*roots.Survey, len(walks))
	walkOf := make(map[*roots.Survey]*walk, len(walks))
	for i, w := range walks {
		surveys[i] = survey(w)
		walkOf[surveys[i]] = w
		if w.isCompared() {
			r.found.surveys = append(r.found.surveys, *surveys[i])
		}
	}
	roots.Judge(surveys)

	var joint []*walk
	for _, installation := range roots.Group(surveys) {
		// The first root's walk goes on with the others beside it.
		w := walkOf[installation.Members[0].Survey]
		w.install(installation)
		w.sole = installation.Sole && !r.narrowed
		joint = append(joint, w)
		r.found.place(installation)
	}
	r.finish(slices.DeleteFunc(slices.Clone(joint), func(w *walk) bool { return len(w.roots) == 1 }))
	return r.inScope(joint)
}

// withStatedEvidence adds what the user says of a candidate.
func (r *run) withStatedEvidence(c *roots.Candidate) *roots.Candidate {
	isExactly := func(name string) bool { return name == c.Path || slices.Contains(c.Files, name) }
	switch {
	case c.Has(roots.LeftOut) && !slices.ContainsFunc(c.Files, r.isAsked):
		return c // Naming a directory says nothing of the files that its kustomization leaves out.
	case len(r.repo.Roots) > 0:
		return c.With(roots.Evidence{Kind: roots.Configured})
	case r.repo.Scope != "." && isExactly(r.repo.Scope):
		return c.With(roots.Evidence{Kind: roots.Named})
	}
	return c
}

func (r *run) isAsked(name string) bool {
	return name == r.repo.Scope || slices.Contains(r.repo.Roots, name)
}

// discovered returns the walks of the candidates that the search finds.
func (r *run) discovered() []*walk {
	scope := r.repo.Scope
	if scope == "." {
		return r.search(scope, r.narrow(r.index.Controlled(scope)))
	}
	all := r.index.Controlled(".")
	if slices.ContainsFunc(all, func(c *roots.Candidate) bool { return c.Within(scope) }) {
		return r.search(scope, slices.DeleteFunc(all, func(c *roots.Candidate) bool { return !c.Within(scope) }))
	}
	// What lies there may be a part of something, and wrong if judged alone.
	walks := r.walkOutermost(all)
	if slices.ContainsFunc(walks, func(w *walk) bool { return w.reads(scope) }) {
		r.readersOnly = true
		return walks
	}
	return r.search(scope, r.narrow(r.index.Controlled(scope)))
}

// inScope drops the installations that have no bearing on the directory that was asked about.
func (r *run) inScope(walks []*walk) []*walk {
	if !r.readersOnly {
		return walks
	}
	return slices.DeleteFunc(walks, func(w *walk) bool { return !w.reads(r.repo.Scope) })
}

// search walks a directory's controlled candidates or, if no controller takes
// over there, whatever else it holds. It adds what they leave undelivered, and what cannot be rendered.
func (r *run) search(dir string, controlled []*roots.Candidate) []*walk {
	walks := r.walkOutermost(controlled)
	if r.narrowed {
		return walks
	}
	if slices.ContainsFunc(walks, func(w *walk) bool { return !w.isIdleChart() }) {
		walks = append(walks, r.walkEach(r.undelivered(dir, walks))...)
	} else {
		others := r.installing(dir, r.index.Uncontrolled(dir))
		walks = r.walkOutermost(r.asParts(others, walks))
	}
	return append(walks, r.walkEach(r.unrenderable(dir, walks))...)
}

// asParts doubts the candidates that the templates of idle charts point at. Those charts'
// Applications deliver them when they are switched on, with values from elsewhere.
func (r *run) asParts(candidates []*roots.Candidate, idle []*walk) []*roots.Candidate {
	for _, w := range idle {
		paths := r.index.PathsInTemplates(w.root().Path)
		for i, c := range candidates {
			if slices.Contains(paths, c.Path) {
				candidates[i] = c.With(roots.Evidence{Kind: roots.Templated, Detail: "chart " + w.root().Path}, roots.Evidence{Kind: roots.Part})
			}
		}
	}
	return candidates
}

// isIdleChart reports whether a walk is of a chart that could make Applications
// and made none, as in a repository that publishes such a chart.
func (w *walk) isIdleChart() bool {
	out := w.roots[0].output
	return w.root().Form == roots.Chart && len(w.order) == 1 && len(out.Gaps)+len(out.Failures) == 0
}

// install turns the walk of an installation's first root into that of all its roots.
func (w *walk) install(installation *roots.Installation) {
	w.name = installation.Name
	w.partial = installation.Partial
	w.roots[0].root = installation.Members[0].Candidate
	if len(installation.Members) == 1 {
		return
	}
	for _, member := range installation.Members[1:] {
		n := newRootNode(member.Candidate)
		n.delivery.JoinedByGuess = member.JoinedByGuess
		w.roots = append(w.roots, n)
	}
	w.clusters = nil // They hold what exists beside the first root only.
	for _, n := range w.order {
		n.renders = 0
		n.moves = 0
	}
}

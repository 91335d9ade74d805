package render

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/discover"
)

// installations returns one finished walk for each set of roots that are
// applied together.
func (r *run) installations() []*walk {
	var walks []*walk
	for _, dir := range r.repo.Roots {
		if tree.Within(dir, r.repo.Scope) || tree.Within(r.repo.Scope, dir) {
			walks = append(walks, r.surveyOrFallBack(r.index.Controlled(dir), dir)...)
		}
	}
	if len(r.repo.Roots) == 0 {
		walks = r.discovered()
	}
	return r.group(walks)
}

func (r *run) discovered() []*walk {
	scope := r.repo.Scope
	if scope != "." {
		all := r.index.Controlled(".")
		if slices.ContainsFunc(all, func(root *discover.Root) bool { return root.Within(scope) }) {
			return r.survey(slices.DeleteFunc(all, func(root *discover.Root) bool { return !root.Within(scope) }))
		}
		// What lies there may be a part of something, and wrong if judged alone.
		if walks := slices.DeleteFunc(r.survey(all), func(w *walk) bool { return !w.reads(scope) }); len(walks) > 0 {
			return walks
		}
	}
	return r.surveyOrFallBack(r.narrow(r.index.Controlled(scope)), scope)
}

// surveyOrFallBack surveys a directory's controlled roots or, if no controller
// takes over there, whatever else it holds.
func (r *run) surveyOrFallBack(controlled []*discover.Root, dir string) []*walk {
	walks := r.survey(controlled)
	if r.narrowed || slices.ContainsFunc(walks, func(w *walk) bool { return !w.isIdleChart() }) {
		return walks
	}
	leftovers := r.index.Leftovers(dir)
	if len(r.index.Bundles(dir)) > 0 {
		leftovers = slices.DeleteFunc(leftovers, r.installsNothing)
	}
	return r.survey(leftovers)
}

// isIdleChart reports whether a walk is of a chart that could make Applications
// and made none, as in a repository that publishes such a chart.
func (w *walk) isIdleChart() bool {
	root := w.roots[0]
	return root.root.Chart && len(w.order) == 1 && len(root.output.Gaps)+len(root.output.Failures) == 0
}

// survey walks each candidate alone, and drops those that another delivers.
// Outer ones go first, so that most inner ones need no walk.
func (r *run) survey(candidates []*discover.Root) []*walk {
	byDepth := map[int][]*discover.Root{}
	for _, root := range candidates {
		depth := strings.Count(path.Join("/", root.Path, "x"), "/")
		byDepth[depth] = append(byDepth[depth], root)
	}
	var walks []*walk
	delivered := deliverers{}
	for _, depth := range slices.Sorted(maps.Keys(byDepth)) {
		roots := slices.DeleteFunc(byDepth[depth], func(root *discover.Root) bool { return delivered.covers(root, nil, nil) })
		for _, w := range r.walkEach(roots) {
			parts := []*walk{w}
			if root := w.roots[0].root; w.clash && root.Parts != nil {
				parts = r.walkEach(root.Parts)
			}
			for _, part := range parts {
				delivered.add(part)
			}
			walks = append(walks, parts...)
		}
	}
	dropped := map[*walk]bool{}
	for _, w := range slices.Backward(walks) {
		dropped[w] = delivered.covers(w.roots[0].root, w, dropped)
	}
	return slices.DeleteFunc(walks, func(w *walk) bool { return dropped[w] })
}

func (r *run) walkEach(roots []*discover.Root) []*walk {
	walks := make([]*walk, len(roots))
	for i, root := range roots {
		walks[i] = r.newWalk(root.Name, root)
	}
	r.finish(walks)
	return walks
}

func (r *run) finish(walks []*walk) {
	// A walk mostly waits for its deliveries, so it takes none of their slots.
	each(make(chan struct{}, cap(r.slots)), walks, (*walk).finish)
}

// deliverers maps a file or directory to the walks whose deliveries read it.
type deliverers map[string][]*walk

func (d deliverers) add(w *walk) {
	for name := range w.delivered() {
		d[name] = append(d[name], w)
	}
}

// covers reports whether walks other than self, and not dropped, deliver all
// that makes a root one.
func (d deliverers) covers(root *discover.Root, self *walk, dropped map[*walk]bool) bool {
	return root.Kind != discover.Bare && !slices.ContainsFunc(root.Files, func(name string) bool {
		return !slices.ContainsFunc(d[name], func(w *walk) bool { return w != self && !dropped[w] })
	})
}

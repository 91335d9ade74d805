package render

import (
	"path"
	"slices"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/kustomize"
	"github.com/synclint/synclint/render/internal/roots"
)

// doubtExcluded doubts the Applications of a root's directory that an app of apps
// filters out of it, which is how people switch one off. The app of apps itself,
// and whatever leads to it, must still be applied by hand.
func (w *walk) doubtExcluded() {
	var filtered []filteredDirectory
	for _, n := range w.order {
		filtered = append(filtered, n.filteredDirectories()...)
	}
	for _, n := range w.order {
		if !n.isByHand() || n.parent.root.Form != roots.Applications || n.parent.root.Has(roots.Configured, roots.Named) {
			continue
		}
		leadsTo := func(d filteredDirectory) bool { return d.reader == n || d.reader.descendsFrom(n) }
		i := slices.IndexFunc(filtered, func(d filteredDirectory) bool { return d.covers(n.parent.root.Path) })
		if i < 0 || slices.ContainsFunc(filtered, leadsTo) {
			continue
		}
		doubt := model.Unless("the Application is unused, as %s leaves its file out", &filtered[i].reader.delivery)
		n.delivery.Doubts = append(slices.Clip(n.delivery.Doubts), doubt)
	}
}

// splitOffLeftOut returns a root of plain files in parts, if one of its Applications leads
// to the kustomization that leaves the others out. That one has to be applied by hand,
// whereas the others are switched off. It returns nil for any other root.
func (w *walk) splitOffLeftOut() []*roots.Candidate {
	root := w.root()
	if root.Form != roots.Applications || !root.BesideKustomization || !root.Has(roots.LeftOut) {
		return nil
	}
	kustomization := w.prefix + path.Join(root.Path, kustomize.FileIn(w.env.Tree, root.Path))
	var leading []string
	for _, n := range w.order[1:] {
		if !slices.Contains(n.output.Inputs, kustomization) {
			continue
		}
		for !n.isByHand() {
			n = n.parent
		}
		leading = append(leading, w.inTree(fileOf(n.byHand)))
	}
	var parts []*roots.Candidate
	for _, part := range root.Parts() {
		if part.Has(roots.LeftOut) && !slices.Contains(leading, part.Files[0]) {
			parts = append(parts, part)
		}
	}
	if len(leading) == 0 || len(parts) == 0 {
		return nil
	}
	isSplitOff := func(name string) bool {
		return slices.ContainsFunc(parts, func(part *roots.Candidate) bool { return part.Files[0] == name })
	}
	return append(parts, root.Only(slices.DeleteFunc(slices.Clone(root.Files), isSplitOff)))
}

// A filteredDirectory is one of this repository of which an Application takes only some files.
type filteredDirectory struct {
	reader   *node
	path     string
	recurses bool
}

func (d filteredDirectory) covers(dir string) bool {
	return dir == d.path || (d.recurses && tree.Within(dir, d.path))
}

// filteredDirectories returns none unless the node is an Application that was wholly rendered.
func (n *node) filteredDirectories() []filteredDirectory {
	if n.delivery.App == nil || !n.delivery.Complete() {
		return nil
	}
	var found []filteredDirectory
	sources, _ := n.delivery.App.ActiveSources()
	for _, source := range sources {
		options := source.Filter()
		if options.Include != "" || options.Exclude != "" {
			found = append(found, filteredDirectory{n, job.CleanPath(source.Path), options.Recurse})
		}
	}
	return found
}

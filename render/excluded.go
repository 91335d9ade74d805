package render

import (
	"slices"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/roots"
)

// doubtExcluded doubts the Applications of a root's directory that an app of apps
// filters out of it, which is how people switch one off. The app of apps itself,
// and whatever leads to it, must still be applied by hand.
func (w *walk) doubtExcluded() {
	filters := slices.DeleteFunc(slices.Clone(w.order), func(n *node) bool { return n.delivery.App == nil })
	filters = slices.DeleteFunc(filters, func(n *node) bool { return len(n.filteredDirectories()) == 0 })
	for _, n := range w.order {
		if !n.isByHand() || n.parent.root.Form != roots.Applications || n.parent.root.Has(roots.Configured, roots.Named) {
			continue
		}
		dir := n.parent.root.Path
		leadsTo := func(filter *node) bool { return filter == n || filter.descendsFrom(n) }
		reads := func(filter *node) bool {
			return slices.ContainsFunc(filter.filteredDirectories(), func(d filteredDirectory) bool { return d.covers(dir) })
		}
		i := slices.IndexFunc(filters, reads)
		if i < 0 || slices.ContainsFunc(filters, leadsTo) {
			continue
		}
		doubt := model.Unless("nobody applies it, as %s leaves its file out", &filters[i].delivery)
		n.delivery.Doubts = append(slices.Clip(n.delivery.Doubts), doubt)
	}
}

// A filteredDirectory is one of this repository of which an Application takes only some files.
type filteredDirectory struct {
	path     string
	recurses bool
}

func (d filteredDirectory) covers(dir string) bool {
	return dir == d.path || (d.recurses && tree.Within(dir, d.path))
}

// filteredDirectories returns none for an Application that was not wholly rendered.
func (n *node) filteredDirectories() []filteredDirectory {
	if !n.delivery.Complete() {
		return nil
	}
	var found []filteredDirectory
	sources, _ := n.delivery.App.ActiveSources()
	for _, source := range sources {
		var options struct {
			Recurse bool   `json:"recurse"`
			Include string `json:"include"`
			Exclude string `json:"exclude"`
		}
		if len(source.Directory) == 0 || model.DecodeJSON(source.Directory, &options) != nil {
			continue
		}
		if options.Include != "" || options.Exclude != "" {
			found = append(found, filteredDirectory{job.CleanPath(source.Path), options.Recurse})
		}
	}
	return found
}

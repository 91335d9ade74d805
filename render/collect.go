package render

import (
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/roots"
)

// collect turns finished walks into clusters.
func (r *run) collect(walks []*walk) *Result {
	result := &Result{Rendering: model.Rendering{Placeholders: r.env.Placeholders, Secrets: r.env.Secrets, Variables: r.index.Variables()}, Narrowed: r.narrowed}
	result.Standings = map[*model.Delivery]model.Standing{}
	result.candidates = map[*model.Delivery]*roots.Candidate{}
	if r.ctx.Err() != nil {
		return result
	}
	for _, w := range walks {
		result.Clusters = append(result.Clusters, w.settle()...)
		for _, n := range w.order {
			result.Remote = append(result.Remote, n.output.Remote...)
			result.Missing = append(result.Missing, n.output.Missing...)
		}
		for _, n := range w.roots {
			result.Standings[&n.delivery] = n.root.Standing()
			result.candidates[&n.delivery] = n.root
			if n.root.Form == roots.Unreadable {
				result.Unread = append(result.Unread, n.root.Files...)
			}
		}
		result.Notices = append(result.Notices, w.likenessNotices()...)
	}
	result.Unreached = r.unreached(walks)
	r.addBundles(result)
	result.Beside = r.beside(result)
	result.Remote = unique(result.Remote)
	result.Missing = unique(result.Missing)
	if r.readersOnly && !r.repo.Tree.IsFile(r.repo.Scope) {
		notice := r.repo.Scope + " holds no root, so the roots that deliver from it are checked whole; name a file to see only its findings"
		result.Notices = append(result.Notices, notice)
	}
	slices.Sort(result.Notices)
	result.Notices = slices.Compact(result.Notices)
	return result
}

// likenessNotices tells which sources of another name were taken for this checkout.
func (w *walk) likenessNotices() []string {
	var notices []string
	for name, likeness := range w.likeness {
		switch {
		case likeness == job.Foreign || likeness == job.Certain:
		case job.IsUndefinedSource(name):
			notices = append(notices, strings.TrimSpace(name)+" is defined elsewhere, and is taken for this repository, as the paths asked of it exist here")
		default:
			notices = append(notices, name+" is taken for a mirror of this repository, as the paths asked of it exist here")
		}
	}
	return notices
}

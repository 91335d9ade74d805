package discover

import (
	"slices"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/roots"
)

// Adopt returns this revision's version of a candidate that was found in another, even
// if a broken file hides it from the search here. It returns nil if its files are gone.
func (ix *Index) Adopt(c *roots.Candidate) *roots.Candidate {
	isUnindexed := func(name string) bool {
		_, isIndexed := ix.entry(name)
		return !isIndexed
	}
	adopted := c.Only(c.Files)
	adopted.Listed = slices.DeleteFunc(slices.Clone(c.Listed), isUnindexed)
	var isGone bool
	switch c.Form {
	case roots.Chart:
		isGone = !slices.Contains(ix.charts, c.Path) || slices.ContainsFunc(c.ValuesFiles, isUnindexed)
	case roots.Bootstrap:
		isGone = !ix.env.Tree.IsDir(c.Files[0]) && isUnindexed(c.Files[0])
	default:
		adopted = adopted.Only(slices.DeleteFunc(slices.Clone(c.Files), isUnindexed))
		isGone = len(adopted.Files) == 0
	}
	if isGone {
		return nil
	}
	ix.adoptObjects(adopted)
	return adopted
}

// adoptObjects replaces the objects that a candidate holds by those of this revision.
func (ix *Index) adoptObjects(c *roots.Candidate) {
	switch {
	case c.Form == roots.Bootstrap:
		ix.adoptBootstrap(c)
	case c.Form == roots.Applications, c.Controller == roots.ArgoCD && c.Form == roots.Kustomization:
		c.Existing = ix.appliedWith(c)
	case c.Controller == roots.Flux:
		c.Existing = ix.ownSources()
	}
}

// adoptBootstrap gives a bootstrap this revision's objects. One that cannot be read
// here stays as it is in the other revision, as it does in the cluster.
func (ix *Index) adoptBootstrap(c *roots.Candidate) {
	for _, own := range ix.bootstraps() {
		if own.Path == c.Path {
			c.Objects = own.Objects
			c.Existing = own.Existing
			return
		}
	}
	var declared []*model.Object
	if e, ok := ix.entry(c.Files[0]); ok {
		declared = ix.objectsIn(e, model.KustomizationKind)
	}
	c.Objects = slices.Clone(c.Objects)
	for i, o := range c.Objects {
		j := slices.IndexFunc(declared, func(own *model.Object) bool { return own.ID == o.ID })
		if j >= 0 && !o.Implied {
			c.Objects[i] = declared[j]
		}
	}
}

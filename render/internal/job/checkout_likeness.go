package job

import (
	"path"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/model"
)

// A Claim is a path that a delivery asks of a source which is, or may be, this repository.
type Claim struct {
	// URL is normalised, or names a Flux source that nothing defines. It is ""
	// for this repository.
	URL  string
	Path string
	// Exists is true if this checkout has that path.
	Exists bool
	// Revision is set if the path is asked of this repository at another revision.
	Revision string
}

// A Likeness says how sure it is that a source of another name is this checkout.
type Likeness uint8

// The likenesses.
const (
	// Foreign is a source that is not this checkout.
	Foreign Likeness = iota
	// Possible rests on one path, so all that is read from the source is in doubt.
	Possible
	// Evident leaves in doubt only the paths that this checkout lacks.
	Evident
	// Certain leaves no doubt.
	Certain
)

// A Tally counts the paths that one installation asks of a source.
type Tally struct {
	Found, Lacking int
	// BesideOwn is true if the installation also reads this repository by its own name.
	BesideOwn bool
}

// undefinedPrefix begins the claims' name for a Flux source that nothing defines. No URL does.
const undefinedPrefix = " "

// UndefinedSource returns the name under which paths are claimed of a Flux source that nothing defines.
func UndefinedSource(id model.ID) string { return undefinedPrefix + id.String() }

// IsUndefinedSource reports whether a claim's URL comes from UndefinedSource.
func IsUndefinedSource(name string) bool { return strings.HasPrefix(name, undefinedPrefix) }

// Likeness decides whether the source that a claim's URL names is this checkout.
func (c *Checkout) Likeness(name string, t Tally) Likeness {
	isBootstraps := IsUndefinedSource(name) && path.Base(name) == "flux-system"
	sameName := func(own string) bool { return path.Base(own) == path.Base(name) }
	switch {
	case isBootstraps && t.Found > t.Lacking:
		return Certain
	case isBootstraps && t.Found > 0:
		return Evident
	case t.Found <= t.Lacking:
		return Foreign
	case t.Found > 1, slices.ContainsFunc(c.URLs, sameName):
		return Evident // A fork or a mirror commonly keeps the name.
	case t.BesideOwn:
		return Foreign // Repositories often have one path in common.
	case len(c.URLs) == 0:
		return Evident // The checkout has no name that the source could differ from.
	}
	return Possible
}

// AsCheckout claims a path of a source that is not known to be this checkout,
// and returns the checkout if the claims so far show that it is.
func (j *Job) AsCheckout(view View, claim Claim) (Repo, bool) {
	if claim.Path != "." && !model.IsUnknown(claim.Path) {
		j.Claims = append(j.Claims, claim)
	}
	likeness := view.Likeness(claim.URL)
	doubt := model.Doubt{Unless: OtherRepository}
	if likeness == Possible && !slices.Contains(j.Doubts, doubt) {
		j.Doubts = append(j.Doubts, doubt)
	}
	return Repo{Tree: j.Tree, Guessed: likeness != Certain}, likeness != Foreign
}

// ClaimOf returns the claim of a directory, as of this repository.
func (c *Checkout) ClaimOf(dir string) Claim {
	dir = CleanPath(dir)
	_, err := c.Tree.Resolve(dir)
	return Claim{Path: dir, Exists: err == nil}
}

package discover

import (
	"path"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/olm"
)

// Bundles finds the OLM bundles beneath a directory.
func (ix *Index) Bundles(dir string) []olm.Bundle {
	var bundles []olm.Bundle
	seen := map[string]bool{}
	for _, e := range ix.files {
		if !tree.Within(e.name, dir) || !e.mayHold(model.CSVKind) || ix.isNotSearched(path.Dir(e.name)) {
			continue
		}
		if b, ok := olm.At(ix.env, e.name); ok && !seen[b.Dir] {
			seen[b.Dir] = true
			bundles = append(bundles, b)
		}
	}
	return bundles
}

// isSDKInput reports whether a directory is one that operator-sdk turns into a
// bundle's description: nobody applies it, and its samples may be mere stubs.
func (ix *Index) isSDKInput(dir string) bool {
	config := path.Dir(dir)
	base := path.Base(dir)
	return (base == "samples" || base == "manifests") && path.Base(config) == "config" &&
		ix.env.Tree.IsFile(path.Join(path.Dir(config), "PROJECT"))
}

// inBundle reports whether a file is one of a bundle's manifests.
func (ix *Index) inBundle(name string) bool {
	_, ok := olm.At(ix.env, name)
	return ok
}

// Deployments returns the Deployments of a name anywhere in the repository.
func (ix *Index) Deployments(name string) []*model.Object {
	var found []*model.Object
	for _, d := range ix.declared(model.DeploymentKind) {
		isPatch := len(ix.usedBy[d.name]) > 0
		if d.object.Name == name && !isPatch && !ix.isNotSearched(path.Dir(d.name)) {
			found = append(found, clone(d.object))
		}
	}
	return found
}

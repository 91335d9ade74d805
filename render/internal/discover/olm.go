package discover

import (
	"path"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/olm"
)

// Bundles finds the OLM bundles beneath a directory.
func (ix *Index) Bundles(dir string) []olm.Bundle {
	var bundles []olm.Bundle
	for _, e := range ix.files {
		if tree.Within(e.name, dir) && e.mayHold(model.CSVKind) && !ix.isAside(path.Dir(e.name)) {
			if b, ok := olm.At(ix.env, e.name); ok && !slices.ContainsFunc(bundles, func(other olm.Bundle) bool { return other.Dir == b.Dir }) {
				bundles = append(bundles, b)
			}
		}
	}
	return bundles
}

// isSDKInput reports whether a directory is one that operator-sdk turns into a
// bundle's description: nobody applies it, and its samples may be mere stubs.
func (ix *Index) isSDKInput(dir string) bool {
	config, base := path.Dir(dir), path.Base(dir)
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
	for _, e := range ix.files {
		if e.mentions(name) && len(ix.usedBy[e.name]) == 0 && !strings.HasSuffix(e.name, "clusterserviceversion.yaml") && !ix.isAside(path.Dir(e.name)) {
			found = append(found, slices.DeleteFunc(ix.objectsIn(e, model.DeploymentKind), func(o *model.Object) bool { return o.Name != name })...)
		}
	}
	return found
}

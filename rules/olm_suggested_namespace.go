package rules

import (
	"fmt"
	"slices"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/olm"
	"github.com/synclint/synclint/internal/model"
)

// checkSuggestedTemplates is the part of namespace-metadata-ignored that finds
// the keys of a bundle's suggested namespace which the one in Git lacks.
func checkSuggestedTemplates(p *analyzer.Pass) {
	for _, bundle := range olm.Bundles(p.Cluster) {
		for _, install := range bundle.Installs {
			n := p.Cluster.Namespace(install.Namespace)
			if !install.Delivered() || n.Subject().Delivery() == nil {
				continue
			}
			keys := slices.DeleteFunc(cluster.KeysOf(bundle.Suggested.Meta), func(key cluster.Key) bool {
				_, verdict := n.Get(key)
				return verdict != model.Fails
			})
			if len(keys) == 0 {
				continue
			}
			f := ignoredKeysFinding(n, keys, model.Warning,
				fmt.Sprintf("%s suggests that for its namespace, but only the OpenShift console reads the suggestion", bundle.CSV.Name))
			f.At = placeOfKey(n.Subject(), keys[0])
			f.Via = n.Subject().Delivery()
			f.Related = []analyzer.Related{{At: bundle.CSV.At("metadata", "annotations", olm.SuggestedTemplate), Message: "suggested here"}}
			f.Help = addKeyHelp(n.Subject(), keys[0])
			p.Report(f)
		}
	}
}

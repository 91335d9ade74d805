package rules

import (
	"path"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/references"
	"github.com/synclint/synclint/internal/model"
)

// This file holds the signs that a person or a tool makes what no delivery does.

// toolDoubts returns a doubt if Terraform, Helmfile or a script has a name. Flux's
// objects go by the names of their applications, so any mention says nothing of a
// dependency, and Helmfile's says nothing of a source.
func toolDoubts(c *cluster.Cluster, m *references.Missing) []model.Doubt {
	role := m.References[0].Role
	if role == references.Dependency {
		return nil
	}
	if isUnlisted(m) {
		if doubts := scriptedDoubts(c, m.Sign.Omission.Path, m.Target.Name); doubts != nil {
			return doubts
		}
	}
	for _, mention := range c.Rendering.Beside.Mentions(m.Target.Name) {
		if role != references.Source || mention.Tool != model.Helmfile {
			return []model.Doubt{model.Unless("%s makes it (%s has the name)", mention.Tool, mention.File)}
		}
	}
	return nil
}

// scriptedDoubts returns a likely doubt if a tool names the manifest of an object. A
// file that is not named after its object, such as secret.yaml, may be any directory's.
func scriptedDoubts(c *cluster.Cluster, manifest, name string) []model.Doubt {
	file := path.Base(manifest)
	mentions := c.Rendering.Beside.Mentions(file)
	if len(mentions) == 0 || !strings.HasPrefix(file, name+".") {
		return nil
	}
	return []model.Doubt{model.UnlessLikely("%s applies %s (%s names it)", mentions[0].Tool, file, mentions[0].File)}
}

// habitDoubts returns a likely doubt if the manifest of a missing object is left out of its
// kustomization, as are those of many others of its kind. The owner then applies such objects by hand.
func habitDoubts(c *cluster.Cluster, m *references.Missing) []model.Doubt {
	const many = 5
	count := unlistedByKind(c)[m.Target.GroupKind]
	if !isUnlisted(m) || count < many {
		return nil
	}
	return []model.Doubt{model.UnlessLikely("it is applied by hand, as %d such manifests are left out", count)}
}

var unlistedByKind = cluster.Derive(func(c *cluster.Cluster) map[model.GroupKind]int {
	counts := map[model.GroupKind]int{}
	for _, m := range references.AllMissing(c) {
		if isUnlisted(m) {
			counts[m.Target.GroupKind]++
		}
	}
	return counts
})

func isUnlisted(m *references.Missing) bool {
	return m.Sign != nil && m.Sign.Kind == references.Unlisted
}

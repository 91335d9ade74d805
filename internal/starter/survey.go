package starter

import (
	"cmp"
	"maps"
	"slices"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// A convention is a key that nearly all of the repository's namespaces carry.
type convention struct {
	key     cluster.Key
	value   string   // "*" unless they agree
	lacking []string // the namespaces without it, in some cluster
}

// conventions returns the keys that at least four in five namespaces carry, and
// how many namespaces were looked at. A name counts once, in however many clusters.
func conventions(clusters []*cluster.Cluster) (found []convention, total int) {
	const fewest = 2 // A key on one namespace is no convention.
	instances := map[string][]*cluster.Namespace{}
	for _, c := range clusters {
		for _, n := range c.Namespaces() {
			if !n.Builtin && n.Unknown == nil && n.Doubt == nil && !model.IsUnknown(n.Name) {
				instances[n.Name] = append(instances[n.Name], n)
			}
		}
	}
	carriers := map[cluster.Key]map[string]bool{}
	values := map[cluster.Key]string{}
	for name, namespaces := range instances {
		for _, key := range namespaces[0].Keys() {
			if slices.ContainsFunc(namespaces, func(n *cluster.Namespace) bool { return !isChosen(n, key) }) {
				continue
			}
			if carriers[key] == nil {
				carriers[key] = map[string]bool{}
				values[key] = namespaces[0].Entry(key).Text
			}
			carriers[key][name] = true
			for _, n := range namespaces {
				if entry := n.Entry(key); entry.Text != values[key] || !entry.Known() {
					values[key] = "*"
				}
			}
		}
	}
	names := slices.Sorted(maps.Keys(instances))
	for key, have := range carriers {
		if len(have) >= fewest && 5*len(have) >= 4*len(names) {
			lacking := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return have[name] })
			found = append(found, convention{key, values[key], lacking})
		}
	}
	slices.SortFunc(found, func(a, b convention) int {
		return cmp.Or(cmp.Compare(b.key.Section, a.key.Section), cmp.Compare(a.key.Name, b.key.Name)) // labels first
	})
	return found, len(names)
}

// isChosen reports whether a namespace has a key because somebody wrote it,
// and not because a tool puts it on everything.
func isChosen(n *cluster.Namespace, key cluster.Key) bool {
	switch key.Name {
	case "", "name", "kubernetes.io/metadata.name", "helm.sh/chart", "app.kubernetes.io/instance", "app.kubernetes.io/managed-by",
		"argocd.argoproj.io/instance", "argocd.argoproj.io/tracking-id", "kubectl.kubernetes.io/last-applied-configuration",
		"kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/namespace",
		"helm.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/namespace",
		"meta.helm.sh/release-name", "meta.helm.sh/release-namespace":
		return false
	}
	return n.Has(key) && !model.IsUnknown(key.Name)
}

// uncreatedNamespaces returns the namespaces that are used but that nothing creates.
func uncreatedNamespaces(clusters []*cluster.Cluster) []string {
	var names []string
	for _, c := range clusters {
		for _, n := range c.Namespaces() {
			if !n.Builtin && len(n.Providers) == 0 && len(n.Objects)+len(n.Targeted) > 0 && !model.IsUnknown(n.Name) {
				names = append(names, n.Name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// roots returns, in order, the paths of the roots that are surely applied. A
// guess is left out, since listing a root says that it is applied.
func roots(clusters []*cluster.Cluster) []string {
	var paths []string
	for _, c := range clusters {
		for _, d := range c.Deliveries {
			if d.Kind == model.Root && d.Path != "" && !c.Rendering.Standings[d].Guessed {
				paths = append(paths, d.Path)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

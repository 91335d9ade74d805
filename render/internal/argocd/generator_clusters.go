package argocd

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/gotemplate"
	"github.com/synclint/synclint/render/internal/origin"
)

const clustersRemedy = "list the clusters and their labels under clusters in the configuration"

type clusterGenerator struct {
	Selector metav1.LabelSelector `json:"selector"`
	Values   model.Values         `json:"values"`
	FlatList bool                 `json:"flatList"`
}

// clusters generates parameters for the clusters that are known. If none is,
// it presumes those that are named beside it, and those that the template's path
// has directories for or, with none, one more for all others.
func (s *set) clusters(g *clusterGenerator, named []string, at origin.Doc) []paramSet {
	known := s.knownClusters()
	selected := slices.DeleteFunc(slices.Clone(known), func(c Cluster) bool { return !selects(&g.Selector, c.Labels) })
	everything := len(g.Selector.MatchLabels)+len(g.Selector.MatchExpressions) == 0
	isLocal := func(c Cluster) bool { return c.Server == model.InClusterServer }
	if everything && !slices.ContainsFunc(known, isLocal) {
		local := Cluster{Name: model.InClusterName, Server: model.InClusterServer}
		if len(known) == 0 { // The Secrets are kept elsewhere, and it may have one.
			local.Labels = s.presumed("labels", "of the local cluster", nil)
			local.Annotations = s.presumed("annotations", "of the local cluster", nil)
		}
		selected = append(selected, local)
		s.gaveDefaultName = true
	}
	if !slices.ContainsFunc(known, func(c Cluster) bool { return !isLocal(c) }) && (len(selected) == 0 || everything) {
		s.Caveat(at, clustersRemedy, "the clusters that its generator selects are not in the repository")
		inPaths := s.clustersInPaths()
		for _, name := range slices.Concat(named, inPaths) {
			isSelected := slices.ContainsFunc(selected, func(c Cluster) bool { return c.Name == name })
			if name != model.InClusterName && !isSelected {
				selected = append(selected, s.presume(name, &g.Selector))
			}
		}
		if !everything && len(inPaths) == 0 {
			selected = append(selected, s.presume("", &g.Selector))
		}
	}

	sets := make([]paramSet, len(selected))
	for i, c := range selected {
		var from []origin.Doc
		if c.Secret != nil {
			from = []origin.Doc{origin.Of(c.Secret).At("metadata")}
			if model.IsUnknown(c.Secret.Data()["name"]) {
				c.Name = s.Placeholders.New(c.Name, "the name in "+c.Secret.String()+" is not known", clustersRemedy)
			}
		}
		sets[i] = paramSet{symbolic: c.Symbolic, from: from, values: s.shape(gotemplate.Params{
			"name": c.Name, "nameNormalized": gotemplate.Normalize(c.Name), "server": c.Server, "project": c.Project,
			"metadata": gotemplate.Params{"labels": gotemplate.Strings(c.Labels), "annotations": gotemplate.Strings(c.Annotations)},
		})}
	}
	sets = s.withValues(sets, g.Values, at.At("values"))
	if !g.FlatList {
		return sets
	}
	var list []any
	for _, p := range sets {
		list = append(list, p.values)
	}
	return []paramSet{{values: gotemplate.Params{"clusters": list}, symbolic: slices.ContainsFunc(sets, func(p paramSet) bool { return p.symbolic })}}
}

// clusterSelectors is the part of a set's spec, or of a generator, that selects clusters.
type clusterSelectors struct {
	Generators []clusterSelectors `json:"generators"`
	Matrix     *clusterSelectors  `json:"matrix"`
	Merge      *clusterSelectors  `json:"merge"`
	Clusters   *clusterGenerator  `json:"clusters"`
}

// IsSelectedBy reports whether any cluster generator of an ApplicationSet selects the cluster.
func (c Cluster) IsSelectedBy(set *model.Object) bool {
	spec, _ := model.SpecOf[clusterSelectors](set)
	return c.isSelectedIn(spec)
}

func (c Cluster) isSelectedIn(s clusterSelectors) bool {
	switch {
	case s.Clusters != nil:
		return selects(&s.Clusters.Selector, c.Labels)
	case s.Matrix != nil:
		return c.isSelectedIn(*s.Matrix)
	case s.Merge != nil:
		return c.isSelectedIn(*s.Merge)
	}
	return slices.ContainsFunc(s.Generators, c.isSelectedIn)
}

// presumesLocalName reports whether a generated Application's path holds the default
// name of the local cluster, and nothing shows that the cluster still has that name.
// People rename it with argocd cluster set, which leaves no trace in the repository.
func (s *set) presumesLocalName(app *model.Object) bool {
	hasName := func(text string) bool { return strings.Contains(text, model.InClusterName) }
	if !s.gaveDefaultName || hasName(string(s.object.JSON)) {
		return false
	}
	spec, _ := model.SpecOf[model.ApplicationSpec](app)
	sources, _ := spec.ActiveSources()
	isInPath := slices.ContainsFunc(sources, func(source model.AppSource) bool { return hasName(source.Path) })
	return isInPath && !slices.ContainsFunc(s.Tree.Paths(), hasName)
}

func (s *set) knownClusters() []Cluster {
	all := Clusters(s.target.Home.ClusterSecrets())
	for _, d := range s.target.Destinations {
		if !slices.ContainsFunc(all, func(c Cluster) bool { return c.Name == d.Name }) {
			c := Cluster{Name: d.Name, Server: s.addressOf(d.Name), Labels: map[string]string{secretTypeLabel: "cluster"}}
			maps.Copy(c.Labels, d.Labels)
			c.Annotations = s.presumed("annotations", "of cluster "+d.Name, nil)
			all = append(all, c)
		}
	}
	return all
}

func (s *set) addressOf(name string) string {
	if name == model.InClusterName {
		return model.InClusterServer
	}
	return s.Placeholders.New(name, "the address of cluster "+name+" is not in the repository", "list the cluster's Secret under existing in the configuration")
}

// presume returns a cluster that a selector is taken to select. Without a name
// it stands for any.
func (s *set) presume(name string, selector *metav1.LabelSelector) Cluster {
	display := name
	if name == "" {
		wanted := selector.DeepCopy()
		delete(wanted.MatchLabels, secretTypeLabel)
		display = "<cluster " + metav1.FormatLabelSelector(wanted) + ">"
		if len(wanted.MatchLabels)+len(wanted.MatchExpressions) == 0 {
			display = "<any cluster>"
		}
		name = s.Placeholders.New(display, "the clusters are not in the repository", clustersRemedy)
	}
	return Cluster{
		Name: name, Server: s.addressOf(display), Symbolic: true,
		Labels: s.presumed("labels", "of cluster "+display, selector.MatchLabels), Annotations: s.presumed("annotations", "of cluster "+display, nil),
	}
}

// metadataKey matches a cluster's label or annotation in a template, in JSON.
var metadataKey = regexp.MustCompile(`metadata\.(labels|annotations)(?:\.([\w./-]+)|\s+\\"([^"\\]+)\\")`)

// mentionedKeys returns the matches of metadataKey in the set.
func (s *set) mentionedKeys() [][]string {
	if s.mentioned == nil {
		s.mentioned = append([][]string{}, metadataKey.FindAllStringSubmatch(string(s.object.JSON), -1)...)
	}
	return s.mentioned
}

// presumed returns the known keys of a cluster, and a placeholder for each
// other that the set mentions.
func (s *set) presumed(section, whose string, known map[string]string) map[string]string {
	values := map[string]string{}
	for _, m := range s.mentionedKeys() {
		if key := m[2] + m[3]; m[1] == section {
			values[key] = s.Placeholders.New("<"+key+">", "the "+section+" "+whose+" are not in the repository", clustersRemedy)
		}
	}
	maps.Copy(values, known)
	return values
}

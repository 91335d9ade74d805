package argocd

import (
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/job"
)

// pathByCluster matches a path such as clusters/{{name}}/apps, whose only
// parameter is a cluster's name, as a whole element.
var pathByCluster = regexp.MustCompile(`^([^{]+)/\{\{ *\.?name(?:Normalized)? *\}\}(/[^{]*)?$`)

// clustersInPaths returns the names for which the path in a set's template exists.
func (s *set) clustersInPaths() []string {
	var template struct {
		Spec model.ApplicationSpec `json:"spec"`
	}
	_ = json.Unmarshal(s.spec.Template, &template) // Fields that hold parameters may have the wrong type.
	sources, _ := template.Spec.ActiveSources()
	var names []string
	for _, source := range sources {
		m := pathByCluster.FindStringSubmatch(source.Path)
		if m == nil || !s.IsOwnURL(source.RepoURL) {
			continue
		}
		parent := job.CleanPath(m[1])
		for _, name := range s.Tree.ReadDir(parent) {
			isCluster := !slices.Contains(model.SharedDirectories, name) && !strings.HasPrefix(name, ".") && !strings.HasPrefix(name, "_")
			if isCluster && s.Tree.IsDir(path.Join(parent, name, m[2])) {
				names = append(names, name)
			}
		}
	}
	return names
}

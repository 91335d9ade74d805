package flux

import (
	"path"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/job"
)

type filterKey struct {
	tree   *tree.Tree
	ignore string
}

// filter returns what source-controller puts in an artifact (v1.6.0,
// internal/controller/storage.go). Any pattern turns the built-in ones off.
func filter(env *job.Env, t *tree.Tree, ignore *string) *tree.Tree {
	key := filterKey{tree: t}
	if ignore != nil {
		key.ignore = *ignore
	}
	return job.Memo(env, key, func() *tree.Tree {
		if ignored := job.IgnoreRules(t, ".sourceignore", key.ignore); ignored != nil {
			return t.Filter(func(name string) bool { return !ignored(name) })
		}
		return t.Filter(func(name string) bool { return !excludedByDefault(name) })
	})
}

// The built-in exclusions of fluxcd/pkg sourceignore v0.18.0.
var (
	excludedFiles = []string{
		".gitignore", ".gitmodules", ".gitattributes", ".travis.yml", ".gitlab-ci.yml", "appveyor.yml", ".drone.yml",
		"cloudbuild.yaml", "codeship-services.yml", "codeship-steps.yml", ".goreleaser.yml", ".sops.yaml", ".flux.yaml",
	}
	excludedEndings = []string{".jpg", ".jpeg", ".gif", ".png", ".wmv", ".flv", ".tar.gz", ".zip"}
)

func excludedByDefault(name string) bool {
	return slices.Contains(excludedFiles, path.Base(name)) ||
		slices.ContainsFunc(excludedEndings, func(ending string) bool { return strings.HasSuffix(name, ending) }) ||
		strings.Contains("/"+name, "/.github/") || strings.Contains("/"+name, "/.circleci/")
}

package flux

import (
	"path"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/model"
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

type sparseKey struct {
	tree *tree.Tree
	dirs string
}

// sparse returns what a checkout of some directories holds; given none, all.
func sparse(env *job.Env, t *tree.Tree, dirs []string) *tree.Tree {
	key := sparseKey{t, strings.Join(dirs, "\n")}
	if len(dirs) == 0 || model.IsUnknown(key.dirs) {
		return t
	}
	return job.Memo(env, key, func() *tree.Tree {
		return t.Filter(func(name string) bool {
			// go-git compares the beginnings of names, not whole elements.
			return slices.ContainsFunc(dirs, func(dir string) bool {
				dir = job.CleanPath(dir)
				return dir == "." || strings.HasPrefix(name, dir)
			})
		})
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

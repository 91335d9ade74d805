package kustomize

import (
	"path"

	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/job"
)

// Top returns the kustomization of a directory, for a controller that edits it.
// It is empty if there is none that can be read, which a build reports.
func Top(env *job.Env, t *tree.Tree, dir string) *File {
	f, err := t.Open(path.Join(dir, FileIn(t, dir)))
	if err != nil {
		return &File{}
	}
	return Parse(env, f)
}

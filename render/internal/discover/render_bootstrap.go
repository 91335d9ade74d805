package discover

import (
	"path"
	"slices"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/kustomize"
	"github.com/synclint/synclint/render/internal/manifest"
	"github.com/synclint/synclint/render/internal/roots"
)

// renderBootstrap gives the objects that point Flux at a directory. flux bootstrap
// applies gotk-sync.yaml with the patches of the kustomization beside it. Where the
// cluster's directory leaves that file out, Flux never applies it again, and so that
// version lasts.
func (ix *Index) renderBootstrap(j *job.Job, c *roots.Candidate, kubernetes model.Version) {
	file := c.Files[0]
	dir := path.Dir(file)
	isLeftOut := path.Base(file) == syncFile && !ix.isAppliedFrom(c.Path, file)
	if isLeftOut {
		ix.checkSyncFile(j, file)
	}
	var built []*model.Object
	if isLeftOut && slices.Contains(ix.includedBy[file], dir) {
		// What fails in this build fails no sync, so it is not recorded.
		trial := &job.Job{Env: j.Env, Context: j.Context}
		built = kustomize.Build(trial, kustomize.Options{Tree: ix.env.Tree, Dir: dir, Kubernetes: kubernetes})
	}
	for _, o := range c.Objects {
		isPatchedCopy := func(other *model.Object) bool { return other.ID == o.ID && syncPathOf(other) == syncPathOf(o) }
		if i := slices.IndexFunc(built, isPatchedCopy); i >= 0 && !o.Implied {
			o = built[i]
		}
		j.Objects = append(j.Objects, clone(o))
	}
}

// checkSyncFile records the fault of a gotk-sync.yaml that no delivery reads, if it has one.
func (ix *Index) checkSyncFile(j *job.Job, name string) {
	e, _ := ix.entry(name)
	if _, err := manifest.Read(j.Env, e.file); err != nil {
		mark := j.Mark()
		j.FileError(j.Files.Line(e.file, 1), "file", name, e.file, err)
		j.Doubt(mark, "nobody applies the file again")
	}
}

func syncPathOf(o *model.Object) string {
	spec, _ := model.SpecOf[model.KustomizationSpec](o)
	return job.CleanPath(spec.Path)
}

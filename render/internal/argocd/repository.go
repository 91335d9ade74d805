package argocd

import (
	"path"
	"strings"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/source"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/helm"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/origin"
)

// isArtifact reports whether a source is an OCI artifact, which its URL names
// whole. Argo CD has those from 3.1 on, and ignores their chart field.
func (a *application) isArtifact(s model.AppSource) bool {
	if !strings.HasPrefix(s.RepoURL, "oci://") {
		return false
	}
	return s.Chart == "" || a.target.Home.ArgoVersion().AtLeast(3, 1)
}

// repository returns the files of a source, of which one path is wanted.
func (a *application) repository(s model.AppSource, at model.Place, wanted string) (job.Repo, bool) {
	if !a.isArtifact(s) {
		return a.Git(a.target.Home, at, gitRef(s.RepoURL, s.TargetRevision.Text), wanted)
	}
	t := a.Fetched(at, source.Ref{Kind: source.OCI, URL: s.RepoURL, Version: s.TargetRevision.Text, PartialTags: true})
	if t == nil {
		return job.Repo{}, false
	}
	// Argo CD moves the one directory of a packaged chart to the top (util/oci/client.go).
	top := helm.TopChart(t)
	if t.IsFile(path.Join(top, "Chart.yaml")) && !tree.Within(wanted, top) {
		t = job.Memo(a.Env, packagedKey{t}, func() *tree.Tree { return t.Sub(top) })
	}
	return job.Repo{Tree: t}, true
}

type packagedKey struct{ tree *tree.Tree }

// gitRef returns the reference for a targetRevision, which may be a range of tags.
func gitRef(url, revision string) source.Ref {
	if strings.ContainsAny(revision, "*<>=^~ ") {
		return source.Ref{Kind: source.Git, URL: url, Range: revision, PartialTags: true}
	}
	if revision == "HEAD" {
		revision = ""
	}
	return source.Ref{Kind: source.Git, URL: url, Version: revision}
}

// OutsideLinksKey is the key of argocd-cmd-params-cm that lets a repository hold
// symbolic links which lead out of it.
const OutsideLinksKey = "reposerver.allow.oob.symlinks"

// checkLinks fails if a link anywhere in a source's repository leads out of it.
// The repo server then refuses the whole repository, whichever path is asked
// for (util/app/path/path.go, CheckOutOfBoundsSymlinks).
func (a *application) checkLinks(s *appSource) {
	link := job.Memo(a.Env, linksKey{s.repo.Tree}, func() string { return firstOutsideLink(s.repo.Tree) })
	if link == "" {
		return
	}
	allowed := a.allowsOutsideLinks()
	if allowed == model.Holds {
		return
	}
	at := origin.First(a.Files.Line(s.repo.Entry(link), 1), s.doc.At("repoURL"))
	mark := a.Mark()
	a.Fail(at, "remove the link, or make it a relative one that stays within the repository",
		"the symbolic link %s leads out of the repository, so Argo CD reads no path of it", link)
	if allowed == model.Unknown {
		a.Doubt(mark, "Argo CD's repo server runs with "+OutsideLinksKey)
	}
	if s.repo.Guessed {
		a.Doubt(mark, job.OtherRepository)
	}
}

type linksKey struct{ tree *tree.Tree }

// firstOutsideLink returns a link that is absolute or climbs above the top, or "".
func firstOutsideLink(t *tree.Tree) string {
	for _, name := range t.Paths() {
		if !t.Entry(name).IsLink() {
			continue
		}
		target, err := t.Entry(name).Read()
		if err != nil {
			continue // Whatever renders the link reports that.
		}
		climbsOut := tree.Within(path.Join(path.Dir(name), string(target)), "..")
		if climbsOut || path.IsAbs(string(target)) {
			return name
		}
	}
	return ""
}

// allowsOutsideLinks reads the repo server's setting, its flag and its variable.
func (a *application) allowsOutsideLinks() model.Verdict {
	view := a.target.Home
	setting, _ := view.ArgoSetting(OutsideLinksKey)
	params := view.Object(model.ConfigMapKind.ID(a.object.Namespace, "argocd-cmd-params-cm"))
	if params != nil {
		setting.Value = params.Data()[OutsideLinksKey]
	}
	if setting.Value == "true" {
		return model.Holds
	}
	server := view.Object(model.DeploymentKind.ID(a.object.Namespace, "argocd-repo-server"))
	if server == nil {
		return model.Unknown
	}
	c, _ := job.MainContainer(server)
	if c.Flags.On("allow-oob-symlinks") || c.Env["ARGOCD_REPO_SERVER_ALLOW_OUT_OF_BOUNDS_SYMLINKS"].Value == "true" {
		return model.Holds
	}
	if params == nil || len(c.EnvFrom) > 0 || model.IsUnknown(setting.Value) {
		return model.Unknown
	}
	return model.Fails
}

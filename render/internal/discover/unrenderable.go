package discover

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/helm"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/roots"
)

var (
	// helmfileName matches the files that Helmfile reads when it is given none.
	helmfileName = regexp.MustCompile(`(?:^|/)helmfile(?:\.d/[^/]+)?\.ya?ml(?:\.gotmpl)?$`)
	// jsonnetApplication matches the kind of an Application, or argo-cd-libsonnet's constructor.
	jsonnetApplication = regexp.MustCompile(`["']Application(?:Set)?["']|\.application(?:Set)?\.new\(`)
)

// findUnrenderable finds what may hold deliveries and cannot be rendered, so
// that it is listed as unverified.
func (ix *Index) findUnrenderable() []*roots.Candidate {
	helmfiles := map[string][]string{}
	jsonnet := map[string][]string{}
	for _, name := range ix.env.Tree.Paths() {
		isHelmfile := strings.Contains(name, "helmfile") && helmfileName.MatchString(name)
		isJsonnet := strings.HasSuffix(name, ".jsonnet") || strings.HasSuffix(name, ".libsonnet")
		if !isHelmfile && !isJsonnet {
			continue
		}
		dir := path.Dir(name)
		switch {
		case ix.isNotSearched(dir) || tree.Matches(ix.ignore, name):
		case isHelmfile:
			helmfiles[dir] = append(helmfiles[dir], name)
		case ix.isJsonnetApplication(name):
			jsonnet[dir] = append(jsonnet[dir], name)
		}
	}
	patterns := map[string][]string{}
	for _, e := range ix.files {
		dir := path.Dir(e.name)
		if e.hasLine("clusterGroup:") && e.mentions("applications:") && !ix.isNotSearched(dir) && !ix.inChart(e.name) {
			patterns[dir] = append(patterns[dir], e.name)
		}
	}
	found := slices.Concat(
		unrenderables(roots.Helmfile, helmfiles, "it is a Helmfile"),
		unrenderables(roots.Jsonnet, jsonnet, "it makes Applications in Jsonnet"),
		unrenderables(roots.PatternValues, patterns, "values for the clustergroup chart"),
	)
	for _, c := range found {
		c.Optional = c.Form == roots.Helmfile && !slices.ContainsFunc(c.Files, ix.installsApplications)
	}

	return append(found, ix.findUnreadable()...)
}

// findUnreadable returns one candidate for all the YAML files that cannot be
// read for one cause, as a sparse checkout leaves out thousands.
func (ix *Index) findUnreadable() []*roots.Candidate {
	var found []*roots.Candidate
	byCause := map[error]*roots.Candidate{}
	for _, e := range ix.files {
		cause := hidingCause(e.err)
		if cause == nil || ix.isNotSearched(path.Dir(e.name)) {
			continue
		}
		if byCause[cause] == nil {
			byCause[cause] = &roots.Candidate{Controller: roots.None, Form: roots.Unreadable, Path: ".", Reason: "it is YAML that cannot be read"}
			found = append(found, byCause[cause])
		}
		byCause[cause].Files = append(byCause[cause].Files, e.name)
	}
	return found
}

func unrenderables(form roots.Form, filesByDir map[string][]string, reason string) []*roots.Candidate {
	var found []*roots.Candidate
	for _, dir := range slices.Sorted(maps.Keys(filesByDir)) {
		files := filesByDir[dir]
		found = append(found, &roots.Candidate{Controller: roots.None, Form: form, Path: dir, Reason: reason, Files: files})
	}
	return found
}

// hidingCause returns why a file that may be a root cannot be read, or nil. A
// file that git-crypt has locked is taken to hold secrets.
func hidingCause(err error) error {
	unavailable, isUnavailable := errors.AsType[*tree.UnavailableError](err)
	switch {
	case errors.Is(err, tree.ErrLocked):
		return nil
	case isUnavailable:
		return unavailable
	case errors.Is(err, tree.ErrTooLarge):
		return tree.ErrTooLarge
	case errors.Is(err, fs.ErrPermission):
		return fs.ErrPermission
	}
	return nil
}

func (ix *Index) isJsonnetApplication(name string) bool {
	if strings.Contains("/"+name, "/vendor/") { // jsonnet-bundler installs libraries there.
		return false
	}
	text, _ := ix.env.Tree.ReadFile(name)
	file := content{text: text}
	return file.mentions("argoproj.io", "argo-cd", "argocd") && jsonnetApplication.Match(text)
}

// installsApplications reports whether a Helmfile shows signs of installing Applications.
func (ix *Index) installsApplications(name string) bool {
	text, _ := ix.env.Tree.ReadFile(name)
	file := content{text: text}
	return file.mentions(helm.ArgoAppsChart, "repoURL")
}

// admitUnrenderable records that a candidate is not checked. These are caveats
// and not gaps, as nothing shows which cluster the candidate is applied to.
func (ix *Index) admitUnrenderable(j *job.Job, c *roots.Candidate) {
	name := c.Files[0]
	file := ix.env.Tree.Entry(name)
	j.At = j.Files.Line(file, 1)
	switch c.Form {
	case roots.Helmfile:
		j.Caveat(nil, "check what helmfile template prints by other means", "Helmfile is not run, so its releases are not known")
		if c.Optional {
			j.Caveats[0].Kind = model.Outside
		}
	case roots.Jsonnet:
		j.Caveat(nil, "deliver the Jsonnet from an Application", "the Applications that this Jsonnet makes are not known, as no Application delivers it")
	case roots.PatternValues:
		j.Caveat(nil, "deliver the chart from an Application", "the Applications that the clustergroup chart makes of these values are not known, as an operator installs it")
	default:
		e, _ := ix.entry(name)
		j.FileError(nil, "file", name, e.file, e.err)
		j.Caveats = j.Gaps
		j.Gaps = nil
		j.Caveats[0].Reason += ", so any root in it is not found"
		if others := len(c.Files) - 1; others > 0 {
			j.Caveats[0].Reason += fmt.Sprintf("; likewise %d more", others)
		}
	}
}

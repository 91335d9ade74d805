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
	// jsonnetApplication matches an Application that is written out, or made with argo-cd-libsonnet.
	jsonnetApplication = regexp.MustCompile(`kind["']?\s*:+\s*["']Application(?:Set)?["']|\.application(?:Set)?\.new\(`)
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
	found := slices.Concat(unrenderables(roots.Helmfile, helmfiles, "it holds a Helmfile"), unrenderables(roots.Jsonnet, jsonnet, "Applications stand there in Jsonnet"))
	for _, c := range found {
		c.Optional = c.Form == roots.Helmfile && !slices.ContainsFunc(c.Files, ix.installsApplications)
	}

	unreadable := map[string][]string{} // by top directory, as a sparse checkout leaves out thousands
	for _, e := range ix.files {
		if mayHideRoot(e.err) && !ix.isNotSearched(path.Dir(e.name)) {
			top, _, _ := strings.Cut(path.Dir(e.name), "/")
			unreadable[top] = append(unreadable[top], e.name)
		}
	}
	return append(found, unrenderables(roots.Unreadable, unreadable, "it holds YAML that cannot be read")...)
}

func unrenderables(form roots.Form, filesByDir map[string][]string, reason string) []*roots.Candidate {
	var found []*roots.Candidate
	for _, dir := range slices.Sorted(maps.Keys(filesByDir)) {
		files := filesByDir[dir]
		found = append(found, &roots.Candidate{Controller: roots.None, Form: form, Path: dir, Name: files[0], Reason: reason, Files: files})
	}
	return found
}

// mayHideRoot reports whether a file that cannot be read may be a root. One
// that git-crypt has locked is taken to hold secrets.
func mayHideRoot(err error) bool {
	_, isUnavailable := errors.AsType[*tree.UnavailableError](err)
	if isUnavailable {
		return !errors.Is(err, tree.ErrLocked)
	}
	return errors.Is(err, tree.ErrTooLarge) || errors.Is(err, fs.ErrPermission)
}

func (ix *Index) isJsonnetApplication(name string) bool {
	if strings.Contains("/"+name, "/vendor/") { // jsonnet-bundler installs libraries there.
		return false
	}
	text, _ := ix.env.Tree.ReadFile(name)
	file := content{text: text}
	return file.mentions("argo") && jsonnetApplication.Match(text)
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
	default:
		e, _ := ix.entry(name)
		j.FileError(nil, "file", name, e.file, e.err)
		j.Caveats = j.Gaps
		j.Gaps = nil
		j.Caveats[0].Reason += ", so any root in it is not found"
		if others := len(c.Files) - 1; others > 0 {
			j.Caveats[0].Reason += fmt.Sprintf("; likewise %d more in %s", others, c.Path)
		}
	}
}

package discover

import (
	"bytes"
	"encoding/json"
	"path"
	"regexp"
	"slices"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/helm"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/manifest"
	"github.com/synclint/synclint/render/internal/roots"
)

// applicationCharts returns a chart that makes Applications, once for each
// variant of its values or, with none, for each command that installs it.
// With neither, it gets the values of its own Application, if it has one.
func (ix *Index) applicationCharts(dir string) []*roots.Candidate {
	if ix.isNotSearched(dir) || ix.isSubchart(dir) || !ix.makesApplications(dir) {
		return nil
	}
	const reason = "a chart that makes Applications and that no delivery renders"
	var found []*roots.Candidate
	for _, v := range ix.variantsOf(dir) {
		c := chart(roots.ArgoCD, dir, reason+", with "+v.where, v.files...)
		c.Name = path.Join(dir, v.name)
		found = append(found, c)
	}
	if found != nil {
		return found
	}
	installers := slices.DeleteFunc(slices.Clone(ix.installers()), func(in installer) bool { return in.chart != dir })
	for _, in := range installers {
		c := chart(roots.ArgoCD, dir, reason+", with the values that "+in.file+" gives it", in.valuesFiles...)
		if len(installers) > 1 {
			c.Name = withoutExtension(in.valuesFiles[len(in.valuesFiles)-1])
		}
		found = append(found, c)
	}
	if found != nil {
		return found
	}
	if files := ix.ownValuesFiles(dir); files != nil {
		return []*roots.Candidate{chart(roots.ArgoCD, dir, reason+", with the values that its own Application gives it", files...)}
	}
	return []*roots.Candidate{chart(roots.ArgoCD, dir, reason)}
}

// ownValuesFiles returns the values files with which an Application among a chart's
// templates delivers that same chart. Only a template that is plain YAML can tell.
func (ix *Index) ownValuesFiles(chartDir string) []string {
	t := ix.env.Tree
	for _, name := range ix.templatesOf(chartDir) {
		template, _ := t.ReadFile(name) // Rendering reports a file that cannot be read.
		if !bytes.Contains(template, []byte("valueFiles")) {
			continue
		}
		for _, o := range manifest.Objects(ix.env, t.Entry(name)) {
			if files := ix.valuesFilesFor(chartDir, o); files != nil {
				return files
			}
		}
	}
	return nil
}

// valuesFilesFor returns the values files that an Application gives a chart of
// this repository, if all of them exist.
func (ix *Index) valuesFilesFor(chartDir string, app *model.Object) []string {
	spec, _ := model.SpecOf[model.ApplicationSpec](app)
	sources, _ := spec.ActiveSources()
	i := slices.IndexFunc(sources, func(s model.AppSource) bool { return job.CleanPath(s.Path) == chartDir })
	if i < 0 {
		return nil
	}
	var options struct {
		ValueFiles []string `json:"valueFiles"`
	}
	_ = json.Unmarshal(sources[i].Helm, &options) // Rendering the Application reports a wrong type.
	var files []string
	for _, entry := range options.ValueFiles {
		name := path.Join(chartDir, entry)
		if !ix.env.Tree.IsFile(name) {
			return nil
		}
		files = append(files, name)
	}
	return files
}

// templatesOf lists a chart's templates. Charts may share them through a link.
func (ix *Index) templatesOf(chartDir string) []string {
	dir, err := ix.env.Tree.Resolve(path.Join(chartDir, "templates"))
	if err != nil {
		return nil
	}
	return ix.env.Tree.Under(dir)
}

var templatedApplication = regexp.MustCompile(`(?m)^\s*kind: ["']?Application(?:Set)?["']?\s*$`)

// makesApplications reports whether a chart has a template of an Application,
// or depends on a chart that makes them.
func (ix *Index) makesApplications(dir string) bool {
	t := ix.env.Tree
	text, _ := t.ReadFile(path.Join(dir, "Chart.yaml")) // Rendering reports a file that cannot be read.
	definition := content{text: text}
	if definition.mentions("name: " + helm.ArgoAppsChart) {
		return true
	}
	if definition.hasLine("dependencies:") && ix.namesArgoSource(path.Join(dir, "values.yaml")) {
		return true
	}
	return slices.ContainsFunc(ix.templatesOf(dir), func(name string) bool {
		template, _ := t.ReadFile(name)
		return bytes.Contains(template, []byte("argoproj.io/")) && templatedApplication.Match(template)
	})
}

var literalPath = regexp.MustCompile(`(?m)^[ \t-]*path:[ \t]*["']?([\w./-]+)["']?[ \t]*$`)

// PathsInTemplates returns the paths that a chart's templates of Applications spell out.
func (ix *Index) PathsInTemplates(chartDir string) []string {
	var paths []string
	for _, name := range ix.templatesOf(chartDir) {
		template, _ := ix.env.Tree.ReadFile(name) // Rendering reports a file that cannot be read.
		if !templatedApplication.Match(template) {
			continue
		}
		for _, m := range literalPath.FindAllSubmatch(template, -1) {
			paths = append(paths, path.Clean(string(m[1])))
		}
	}
	return paths
}

package discover

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/argocd"
	"github.com/synclint/synclint/render/internal/helm"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/manifest"
)

// argoRoots finds all that yields Applications or ApplicationSets. Walking them
// shows which are delivered by others.
func (ix *Index) argoRoots() []*Root {
	built, loose := map[string][]entry{}, map[string][]entry{}
	var roots []*Root
	for _, e := range ix.files {
		if len(ix.applicationsIn(e)) > 0 || ix.isBrokenApplication(e) && !ix.isLeftOut(e.name) {
			for _, top := range ix.tops(e.name) {
				built[top] = append(built[top], e)
			}
			if dir := path.Dir(e.name); ix.isLoose(e.name) && !ix.isAside(dir) {
				loose[dir] = append(loose[dir], e)
			}
		} else if root := ix.valuesRoot(e); root != nil {
			roots = append(roots, root)
		}
	}
	for dir, k := range ix.kustomizations {
		for _, c := range k.HelmCharts {
			if c.Name != helm.ArgoAppsChart {
				continue
			}
			for _, top := range append(ix.tops(dir), dir) {
				if ix.isTop(top) {
					built[top] = slices.Clip(built[top]) // It may list no Application itself.
				}
			}
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(built)) {
		roots = append(roots, skipTemplates(ix.builtRoot(dir, built[dir])))
	}
	for _, dir := range slices.Sorted(maps.Keys(loose)) {
		roots = append(roots, skipTemplates(ix.looseRoot(dir, loose[dir])))
	}
	for _, dir := range ix.charts {
		roots = append(roots, ix.applicationCharts(dir)...)
	}
	return roots
}

// applicationsIn returns the Applications and sets of a file, if they are more
// than patches.
func (ix *Index) applicationsIn(e entry) []*model.Object {
	if len(ix.includedBy[e.name]) == 0 && !e.mentions("destination") {
		return nil
	}
	return ix.objectsIn(e, model.ApplicationKind, model.ApplicationSetKind)
}

// isBrokenApplication reports whether a file plainly holds an Application, and
// is no template of one, but cannot be read. It must not vanish in silence.
func (ix *Index) isBrokenApplication(e entry) bool {
	if !e.mayHold(model.ApplicationKind) || !startsLine(e.text, "kind: Application") || !e.mentions("destination") || e.mentions("{{", "{%", "${", "<%", "#@") {
		return false
	}
	_, err := manifest.Read(ix.env, e.file)
	return err != nil
}

// builtRoot is a kustomization that lists Applications. If it cannot be built
// they are walked as they are written.
func (ix *Index) builtRoot(dir string, files []entry) *Root {
	root := ix.kustomizationRoot(ArgoCD, dir, "a kustomization that yields Applications and that no other includes")
	build := root.Render
	root.Render = func(j *job.Job, kubernetes model.Version) {
		if build(j, kubernetes); len(j.Objects) == 0 && len(j.Failures)+len(j.Gaps) > 0 {
			for _, e := range files {
				j.Objects = append(j.Objects, ArgoCD.Place(ix.applicationsIn(e))...)
			}
		}
	}
	root.Existing = ix.settingsIn(dir)
	return root
}

func (ix *Index) looseRoot(dir string, files []entry) *Root {
	newRoot := func(name string, files []entry) *Root {
		root := &Root{Kind: ArgoCD, Path: dir, Name: name, Reason: "Applications stand there in plain files", Unlisted: ix.kustomizations[dir] != nil}
		for _, e := range files {
			root.Files = append(root.Files, e.name)
		}
		root.Render = func(j *job.Job, _ model.Version) {
			for _, e := range files {
				j.Read(e.file)
				if _, err := manifest.Read(j.Env, e.file); err != nil {
					j.FileError(nil, "file", e.name, e.file, err)
				}
				j.Objects = append(j.Objects, ArgoCD.Place(ix.applicationsIn(e))...)
			}
		}
		return root
	}
	root := newRoot(dir, files)
	root.Existing = ix.settingsIn(dir)
	for i := 0; len(files) > 1 && i < len(files); i++ {
		part := newRoot(strings.TrimSuffix(files[i].name, path.Ext(files[i].name)), files[i:i+1])
		part.Existing = root.Existing
		root.Parts = append(root.Parts, part)
	}
	return root
}

// settingsIn returns the projects, settings and clusters in a directory's plain files.
func (ix *Index) settingsIn(dir string) []*model.Object {
	var settings []*model.Object
	for _, e := range ix.looseManifests(dir) {
		for _, o := range ix.objectsIn(e, model.AppProjectKind, model.ConfigMapKind, model.SecretKind) {
			isConfig := o.GroupKind == model.ConfigMapKind && (o.Name == "argocd-cm" || o.Name == "argocd-cmd-params-cm")
			if isConfig || o.GroupKind == model.AppProjectKind || argocd.IsClusterSecret(o) {
				settings = append(settings, o)
			}
		}
	}
	return ArgoCD.Place(settings)
}

// valuesRoot returns the root of a values file for argocd-apps that something
// outside the repository, such as Terraform, installs.
func (ix *Index) valuesRoot(e entry) *Root {
	dir := path.Dir(e.name)
	if !startsLine(e.text, "applications:") && !startsLine(e.text, "applicationsets:") || !e.mentions("destination") ||
		ix.isAside(dir) || !ix.isLoose(e.name) || ix.inChart(e.name) {
		return nil
	}
	objects := func() []*model.Object {
		return slices.DeleteFunc(helm.Imply(helm.ArgoAppsChart, ArgoCD.namespace(), valuesObject(ix.env.Files.Doc(e.file, 1))), func(o *model.Object) bool {
			return o.GroupKind != model.AppProjectKind && !strings.Contains(string(o.JSON), `"repoURL"`)
		})
	}
	if !slices.ContainsFunc(objects(), func(o *model.Object) bool { return o.GroupKind != model.AppProjectKind }) {
		return nil
	}
	return &Root{
		Kind: ArgoCD, Path: dir, Name: strings.TrimSuffix(e.name, path.Ext(e.name)), Reason: "values for the argocd-apps chart", Files: []string{e.name},
		Render: func(j *job.Job, _ model.Version) { j.Objects = ArgoCD.Place(objects()) },
	}
}

var templatedApplication = regexp.MustCompile(`(?m)^\s*kind: ["']?Application(?:Set)?["']?\s*$`)

// applicationCharts returns a chart that makes Applications as a root, once for
// each values file beside it.
func (ix *Index) applicationCharts(dir string) []*Root {
	t := ix.env.Tree
	holds := func(name string, test func(entry) bool) bool {
		text, _ := t.ReadFile(name)
		return test(entry{text: text})
	}
	makesApplications := holds(path.Join(dir, "Chart.yaml"), func(e entry) bool { return e.mentions("name: " + helm.ArgoAppsChart) }) ||
		slices.ContainsFunc(t.Under(path.Join(dir, "templates")), func(name string) bool {
			return holds(name, func(e entry) bool { return e.mentions("argoproj.io/") && templatedApplication.Match(e.text) })
		})
	if !makesApplications || ix.isAside(dir) || ix.isSubchart(dir) {
		return nil
	}
	const reason = "a chart that makes Applications and that no delivery renders"
	var roots []*Root
	for _, base := range t.ReadDir(dir) {
		if strings.HasPrefix(base, "values-") && manifest.IsYAML(base) {
			roots = append(roots, ix.chartRoot(ArgoCD, dir, path.Join(dir, base), reason+", with "+base))
		}
	}
	if roots == nil {
		roots = append(roots, ix.chartRoot(ArgoCD, dir, "", reason))
	}
	return roots
}

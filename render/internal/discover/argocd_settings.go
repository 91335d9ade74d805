package discover

import (
	"path"
	"slices"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/argocd"
	"github.com/synclint/synclint/render/internal/roots"
)

// appliedWith returns what is taken to be applied together with an Argo CD candidate: the
// settings in its directory, the Namespaces in its plain files and, if a command
// applies it, the projects that commands apply.
func (ix *Index) appliedWith(c *roots.Candidate) []*model.Object {
	objects := ix.settingsIn(c.Path)
	if c.Form == roots.Applications {
		for _, name := range c.Files {
			if e, ok := ix.entry(name); ok {
				objects = append(objects, ix.objectsIn(e, model.NamespaceKind)...)
			}
		}
	}
	if ix.Instruction(c) == "" {
		return objects
	}
	for _, project := range ix.instructedProjects() {
		if !slices.ContainsFunc(objects, func(o *model.Object) bool { return o.ID == project.ID }) {
			objects = append(objects, clone(project))
		}
	}
	return objects
}

// settingsIn returns the projects, settings and clusters in a directory's plain files.
func (ix *Index) settingsIn(dir string) []*model.Object {
	var settings []*model.Object
	for _, e := range ix.entriesIn(dir) {
		if !ix.isUnlisted(e.name) || !e.mentions("argo") {
			continue
		}
		for _, o := range ix.objectsIn(e, model.AppProjectKind, model.ConfigMapKind, model.SecretKind) {
			isConfig := o.GroupKind == model.ConfigMapKind && (o.Name == "argocd-cm" || o.Name == "argocd-cmd-params-cm")
			// Argo CD has a project of that name anyway, so nobody has to apply one that is left out.
			isSpare := o.ID == model.AppProjectKind.ID(o.Namespace, "default") && ix.isLeftOut(e.name)
			isProject := o.GroupKind == model.AppProjectKind && !isSpare
			if isConfig || isProject || argocd.IsClusterSecret(o) {
				settings = append(settings, o)
			}
		}
	}
	return Place(settings, argoNamespace)
}

// findInstructedProjects returns the projects in plain files that a command applies. It leaves
// out one that has several manifests, or the name default: those may be for another cluster.
func (ix *Index) findInstructedProjects() []*model.Object {
	declarations := ix.declared(model.AppProjectKind)
	manifests := map[string]int{}
	for _, d := range declarations {
		manifests[d.object.Name]++
	}
	var projects []*model.Object
	for _, d := range declarations {
		isUnique := manifests[d.object.Name] == 1 && d.object.Name != "default"
		isInstructed := ix.instructionFor(d.name) != "" || ix.instructionFor(path.Dir(d.name)) != ""
		if isUnique && isInstructed && ix.isUnlisted(d.name) && !ix.isLeftOut(d.name) {
			projects = append(projects, clone(d.object))
		}
	}
	return Place(projects, argoNamespace)
}

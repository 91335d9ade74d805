package discover

import (
	"bytes"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hbollon/go-edlib"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/helm"
	"github.com/synclint/synclint/render/internal/kustomize"
	"github.com/synclint/synclint/render/internal/manifest"
	"github.com/synclint/synclint/render/internal/roots"
)

// findArgoCD finds all that yields Applications or ApplicationSets. Walking
// them shows which are delivered by others.
func (ix *Index) findArgoCD() []*roots.Candidate {
	var found []*roots.Candidate
	built := map[string][]entry{}    // the files of Applications that each top kustomization lists
	unlisted := map[string][]entry{} // those in each directory that none lists
	for _, e := range ix.files {
		if !ix.holdsApplications(e) {
			if c := ix.appsValues(e); c != nil {
				found = append(found, c)
			}
			continue
		}
		for _, top := range ix.tops(e.name) {
			built[top] = append(built[top], e)
		}
		if dir := path.Dir(e.name); ix.isUnlisted(e.name) && !ix.isNotSearched(dir) {
			unlisted[dir] = append(unlisted[dir], e)
		}
	}
	for dir, k := range ix.kustomizations {
		if !ix.inflatesApplications(dir, k) {
			continue
		}
		for _, top := range append(ix.tops(dir), dir) {
			if _, known := built[top]; !known && ix.isTop(top) {
				built[top] = nil
			}
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(built)) {
		c := ix.kustomization(roots.ArgoCD, dir, "a kustomization that yields Applications and that no other includes")
		c.Listed = namesOf(built[dir])
		c.Existing = ix.appliedWith(c)
		if parent := path.Dir(dir); parent != dir && listsSubdirectories(parent, built[parent]) {
			c.Evidence = append(c.Evidence, roots.Evidence{Kind: roots.LeftOut, Detail: parent, File: c.Files[0]})
		}
		if lister := ix.commentedOutBeside[dir]; lister != "" && ix.yieldsAny(lister, built) {
			c.Evidence = append(c.Evidence, roots.Evidence{Kind: roots.CommentedOut, Detail: lister})
		}
		found = append(found, c)
	}
	for _, dir := range slices.Sorted(maps.Keys(unlisted)) {
		if c := ix.applicationFiles(dir, unlisted[dir]); len(c.Files) > 0 {
			found = append(found, c)
		}
	}
	for _, dir := range ix.charts {
		found = append(found, ix.applicationCharts(dir)...)
	}
	return found
}

// yieldsAny reports whether a kustomization yields any of the files that the top ones list.
func (ix *Index) yieldsAny(dir string, built map[string][]entry) bool {
	isYielded := func(e entry) bool { return slices.Contains(ix.builders(e.name, false), dir) }
	return slices.ContainsFunc(slices.Concat(slices.Collect(maps.Values(built))...), isYielded)
}

// listsSubdirectories reports whether the files that a kustomization lists lie in
// several of its own subdirectories.
func listsSubdirectories(dir string, listed []entry) bool {
	subdirectories := map[string]bool{}
	for _, e := range listed {
		if sub := path.Dir(e.name); path.Dir(sub) == dir && sub != dir {
			subdirectories[sub] = true
		}
	}
	return len(subdirectories) > 1
}

// holdsApplications reports whether a file holds Applications or sets, even broken ones.
func (ix *Index) holdsApplications(e entry) bool {
	if len(ix.applicationsIn(e)) > 0 {
		return true
	}
	if !ix.holdsBrokenApplication(e) {
		return false
	}
	// A kustomization that lists other Applications has retired this one. One that
	// lists none is more likely what the Application points at.
	isRetired := ix.isLeftOut(e.name) && len(ix.listersByKind(path.Dir(e.name))) > 0
	return !isRetired
}

// HoldsApplications reports whether a directory has Applications or sets in its own files.
func (ix *Index) HoldsApplications(dir string) bool {
	return slices.ContainsFunc(ix.entriesIn(dir), func(e entry) bool { return len(ix.applicationsIn(e)) > 0 })
}

// applicationsIn returns the Applications and sets of a file, if they are more
// than patches.
func (ix *Index) applicationsIn(e entry) []*model.Object {
	if len(ix.includedBy[e.name]) == 0 && !e.mentions("destination") {
		return nil
	}
	return ix.objectsIn(e, model.ApplicationKind, model.ApplicationSetKind)
}

// holdsBrokenApplication reports whether a file plainly holds an Application,
// and is no template of one, but cannot be applied: it does not parse, or has
// lost its apiVersion, kind or name, or misspells its kind. It must not vanish in silence.
func (ix *Index) holdsBrokenApplication(e entry) bool {
	if e.hasSchema || !e.mentions("destination") || e.mentions("{%", "${", "<%", "#@") {
		return false
	}
	hasKind := e.hasLine("kind: Application")
	hasVersion := e.hasLine("apiVersion: " + model.ApplicationKind.Group + "/")
	hasSource := e.mentions("repoURL")
	lostOnlyKind := hasVersion && hasSource && !e.hasLine("kind:")
	looksLikeOne := hasKind && (hasVersion || hasSource)
	mayMisspellKind := hasVersion && hasSource
	if !looksLikeOne && !mayMisspellKind {
		return false
	}
	docs, err := manifest.Read(ix.env, e.file)
	if err != nil {
		return (looksLikeOne || lostOnlyKind) && !e.mentions("{{")
	}
	return slices.ContainsFunc(docs, func(doc manifest.Doc) bool { return isMeantAsApplication(doc.Object) })
}

// isMeantAsApplication reports whether a document is an Application or a set,
// or would be with its apiVersion or a better spelling. One that has only a generateName is left to
// whoever creates it.
func isMeantAsApplication(o *model.Object) bool {
	isNearly := func(kind model.GroupKind) bool {
		return edlib.OSADamerauLevenshteinDistance(strings.ToLower(o.Kind), strings.ToLower(kind.Kind)) <= 1
	}
	if !isNearly(model.ApplicationKind) && !isNearly(model.ApplicationSetKind) {
		return false
	}
	if o.Name == "" && bytes.Contains(o.JSON, []byte(`"generateName"`)) {
		return false
	}
	return o.Group == model.ApplicationKind.Group || o.Version == ""
}

// applicationFiles returns the Applications in a directory that nothing lists.
func (ix *Index) applicationFiles(dir string, files []entry) *roots.Candidate {
	c := &roots.Candidate{
		Controller:          roots.ArgoCD,
		Form:                roots.Applications,
		Path:                dir,
		Name:                dir,
		Reason:              "Applications stand there in plain files",
		BesideKustomization: ix.kustomizations[dir] != nil,
	}
	listers := ix.listersByKind(dir)
	for _, e := range files {
		objects := ix.applicationsIn(e)
		if len(objects) > 0 && listers[objects[0].Kind] != "" {
			if !isComplete(objects[0]) {
				continue // It relies on the patches of the kustomization that leaves it out.
			}
			c.Evidence = append(c.Evidence, roots.Evidence{Kind: roots.LeftOut, Detail: listers[objects[0].Kind], File: e.name})
		}
		c.Files = append(c.Files, e.name)
	}
	c.Existing = ix.appliedWith(c)
	return c
}

// listersByKind returns, for Application and for ApplicationSet, a kustomization
// that lists one of those in a directory, if only in a comment.
func (ix *Index) listersByKind(dir string) map[string]string {
	listers := map[string]string{}
	for _, e := range ix.entriesIn(dir) {
		lister := ix.commentedOut[e.name]
		if includers := ix.includedBy[e.name]; len(includers) > 0 {
			lister = includers[0]
		}
		if lister == "" {
			continue
		}
		for _, o := range ix.applicationsIn(e) {
			listers[o.Kind] = lister
		}
	}
	return listers
}

// appsValues returns the candidate of a values file for argocd-apps that
// something outside the repository, such as Terraform, installs.
func (ix *Index) appsValues(e entry) *roots.Candidate {
	dir := path.Dir(e.name)
	listsApplications := e.mentions("destination") && (e.hasLine("applications:") || e.hasLine("applicationsets:"))
	if !listsApplications || ix.isNotSearched(dir) || !ix.isUnlisted(e.name) || ix.inChart(e.name) {
		return nil
	}
	isDelivery := func(o *model.Object) bool { return o.GroupKind != model.AppProjectKind }
	if !slices.ContainsFunc(ix.impliedApplications(e, argoNamespace), isDelivery) {
		return nil
	}
	return &roots.Candidate{
		Controller: roots.ArgoCD,
		Form:       roots.AppsValues,
		Path:       dir,
		Name:       withoutExtension(e.name),
		Reason:     "values for the argocd-apps chart",
		Files:      []string{e.name},
	}
}

// impliedApplications returns the projects and the complete Applications and
// sets that argocd-apps makes of a values file.
func (ix *Index) impliedApplications(e entry, namespace string) []*model.Object {
	objects := helm.Imply(helm.ArgoAppsChart, namespace, valuesObject(ix.env.Files.Doc(e.file, 1)))
	return slices.DeleteFunc(objects, func(o *model.Object) bool {
		return o.GroupKind != model.AppProjectKind && !bytes.Contains(o.JSON, []byte(`"repoURL"`))
	})
}

// inflatesApplications reports whether a kustomization's charts show signs of
// making Applications: it patches one, or gives a chart the source of one.
func (ix *Index) inflatesApplications(dir string, k *kustomize.File) bool {
	if len(k.HelmCharts) == 0 {
		return false
	}
	patchesOne := slices.ContainsFunc(k.Patches, func(p types.Patch) bool {
		return p.Target != nil && (p.Target.Kind == model.ApplicationKind.Kind || p.Target.Kind == model.ApplicationSetKind.Kind)
	})
	if patchesOne || ix.namesArgoSource(path.Join(dir, kustomize.FileIn(ix.env.Tree, dir))) {
		return true
	}
	return slices.ContainsFunc(k.HelmCharts, func(c types.HelmChart) bool {
		valuesFiles := append([]string{c.ValuesFile}, c.AdditionalValuesFiles...)
		return c.Name == helm.ArgoAppsChart || slices.ContainsFunc(valuesFiles, func(name string) bool { return ix.namesArgoSource(path.Join(dir, name)) })
	})
}

var repoURLKey = regexp.MustCompile(`(?m)^[ \t-]*repoURL:[ \t]*["']?\w`)

// namesArgoSource reports whether a file of values sets Argo CD's key for a repository.
func (ix *Index) namesArgoSource(name string) bool {
	e, ok := ix.entry(name)
	return ok && e.mentions("repoURL:") && repoURLKey.Match(e.text)
}

package flux

import (
	"path"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/source"
	"github.com/synclint/synclint/render/internal/helm"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/origin"
)

// findChart fills in the release's chart, or as much as is known of it.
func (r *reconciler) findChart(rel *helm.Release, spec *model.HelmReleaseSpec, flags model.Flags) {
	if (spec.Chart == nil) == (spec.ChartRef == nil) {
		r.Fail(r.object.At("spec", "chartRef"), "keep exactly one", "it needs exactly one of chart and chartRef")
		return
	}
	if spec.Chart != nil {
		at := r.object.At("spec", "chart", "spec")
		r.At = at.At("chart")
		rel.At = at.At("chart")
		if r.permitted(SourceID(spec.Chart.Spec.SourceRef, r.object.Namespace), flags, at.At("sourceRef")) {
			r.fromTemplate(rel, spec.Chart.Spec, r.object.Namespace, at)
		}
		return
	}

	id := SourceID(*spec.ChartRef, r.object.Namespace)
	at := r.object.At("spec", "chartRef")
	r.At = at.At("name")
	rel.At = at.At("name")
	if !r.permitted(id, flags, at) {
		return
	}
	if id.Kind == "ExternalArtifact" {
		if repo, ok := r.artifact(id, rel.At, "."); ok {
			r.loadChart(rel, repo, helm.TopChart(repo.Tree))
		}
		return
	}
	switch o := r.find(id, rel.At); {
	case o == nil:
	case id.Kind == "HelmChart":
		template, _ := model.SpecOf[model.ChartTemplate](o)
		r.fromTemplate(rel, template, o.Namespace, o.At("spec"))
	default:
		source, _ := model.SpecOf[sourceSpec](o)
		ref := ociRef(source)
		rel.Name = path.Base(ref.URL)
		rel.Version = ref.Version + ref.Range
		rel.VersionAt = versionOfArtifact(o)
		rel.Chart = helm.Remote(r.Job, ref, rel.At)
	}
}

// versionOfArtifact returns the field of an OCIRepository that chooses the version.
func versionOfArtifact(o *model.Object) model.Place {
	ref := origin.Of(o).At("spec", "ref")
	for _, field := range []string{"digest", "semver", "tag"} {
		if ref.Text(field) != "" {
			return o.At("spec", "ref", field)
		}
	}
	return o.At("spec", "ref")
}

func (r *reconciler) loadChart(rel *helm.Release, repo job.Repo, name string) {
	if repo.IsFile(name) || r.Dir(repo, rel.At, name) {
		rel.Chart = helm.Load(r.Job, repo.Tree, name, rel.At)
		if rel.Chart != nil {
			rel.Name = rel.Chart.Name()
		}
	}
}

func (r *reconciler) fromTemplate(rel *helm.Release, t model.ChartTemplate, namespace string, at model.Ref) {
	id := SourceID(t.SourceRef, namespace)
	rel.Name = path.Base(t.Chart)
	rel.Version = t.Version.Text
	if id.Kind == "HelmRepository" {
		rel.VersionAt = at.At("version")
	}
	if id.Kind != "HelmRepository" {
		if repo, ok := r.artifact(id, at.At("sourceRef", "name"), t.Chart); ok {
			r.loadChart(rel, repo, job.CleanPath(t.Chart))
		}
	} else if o := r.target.Home.Object(id); o != nil {
		repository, _ := model.SpecOf[sourceSpec](o)
		ref := source.Ref{Kind: source.Chart, URL: repository.URL, Name: t.Chart, Version: t.Version.Text, PlainHTTP: repository.Insecure}
		rel.Chart = helm.Remote(r.Job, ref, rel.At)
	} else {
		r.Gap(at.At("sourceRef", "name"), "list the source under existing in the configuration", "chart %s comes from %s, which is not in the repository", t.Chart, id)
	}

	replacesDefaults := len(t.ValuesFiles) > 0 || t.ValuesFile != ""
	if rel.Chart == nil || !replacesDefaults {
		return
	}
	rel.Defaults = &helm.Values{}
	mark := r.Mark()
	for i, name := range append([]string{t.ValuesFile}, t.ValuesFiles...) {
		name = job.CleanPath(name)
		if name != "." && (!t.IgnoreMissingValuesFiles || rel.Chart.Tree.IsFile(name)) {
			rel.Defaults.AddFile(r.Job, rel.Chart.Tree, name, at.At("valuesFiles", model.Index(i-1)))
		}
	}
	rel.Defaults = rel.Defaults.FirstDocuments() // source-controller merges these files itself.
	if !r.CompleteSince(mark) {
		rel.Chart = nil
	}
}

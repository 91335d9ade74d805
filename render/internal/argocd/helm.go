package argocd

import (
	"cmp"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/source"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/helm"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/kustomize"
	"github.com/synclint/synclint/render/internal/origin"
)

type helmOptions struct {
	ReleaseName             string          `json:"releaseName"`
	Namespace               string          `json:"namespace"`
	Version                 string          `json:"version"`
	ValueFiles              []string        `json:"valueFiles"`
	IgnoreMissingValueFiles bool            `json:"ignoreMissingValueFiles"`
	Values                  string          `json:"values"`
	ValuesObject            json.RawMessage `json:"valuesObject"`
	Parameters              []struct {
		Name        string      `json:"name"`
		Value       model.Value `json:"value"`
		ForceString bool        `json:"forceString"`
	} `json:"parameters"`
	FileParameters []struct {
		Name string `json:"name"`
		Path string `json:"path"`
	} `json:"fileParameters"`
	SkipCRDs             bool `json:"skipCrds"`
	SkipSchemaValidation bool `json:"skipSchemaValidation"`
	capabilityOptions
}

func (a *application) remoteChart(s *appSource) []*model.Object {
	url := s.RepoURL
	if !strings.Contains(url, "://") {
		url = "oci://" + url
	}
	ref := source.Ref{Kind: source.Chart, URL: url, Name: s.Chart, Version: s.TargetRevision.Text, PartialTags: true}
	c := helm.Remote(a.Job, ref, s.doc.At("chart"))
	if c != nil {
		s.repo = job.Repo{Tree: c.Tree}
		s.dir = c.Dir
	}
	return a.chart(s, c)
}

// chart renders a Helm source. c is nil if the chart is not available.
func (a *application) chart(s *appSource, c *helm.Chart) []*model.Object {
	var opts helmOptions
	failedToLoad := c == nil && s.Chart == ""
	if !a.options(s, "helm", s.Helm, &opts) || failedToLoad {
		return nil
	}
	r := helm.Release{Chart: c, Name: path.Base(s.Chart), Version: s.TargetRevision.Text, At: s.doc}
	r.Release = cmp.Or(opts.ReleaseName, a.object.Name)
	r.Namespace = cmp.Or(opts.Namespace, a.spec.Destination.Namespace, "default")
	r.Helm = helm.OfArgoCD(a.target.Home.ArgoVersion())
	r.Kubernetes, r.View = a.capabilities(opts.capabilityOptions)
	r.APIs = opts.APIVersions
	r.CRDs = !opts.SkipCRDs
	r.SkipSchema = opts.SkipSchemaValidation
	if s.Chart != "" {
		r.VersionAt = s.doc.At("targetRevision")
	}
	var nameAt model.Place = a.object.At("metadata", "name")
	if opts.ReleaseName != "" {
		nameAt = s.doc.At("helm", "releaseName")
	}

	mark := a.Mark()
	a.checkHelmVersion(opts.Version, r.Helm, s.doc.At("helm", "version"))
	helm.CheckName(a.Job, r.Release, nameAt)
	r.Values = a.values(s, opts)
	if !a.CompleteSince(mark) {
		return nil
	}
	return helm.Render(a.Job, r)
}

// checkHelmVersion follows NewCmd in Argo CD's util/helm/cmd.go.
func (a *application) checkHelmVersion(asked string, bundled model.Version, at model.Place) {
	isBundled := asked == "v4" && bundled.Major == 4
	if asked != "" && asked != "v3" && !isBundled && !model.IsUnknown(asked) {
		a.Fail(at, "remove the field", "Argo CD does not support the Helm version %s", asked)
	}
}

// capabilityOptions are what a Helm or Kustomize source may tell charts in place
// of the cluster's own version and APIs.
type capabilityOptions struct {
	KubeVersion model.Value `json:"kubeVersion"`
	APIVersions []string    `json:"apiVersions"`
}

// capabilities returns the Kubernetes version that charts see, and the view whose
// CRDs they see. That is nil if the source lists the APIs itself.
func (a *application) capabilities(opts capabilityOptions) (model.Version, job.View) {
	version, isGiven := model.ParseVersion(opts.KubeVersion.Text)
	if !isGiven {
		version = a.target.Kubernetes
	}
	if len(opts.APIVersions) > 0 {
		return version, nil
	}
	return version, a.target.Cluster
}

// chartOptions returns what the helmCharts of a source's kustomization are rendered
// with. Argo CD tells Kustomize about the cluster, and a plugin's command does not.
func (a *application) chartOptions(s *appSource, byPlugin bool) kustomize.ChartOptions {
	version := a.target.Home.ArgoVersion()
	options := kustomize.ChartOptions{
		Helm:             helm.OfArgoCD(version),
		NamespaceReaches: !version.AtLeast(3, 3), // Argo CD 3.3 brought Kustomize 5.8.
		IsAssumed:        !version.Stated,
		Target:           a.spec.Destination.Namespace,
	}
	if !byPlugin {
		var opts capabilityOptions
		_ = json.Unmarshal(s.Kustomize, &opts) // What has the right type is enough.
		options.Kubernetes, options.View = a.capabilities(opts)
		options.APIs = opts.APIVersions
	}
	return options
}

var unescapedComma = regexp.MustCompile(`(^|[^\\]),`)

func (a *application) values(s *appSource, opts helmOptions) *helm.Values {
	block := s.doc.At("helm")
	values := &helm.Values{AddAt: block.At("valuesObject").Origin()}
	listed := map[string]bool{}
	for _, entry := range opts.ValueFiles {
		listed[path.Join(path.Dir(entry), path.Base(entry))] = true
	}
	for i, entry := range opts.ValueFiles {
		at := block.At("valueFiles", model.Index(i))
		t, names := a.valueFiles(s, entry, at, opts.IgnoreMissingValueFiles)
		for _, name := range names {
			if path.Base(name) != path.Base(entry) && listed[path.Join(path.Dir(entry), path.Base(name))] {
				continue // A glob leaves out what is listed by name.
			}
			if t.IsFile(name) {
				values.AddFile(a.Job, t, name, at)
			} else if !opts.IgnoreMissingValueFiles {
				mark := a.Mark()
				a.exists(func() { a.Open(t, at, "values file", name) })
				if s.repo.Guessed {
					a.Doubt(mark, job.OtherRepository)
				}
			}
		}
	}

	if len(opts.ValuesObject) > 0 && string(opts.ValuesObject) != "null" {
		values.AddJSON(opts.ValuesObject, values.AddAt)
	} else if opts.Values != "" {
		values.AddAt = block.At("values").Origin()
		if err := values.AddText(opts.Values, values.AddAt); err != nil {
			a.Fail(origin.FaultIn(block.At("values"), err), "correct the YAML", "helm.values is not valid: %s", err)
		}
	}

	for i, p := range opts.Parameters {
		text := a.expand(s, p.Value.Text)
		at := block.At("parameters", model.Index(i), "value")
		if !strings.HasPrefix(text, "{") || !strings.HasSuffix(text, "}") {
			// A match consumes the character before its comma, so a run needs two passes.
			text = unescapedComma.ReplaceAllString(unescapedComma.ReplaceAllString(text, `$1\,`), `$1\,`)
		}
		if err := values.Set(p.Name+"="+text, p.ForceString, at); err != nil {
			a.Fail(at, "correct the parameter", "parameter %s: %s", p.Name, err)
		}
	}
	for i, p := range opts.FileParameters {
		at := block.At("fileParameters", model.Index(i), "path")
		t, names := a.valueFiles(s, p.Path, at, false)
		for _, name := range names {
			if _, data, ok := a.Open(t, at, "file", name); ok {
				_ = values.SetLiteral(p.Name, string(data), at) // Only the name can be at fault, and Helm then says so.
			}
		}
	}
	return values
}

// valueFiles resolves an entry of valueFiles. It returns no names if the tree
// is not available.
func (a *application) valueFiles(s *appSource, entry string, at model.Place, mayBeAbsent bool) (*tree.Tree, []string) {
	t := s.repo.Tree
	name := ""
	variable, rest, _ := strings.Cut(entry, "/")
	sources, _ := a.spec.ActiveSources()
	switch i := slices.IndexFunc(sources, func(other model.AppSource) bool { return other.Ref != "" && "$"+other.Ref == variable }); {
	case strings.HasPrefix(entry, "https://") || strings.HasPrefix(entry, "http://"):
		t = a.Fetched(at, source.Ref{Kind: source.File, URL: entry})
		name = source.FileName
	case strings.Contains(entry, "://"):
		a.Gap(at, "check the source by other means", "values file %s is read by a Helm plugin, which is not run", source.Redact(entry))
		return nil, nil
	case i >= 0:
		name = job.CleanPath(a.expand(s, rest))
		repo, _ := a.repository(sources[i], at, name)
		t = repo.Tree
	case strings.HasPrefix(entry, "$") && !strings.Contains(variable, "ARGOCD_") && !a.resolvesWithoutRef(s, entry, mayBeAbsent):
		mark := a.Mark()
		a.Fail(at, "add a source with that ref", "values file %s refers to %s, but no source has that ref", entry, variable)
		if t == nil && len(a.spec.Sources) == 0 {
			a.Doubt(mark, "the chart, which is not in the cache, holds "+a.localFile(s, entry))
		}
		return nil, nil
	default:
		name = a.localFile(s, entry)
	}
	if t == nil || a.Unknown(at, "values file", name) {
		return nil, nil
	}
	if !isGlob(name) {
		return t, []string{name}
	}
	var names []string
	base, _ := doublestar.SplitPattern(name)
	for _, candidate := range t.Under(base) {
		if ok, _ := doublestar.Match(name, candidate); ok {
			names = append(names, candidate)
		}
	}
	if names == nil {
		return t, []string{name} // It is reported, or ignored, as missing.
	}
	return t, names
}

// localFile returns the name, in a source's own tree, of an entry of valueFiles.
func (a *application) localFile(s *appSource, entry string) string {
	expanded := a.expand(s, entry)
	if path.IsAbs(expanded) {
		return job.CleanPath(expanded)
	}
	return path.Join(s.dir, expanded)
}

// resolvesWithoutRef reports whether an entry such as $values/a.yaml works although
// no source has that ref. Argo CD looks for refs only under spec.sources
// (reposerver/repository/repository.go, resolveReferencedSources). Under
// spec.source, $values is an unset variable, so the entry means /a.yaml.
func (a *application) resolvesWithoutRef(s *appSource, entry string, mayBeAbsent bool) bool {
	if len(a.spec.Sources) > 0 {
		return false
	}
	name := a.localFile(s, entry)
	exists := s.repo.Tree != nil && s.repo.IsFile(name)
	return exists || mayBeAbsent || isGlob(name)
}

func isGlob(name string) bool { return strings.ContainsAny(name, "*?[") }

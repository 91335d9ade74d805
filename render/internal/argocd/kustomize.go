package argocd

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/pkg/util"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/kustomize"
)

// BuildOptionsKey is the key of argocd-cm that holds Kustomize's flags.
const BuildOptionsKey = "kustomize.buildOptions"

type kustomizeOptions struct {
	NamePrefix                string            `json:"namePrefix"`
	NameSuffix                string            `json:"nameSuffix"`
	Namespace                 string            `json:"namespace"`
	Version                   string            `json:"version"`
	Images                    []string          `json:"images"`
	CommonLabels              model.Values      `json:"commonLabels"`
	CommonAnnotations         model.Values      `json:"commonAnnotations"`
	CommonAnnotationsEnvsubst bool              `json:"commonAnnotationsEnvsubst"`
	ForceCommonLabels         bool              `json:"forceCommonLabels"`
	ForceCommonAnnotations    bool              `json:"forceCommonAnnotations"`
	LabelWithoutSelector      bool              `json:"labelWithoutSelector"`
	LabelIncludeTemplates     bool              `json:"labelIncludeTemplates"`
	Patches                   []types.Patch     `json:"patches"`
	Components                []string          `json:"components"`
	IgnoreMissingComponents   bool              `json:"ignoreMissingComponents"`
	Replicas                  []replicaOverride `json:"replicas"`
}

type replicaOverride struct {
	Name  string      `json:"name"`
	Count model.Value `json:"count"`
}

func (a *application) kustomization(s *appSource) []*model.Object {
	var opts kustomizeOptions
	if !a.options(s, "kustomize", s.Kustomize, &opts) || !a.mayAddMetadata(s, opts) {
		return nil
	}
	key := BuildOptionsKey
	if opts.Version != "" {
		key += "." + opts.Version
	}
	return a.build(s, a.edits(s, opts), func() (string, string, bool) {
		setting, known := a.target.Home.ArgoSetting(key)
		return setting.Value, key + " in argocd-cm", known
	})
}

// build runs Kustomize. flags returns its flags, what sets them and whether they
// are known; unknown ones are taken to allow what the kustomization does.
func (a *application) build(s *appSource, edits *kustomize.Edits, flags func() (text, setter string, known bool)) []*model.Object {
	return kustomize.Build(a.Job, kustomize.Options{
		Tree: s.repo.Tree, Dir: s.dir, Edits: edits, Kubernetes: a.target.Kubernetes,
		Forbids: func(feature kustomize.Feature) string {
			text, setter, known := flags()
			text = strings.ToLower(text)
			switch {
			case !known:
			case feature == kustomize.HelmCharts && !strings.Contains(text, "--enable-helm"):
				return setter + " lacks that flag"
			case feature == kustomize.FilesAbove && (!strings.Contains(text, "restrictor") || !strings.Contains(text, "none")):
				return setter + " does not lift Kustomize's load restriction"
			}
			return ""
		},
	})
}

// mayAddMetadata fails as kustomize edit does on a key that is set already.
func (a *application) mayAddMetadata(s *appSource, opts kustomizeOptions) bool {
	f, err := s.repo.Open(path.Join(s.dir, kustomize.FileIn(s.repo.Tree, s.dir)))
	if err != nil {
		return true // The build reports it.
	}
	k, mark := kustomize.Parse(a.Env, f), a.Mark()
	check := func(field, force string, added model.Values, present map[string]string) {
		for _, key := range added.Keys() {
			if _, ok := present[key]; ok {
				a.Fail(s.doc.At("kustomize", field, key), "set "+force+": true, or remove one of the two", "the kustomization already has %s in %s", key, field)
			}
		}
	}
	if !opts.ForceCommonLabels && !opts.LabelWithoutSelector {
		check("commonLabels", "forceCommonLabels", opts.CommonLabels, k.CommonLabels)
	}
	if !opts.ForceCommonAnnotations {
		check("commonAnnotations", "forceCommonAnnotations", opts.CommonAnnotations, k.CommonAnnotations)
	}
	return a.CompleteSince(mark)
}

func (a *application) edits(s *appSource, opts kustomizeOptions) *kustomize.Edits {
	e := &kustomize.Edits{Doc: s.doc.At("kustomize"), NamespaceKey: "namespace"}
	e.NamePrefix, e.NameSuffix, e.Namespace, e.Patches = opts.NamePrefix, opts.NameSuffix, opts.Namespace, opts.Patches
	e.Components = slices.DeleteFunc(opts.Components, func(c string) bool {
		return opts.IgnoreMissingComponents && !s.repo.IsDir(path.Join(s.dir, c))
	})
	for _, image := range opts.Images {
		e.Images = append(e.Images, parseImage(a.expand(s, image)))
	}
	for _, r := range opts.Replicas {
		count, _ := strconv.ParseInt(r.Count.Text, 10, 64)
		e.Replicas = append(e.Replicas, types.Replica{Name: r.Name, Count: count})
	}

	labels := opts.CommonLabels.Strings()
	for key, value := range labels {
		labels[key] = a.expand(s, value)
	}
	if opts.LabelWithoutSelector && len(labels) > 0 {
		e.Labels = []types.Label{{Pairs: labels, IncludeTemplates: opts.LabelIncludeTemplates}}
	} else {
		e.CommonLabels = labels
	}
	e.CommonAnnotations = opts.CommonAnnotations.Strings()
	for key, value := range e.CommonAnnotations {
		if opts.CommonAnnotationsEnvsubst {
			e.CommonAnnotations[key] = a.expand(s, value)
		}
	}
	return e
}

// parseImage reads the argument of kustomize edit set image.
func parseImage(arg string) types.Image {
	old, replacement, renamed := strings.Cut(arg, "=")
	if !renamed {
		replacement = arg
	}
	name, tag, digest := util.SplitImageName(replacement)
	if !renamed {
		return types.Image{Name: name, NewTag: tag, Digest: digest}
	}
	return types.Image{Name: old, NewName: name, NewTag: tag, Digest: digest}
}

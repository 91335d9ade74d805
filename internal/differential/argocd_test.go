//go:build oracle

package differential

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/synclint/synclint/internal/model"
)

type argoSource struct {
	Path, Ref, Chart  string
	Helm              argoHelm
	Kustomize         argoKustomize
	Directory, Plugin mapping
}

type argoHelm struct {
	ReleaseName, Namespace, KubeVersion, Values             string
	ValuesObject                                            mapping
	ValueFiles, APIVersions                                 []string
	IgnoreMissingValueFiles, SkipCrds, SkipSchemaValidation bool
	Parameters                                              []struct {
		Name, Value string
		ForceString bool
	}
	FileParameters []struct{ Name, Path string }
}

type argoKustomize struct {
	NamePrefix, NameSuffix, Namespace           string
	KubeVersion                                 string
	APIVersions                                 []string
	Images, Components                          []string
	CommonLabels, CommonAnnotations             map[string]string
	ForceCommonLabels, ForceCommonAnnotations   bool
	LabelWithoutSelector, LabelIncludeTemplates bool
	CommonAnnotationsEnvsubst                   bool
	IgnoreMissingComponents                     bool
	Patches                                     []any
	Replicas                                    []struct {
		Name  string
		Count any
	}
}

// An application runs the commands of Argo CD's repository server.
type application struct {
	checkout
	*model.Delivery
}

func (a application) render() ([]object, error) {
	var doc struct {
		Spec struct {
			Source         mapping
			Sources        []mapping
			SourceHydrator struct{ DrySource mapping }
		}
	}
	require.NoError(a.t, json.Unmarshal(a.Spec.JSON, &doc))
	sources := doc.Spec.Sources
	if dry := doc.Spec.SourceHydrator.DrySource; dry != nil {
		sources = []mapping{dry}
	} else if len(sources) == 0 {
		sources = []mapping{doc.Spec.Source}
	}
	var all []object
	for _, fields := range sources {
		objects, err := a.renderSource(a.overridden(fields))
		if err != nil {
			return nil, err
		}
		for _, o := range objects {
			all = append(slices.DeleteFunc(all, func(earlier object) bool { return keyOf(earlier) == keyOf(o) }), o)
		}
	}
	return slices.DeleteFunc(all, argoNeverApplies), nil
}

// overridden applies the source's override files as JSON merge patches.
func (a application) overridden(fields mapping) argoSource {
	dir, _ := fields["path"].(string)
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + a.Name + ".yaml"} {
		if data, err := os.ReadFile(a.path(dir, name)); err == nil {
			var patch mapping
			require.NoError(a.t, yaml.Unmarshal(data, &patch))
			fields = merged(fields, patch)
		}
	}
	var source argoSource
	require.NoError(a.t, yaml.Unmarshal(a.marshal(fields), &source))
	return source
}

// merged merges maps by key, and lets top replace anything else.
func merged(bottom, top mapping) mapping {
	out := mapping{}
	maps.Copy(out, bottom)
	for key, value := range top {
		if inner, ok := value.(mapping); ok {
			below, _ := out[key].(mapping)
			value = merged(below, inner)
		}
		out[key] = value
	}
	return out
}

func (a application) renderSource(s argoSource) ([]object, error) {
	switch {
	case s.Path == "" && s.Ref != "" && s.Chart == "":
		return nil, nil
	case s.Chart != "" || len(s.Directory)+len(s.Plugin) > 0:
		return nil, errNoProgram
	case a.kustomization(s.Path) != "":
		return a.kustomize(s.Path, s.Kustomize)
	case a.has(s.Path, "Chart.yaml"):
		return a.chart(s.Path, s.Helm)
	}
	return nil, errNoProgram
}

func (a application) expand(s string) string {
	return os.Expand(s, func(name string) string {
		return map[string]string{"ARGOCD_APP_NAME": a.Name, "ARGOCD_APP_NAMESPACE": a.Target, "$": "$"}[name]
	})
}

// kustomize follows Build in Argo CD's util/kustomize/kustomize.go.
func (a application) kustomize(dir string, k argoKustomize) ([]object, error) {
	var edits [][]string
	for field, value := range map[string]string{"nameprefix": k.NamePrefix, "namesuffix": k.NameSuffix, "namespace": k.Namespace} {
		if value != "" {
			edits = append(edits, []string{"set", field, "--", value})
		}
	}
	for _, image := range k.Images {
		edits = append(edits, []string{"set", "image", a.expand(image)})
	}
	for _, r := range k.Replicas {
		edits = append(edits, []string{"set", "replicas", fmt.Sprintf("%s=%v", r.Name, r.Count)})
	}
	for key, value := range k.CommonLabels {
		edits = append(edits, []string{
			"add", "label", key + ":" + a.expand(value), option("force", k.ForceCommonLabels),
			option("without-selector", k.LabelWithoutSelector), option("include-templates", k.LabelIncludeTemplates),
		})
	}
	for key, value := range k.CommonAnnotations {
		if k.CommonAnnotationsEnvsubst {
			value = a.expand(value)
		}
		edits = append(edits, []string{"add", "annotation", key + ":" + value, option("force", k.ForceCommonAnnotations)})
	}
	for _, component := range k.Components {
		if !k.IgnoreMissingComponents || a.has(dir, component) {
			edits = append(edits, []string{"add", "component", component})
		}
	}
	for _, edit := range edits {
		if _, err := a.run(a.path(dir), "kustomize", append([]string{"edit"}, edit...)...); err != nil {
			return nil, err
		}
	}
	if len(k.Patches) > 0 {
		a.appendPatches(a.kustomization(dir), k.Patches)
	}
	if len(a.Charts) > 0 && !a.argoVersion(a.Delivery).AtLeast(3, 3) {
		return nil, errNoProgram // Its Kustomize is older than 5.8.
	}
	options := []string{option("helm-kube-version", cmp.Or(k.KubeVersion, a.Cluster.Kubernetes.String()))}
	for _, api := range a.apis(k.APIVersions) {
		options = append(options, option("helm-api-versions", api))
	}
	return a.kustomizeBuild(a.path(dir), options...)
}

// apis returns the APIs that a source lists, or else those of the cluster.
func (a application) apis(listed []string) []string {
	if len(listed) > 0 {
		return listed
	}
	return servedAPIs(a.Cluster)
}

func option(name string, value any) string { return fmt.Sprintf("--%s=%v", name, value) }

func (a application) appendPatches(file string, patches []any) {
	data, err := os.ReadFile(file)
	require.NoError(a.t, err)
	var fields mapping
	require.NoError(a.t, yaml.Unmarshal(data, &fields))
	own, _ := fields["patches"].([]any)
	fields["patches"] = append(own, patches...)
	require.NoError(a.t, os.WriteFile(file, a.marshal(fields), 0o600))
}

// chart follows helmTemplate in Argo CD's reposerver/repository/repository.go.
func (a application) chart(dir string, h argoHelm) ([]object, error) {
	args := []string{
		option("name-template", cmp.Or(h.ReleaseName, a.Name)), option("namespace", cmp.Or(h.Namespace, a.Target)),
		option("kube-version", cmp.Or(h.KubeVersion, a.Cluster.Kubernetes.String())),
		option("include-crds", !h.SkipCrds), option("skip-schema-validation", h.SkipSchemaValidation),
	}
	for _, api := range a.apis(h.APIVersions) {
		args = append(args, option("api-versions", api))
	}
	for _, name := range h.ValueFiles {
		file := a.resolve(dir, name)
		if matches, _ := filepath.Glob(a.path(file)); strings.Contains(name, "*") && matches != nil {
			for _, match := range matches {
				if !slices.ContainsFunc(h.ValueFiles, func(listed string) bool { return a.path(a.resolve(dir, listed)) == match }) {
					args = append(args, option("values", match))
				}
			}
		} else if a.has(file) || !h.IgnoreMissingValueFiles {
			args = append(args, option("values", a.path(file)))
		}
	}
	inline := []byte(h.Values)
	if h.ValuesObject != nil {
		inline = a.marshal(h.ValuesObject)
	}
	args = append(args, option("values", a.scratch(inline)))
	for _, p := range h.Parameters {
		value, how := a.expand(p.Value), "set"
		if !strings.HasPrefix(value, "{") || !strings.HasSuffix(value, "}") {
			value = strings.ReplaceAll(value, ",", `\,`)
		}
		if p.ForceString {
			how = "set-string"
		}
		args = append(args, option(how, p.Name+"="+value))
	}
	for _, p := range h.FileParameters {
		args = append(args, option("set-file", p.Name+"="+a.path(a.resolve(dir, p.Path))))
	}
	out, err := a.helmTemplate(dir, args...)
	if err != nil {
		return nil, err
	}
	return decodeAll(out)
}

// resolve finds a values file. Every ref is this repository, or the delivery
// would have a gap.
func (a application) resolve(dir, name string) string {
	if strings.HasPrefix(name, "$") && !strings.HasPrefix(name, "$ARGOCD_") {
		_, rest, _ := strings.Cut(name, "/")
		name = "/" + rest
	}
	if path.IsAbs(name) {
		return a.expand(name)
	}
	return path.Join(dir, a.expand(name))
}

func argoNeverApplies(o object) bool {
	if own := annotation(o, "argocd.argoproj.io/hook"); own != "" {
		return own == "Skip"
	}
	hooks := annotation(o, "helm.sh/hook")
	return hooks != "" && !strings.Contains(hooks, "install") && !strings.Contains(hooks, "upgrade") && !strings.Contains(hooks, "delete")
}

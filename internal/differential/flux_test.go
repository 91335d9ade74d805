//go:build oracle

package differential

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/synclint/synclint/internal/model"
)

type reference struct {
	Kind, Namespace, Name, ValuesKey, TargetPath string
	Literal                                      bool
}

// find returns the object that a delivery's spec refers to, or an empty one.
func (r reference) find(d *model.Delivery) *model.Object {
	objects := slices.Clone(d.Home.Existing)
	for _, other := range d.Home.Deliveries {
		objects = append(objects, other.Objects...)
	}
	for _, o := range objects {
		if o.Kind == r.Kind && o.Namespace == cmp.Or(r.Namespace, d.Namespace) && o.Name == r.Name {
			return o
		}
	}
	return &model.Object{}
}

// data returns the entries of a ConfigMap or Secret, once it has been copied.
func (r reference) data(d *model.Delivery) map[string]string {
	o := r.find(d)
	if namespace, name, ok := strings.Cut(o.Annotation("fluxcd.controlplane.io/copyFrom"), "/"); ok {
		o = reference{Kind: r.Kind, Namespace: namespace, Name: name}.find(d)
	}
	return o.Data()
}

// fluxBuild runs flux build. With no cluster to ask that ignores substituteFrom,
// so the variables are handed to it inline.
func (c checkout) fluxBuild(d *model.Delivery) ([]object, error) {
	var doc struct {
		Spec struct {
			Path      string
			SourceRef reference
			PostBuild struct {
				SubstituteStrategy string
				Substitute         map[string]string
				SubstituteFrom     []reference
			}
		}
	}
	var spec mapping
	if json.Unmarshal(d.Spec.JSON, &doc) != nil || json.Unmarshal(d.Spec.JSON, &spec) != nil || doc.Spec.SourceRef.Kind != "GitRepository" {
		return nil, errNoProgram
	}
	variables := map[string]string{}
	if doc.Spec.PostBuild.SubstituteStrategy == "Always" {
		variables["unused"] = "flux 2.8 substitutes only if a variable is defined"
	}
	for _, from := range doc.Spec.PostBuild.SubstituteFrom {
		maps.Copy(variables, from.data(d))
	}
	maps.Copy(variables, doc.Spec.PostBuild.Substitute)
	if len(variables) > 0 {
		require.NoError(c.t, unstructured.SetNestedStringMap(spec, variables, "spec", "postBuild", "substitute"))
	}
	require.NoError(c.t, unstructured.SetNestedField(spec, d.Namespace, "metadata", "namespace"))
	spec["apiVersion"] = "kustomize.toolkit.fluxcd.io/v1"

	_, err := os.Stat(c.path(doc.Spec.Path))
	if root := d.Parent.Path; err != nil && d.AppliedByHand() && strings.HasSuffix(root, "/"+path.Clean(doc.Spec.Path)) {
		doc.Spec.Path = root // The repository is kept in a directory of this one.
	}
	source, _ := model.SpecOf[struct {
		Sparse []string `json:"sparseCheckout"`
	}](doc.Spec.SourceRef.find(d))
	c.keepArtifact(source.Sparse)
	objects, err := c.objects(c.top, "flux", "build", "kustomization", d.Name, "--dry-run",
		option("namespace", d.Namespace), option("path", c.path(path.Join("/", doc.Spec.Path))), option("kustomization-file", c.scratch(c.marshal(spec))))
	for _, o := range objects {
		unstructured.RemoveNestedField(o.Object, "metadata", "labels", "kustomize.toolkit.fluxcd.io/name")
		unstructured.RemoveNestedField(o.Object, "metadata", "labels", "kustomize.toolkit.fluxcd.io/namespace")
		unstructured.RemoveNestedField(o.Object, "metadata", "annotations", "config.kubernetes.io/origin")
	}
	return objects, err
}

// keepArtifact removes what source-controller leaves out, which flux build reads.
func (c checkout) keepArtifact(sparse []string) {
	rules := []string{"--exclude=.github/", "--exclude=.sops.yaml"}
	if c.git("ls-files", "*.sourceignore") != "" {
		rules = []string{"--exclude-per-directory=.sourceignore"}
	}
	for i, dir := range sparse {
		if i == 0 {
			rules = append(rules, "--exclude=/*")
		}
		rules = append(rules, "--exclude=!/"+dir)
	}
	for name := range strings.SplitSeq(c.git(append([]string{"ls-files", "-z", "--cached", "--ignored"}, rules...)...), "\x00") {
		if name != "" {
			require.NoError(c.t, os.Remove(c.path(name)))
		}
	}
}

type releaseSpec struct {
	ReleaseName, TargetNamespace, PostRenderStrategy string

	Chart struct {
		Spec struct {
			Chart       string
			SourceRef   reference
			ValuesFiles []string
		}
	}
	Install, Upgrade, Rollback, Uninstall struct {
		CRDs         string
		DisableHooks bool
	}
	Test struct {
		Enable  bool
		Filters []testFilter
	}
	ValuesFrom    []reference
	Values        mapping
	PostRenderers []struct{ Kustomize mapping }
}

type testFilter struct {
	Name    string
	Exclude bool
}

// helmRelease does with helm and kustomize what helm-controller does with their
// libraries.
func (c checkout) helmRelease(d *model.Delivery) ([]object, error) {
	var doc struct{ Spec releaseSpec }
	if json.Unmarshal(d.Spec.JSON, &doc) != nil || doc.Spec.Chart.Spec.SourceRef.Kind != "GitRepository" {
		return nil, errNoProgram
	}
	spec, chart := doc.Spec, doc.Spec.Chart.Spec.Chart
	if err := c.replaceValues(chart, spec.Chart.Spec.ValuesFiles); err != nil {
		return nil, err
	}
	args := []string{
		option("name-template", spec.releaseName(d.Name)), option("namespace", cmp.Or(spec.TargetNamespace, d.Namespace)),
		option("kube-version", d.Cluster.Kubernetes), option("skip-tests", !spec.Test.Enable),
	}
	for _, from := range spec.ValuesFrom {
		text, found := from.data(d)[cmp.Or(from.ValuesKey, "values.yaml")]
		switch {
		case !found:
		case from.TargetPath == "":
			args = append(args, option("values", c.scratch([]byte(text))))
		case from.Literal && d.Home.Flux.Version.AtLeast(2, 9):
			args = append(args, option("set-literal", from.TargetPath+"="+text))
		default:
			args = append(args, option("set", from.TargetPath+"="+text))
		}
	}
	for _, api := range servedAPIs(d.Cluster) {
		args = append(args, option("api-versions", api))
	}
	args = append(args, option("values", c.scratch(c.marshal(spec.Values))))
	out, err := c.helmTemplate(chart, args...)
	if err != nil {
		return nil, err
	}
	v := d.Home.Flux.HelmController
	skipsHooks := slices.Contains([][3]int{{1, 5, 4}, {1, 5, 5}}, [3]int{v.Major, v.Minor, v.Patch}) || spec.PostRenderStrategy == "nohooks"
	objects, err := c.postRender(out, spec, d.Home.Flux.Version.AtLeast(2, 8) && !skipsHooks)
	objects = slices.DeleteFunc(objects, spec.disables)
	if err != nil || spec.Install.CRDs == "Skip" {
		return objects, err
	}
	crds, err := c.objects(c.path(chart), helm4, "show", "crds", ".") // Helm 3 prints no separators.
	return append(objects, crds...), err
}

// disables reports whether an object is a hook, and only of actions that run none.
func (s releaseSpec) disables(o object) bool {
	hooks := annotation(o, "helm.sh/hook")
	for action, disabled := range map[string]bool{
		"install": s.Install.DisableHooks, "upgrade": s.Upgrade.DisableHooks,
		"rollback": s.Rollback.DisableHooks, "delete": s.Uninstall.DisableHooks,
		"test": !s.Test.Enable || slices.Contains(s.Test.Filters, testFilter{o.GetName(), true}),
	} {
		if strings.Contains(hooks, action) && !disabled {
			return false
		}
	}
	return hooks != ""
}

func (s releaseSpec) releaseName(name string) string {
	if s.TargetNamespace != "" {
		name = s.TargetNamespace + "-" + name
	}
	if name = cmp.Or(s.ReleaseName, name); len(name) > 53 {
		sum := sha256.Sum256([]byte(name))
		return fmt.Sprintf("%s-%x", name[:40], sum[:6])
	}
	return name
}

// replaceValues packages a chart as source-controller does under valuesFiles.
func (c checkout) replaceValues(chart string, files []string) error {
	if len(files) == 0 {
		return nil
	}
	var values mapping
	for _, file := range files {
		data, err := os.ReadFile(c.path(file))
		if err != nil {
			return err
		}
		var layer mapping
		require.NoError(c.t, yaml.Unmarshal(data, &layer))
		values = merged(values, layer)
	}
	return os.WriteFile(c.path(chart, "values.yaml"), c.marshal(values), 0o600)
}

// postRender passes a chart's output through Kustomize: once for the origin
// labels that helm-controller always adds, and once for each post-renderer.
func (c checkout) postRender(manifests []byte, spec releaseSpec, withHooks bool) ([]object, error) {
	dir := c.t.TempDir()
	var hooks []object
	for i, renderer := range append([]struct{ Kustomize mapping }{{}}, spec.PostRenderers...) {
		kustomization := merged(renderer.Kustomize, mapping{"resources": []string{"all.yaml"}})
		require.NoError(c.t, os.WriteFile(filepath.Join(dir, "all.yaml"), manifests, 0o600))
		require.NoError(c.t, os.WriteFile(filepath.Join(dir, "kustomization.yaml"), c.marshal(kustomization), 0o600))
		var err error
		if manifests, err = c.run(dir, "kustomize", "build"); err != nil {
			return nil, err
		}
		if i == 0 && !withHooks {
			manifests, hooks = splitHooks(c, manifests)
		}
	}
	objects, err := decodeAll(manifests)
	return append(objects, hooks...), err
}

func splitHooks(c checkout, manifests []byte) (rest []byte, hooks []object) {
	objects, err := decodeAll(manifests)
	require.NoError(c.t, err)
	var others []string
	for _, o := range objects {
		if annotation(o, "helm.sh/hook") != "" {
			hooks = append(hooks, o)
		} else {
			others = append(others, string(c.marshal(o.Object)))
		}
	}
	return []byte(strings.Join(others, "---\n")), hooks
}

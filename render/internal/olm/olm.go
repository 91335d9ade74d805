// Package olm reads OLM bundles, and finds the Deployments that they were
// generated from.
package olm

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"sigs.k8s.io/kustomize/api/pkg/util"

	"github.com/synclint/synclint/internal/kinds"
	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/kustomize"
	"github.com/synclint/synclint/render/internal/manifest"
	"github.com/synclint/synclint/render/internal/origin"
)

// A Bundle is a directory with one version of an operator.
type Bundle struct {
	Dir, Package string
	Reason       string
	csvFile      string
}

// At returns the bundle that a ClusterServiceVersion's file belongs to. Any
// other CSV is a generator's input.
func At(env *job.Env, csvFile string) (Bundle, bool) {
	t := env.Tree
	dir := path.Dir(csvFile)
	parent := path.Dir(dir)
	if f, err := t.Open(path.Join(parent, "metadata/annotations.yaml")); err == nil && path.Base(dir) == "manifests" {
		name := env.Files.Doc(f, 1).Text("annotations", "operators.operatorframework.io.bundle.package.v1")
		return Bundle{parent, name, "it holds manifests and metadata/annotations.yaml", csvFile}, true
	}
	for _, base := range t.ReadDir(parent) {
		if f, err := t.Open(path.Join(parent, base)); err == nil && strings.HasSuffix(base, ".package.yaml") && dir != "." {
			return Bundle{dir, env.Files.Doc(f, 1).Text("packageName"), "it is a version of the package in " + base, csvFile}, true
		}
	}
	return Bundle{}, false
}

// Current reports for each bundle whether it has the highest version among its
// siblings of the same package. Variants share a version, and so all count.
func Current(env *job.Env, bundles []Bundle) []bool {
	type line struct{ parent, name string }
	lineOf := func(b Bundle) line { return line{path.Dir(b.Dir), b.Package} }
	versions := make([]*semver.Version, len(bundles))
	highest := map[line]*semver.Version{}
	for i, b := range bundles {
		versions[i] = b.version(env)
		v := versions[i]
		top := highest[lineOf(b)]
		if v != nil && (top == nil || v.GreaterThan(top)) {
			highest[lineOf(b)] = v
		}
	}
	current := make([]bool, len(bundles))
	for i, b := range bundles {
		current[i] = versions[i] == nil || versions[i].Equal(highest[lineOf(b)])
	}
	return current
}

// version returns the CSV's version, or nil. A directory that is named for it
// saves parsing the CSV, of which a catalogue has hundreds.
func (b Bundle) version(env *job.Env) *semver.Version {
	v, err := semver.StrictNewVersion(strings.TrimPrefix(path.Base(b.Dir), "v"))
	if f, missing := env.Tree.Open(b.csvFile); err != nil && missing == nil {
		v, _ = semver.NewVersion(env.Files.Doc(f, 1).Text("spec", "version"))
	}
	return v
}

type podSpec struct {
	Template struct {
		Spec struct {
			Containers []struct {
				Image string `json:"image"`
			} `json:"containers"`
		} `json:"spec"`
	} `json:"template"`
}

type csvSpec struct {
	Install struct {
		Spec struct {
			Deployments []struct {
				Name string  `json:"name"`
				Spec podSpec `json:"spec"`
			} `json:"deployments"`
		} `json:"spec"`
	} `json:"install"`
}

// Render fills j with a bundle's objects, and returns its CSV. That is nil if
// the bundle runs nothing. anywhere finds the Deployments of a name.
func Render(j *job.Job, b Bundle, current bool, anywhere func(name string) []*model.Object) (*model.Object, *model.BundleSpec) {
	var csv *model.Object
	dir := path.Dir(b.csvFile)
	for _, base := range j.Tree.ReadDir(dir) {
		f, err := j.Tree.Open(path.Join(dir, base))
		isManifest := manifest.IsYAML(base) || path.Ext(base) == ".json"
		if err != nil || !isManifest {
			continue
		}
		j.Read(f)
		if _, err := manifest.Read(j.Env, f); err != nil {
			j.FileError(nil, "file", path.Join(dir, base), f, err)
		}
		for _, o := range manifest.Objects(j.Env, f) {
			job.Describe(o, kinds.Lookup(o.GroupKind), "", nil)
			if o.GroupKind == model.CSVKind {
				csv = o
			} else {
				j.Objects = append(j.Objects, o)
			}
		}
	}
	if csv == nil {
		return nil, nil
	}
	spec, _ := model.SpecOf[csvSpec](csv)
	deployments := spec.Install.Spec.Deployments
	if len(deployments) == 0 {
		return nil, nil
	}

	bundle := &model.BundleSpec{Package: b.Package, Current: current, Sources: map[string][]*model.Object{}}
	if !current {
		return csv, bundle // The sources have moved on since it was generated.
	}
	j.At = csv.At("metadata", "name")
	built := buildProject(j, b)
	for _, d := range deployments {
		sources := slices.DeleteFunc(slices.Clone(built), func(o *model.Object) bool { return o.GroupKind != model.DeploymentKind || o.Name != d.Name })
		if len(sources) == 0 {
			sources = slices.DeleteFunc(anywhere(d.Name), func(o *model.Object) bool {
				other, _ := model.SpecOf[podSpec](o)
				return !slices.ContainsFunc(other.images(), func(image string) bool { return slices.Contains(d.Spec.images(), image) })
			})
		}
		bundle.Sources[d.Name] = sources
	}
	return csv, bundle
}

// images lists the containers' images without their tags.
func (p podSpec) images() []string {
	var names []string
	for _, c := range p.Template.Spec.Containers {
		name, _, _ := util.SplitImageName(c.Image)
		names = append(names, name)
	}
	return names
}

// buildProject builds what operator-sdk generates a bundle from.
func buildProject(j *job.Job, b Bundle) []*model.Object {
	for project := b.Dir; ; project = path.Dir(project) {
		for _, dir := range []string{"config/manifests/" + path.Base(b.Dir), "config/manifests", "config/default"} {
			dir = path.Join(project, dir)
			if kustomize.FileIn(j.Tree, dir) == "" {
				continue
			}
			// Nothing delivers this build, so its faults are not the bundle's.
			scratch := &job.Job{Env: j.Env, Context: j.Context, At: j.At}
			objects := kustomize.Build(scratch, kustomize.Options{Tree: j.Tree, Dir: dir, Kubernetes: model.DefaultKubernetes})
			j.Inputs = append(j.Inputs, scratch.Inputs...)
			job.Anchor(objects, j.At)
			if len(objects) > 0 {
				return objects
			}
			j.Caveat(nil, "make kustomize build succeed there", "it is not compared with %s, which cannot be built", dir)
		}
		if project == "." {
			return nil
		}
	}
}

// Installs returns the package that a Subscription or a ClusterExtension
// installs, or "" for any other object.
func Installs(o *model.Object) string {
	if (o.Kind != "Subscription" || o.Group != model.CSVKind.Group) && o.Kind != "ClusterExtension" {
		return ""
	}
	doc := origin.Untraced(o.JSON).At("spec")
	return cmp.Or(doc.Text("name"), doc.Text("source", "catalog", "packageName"))
}

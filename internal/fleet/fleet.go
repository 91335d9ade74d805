// Package fleet generates GitOps repositories of any size with known faults,
// for tests and benchmarks.
package fleet

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"text/template"

	"github.com/rogpeppe/go-internal/txtar"
)

// The templates' delimiters are << >>, so that charts can keep theirs.
//
//go:embed templates
var templates embed.FS

// A style is one way to deliver an application.
type style struct {
	name string
	// rule is what its fault breaks, and script how CI would render it.
	rule, script string
}

var styles = []style{
	{"argocd-kustomize", "namespace-metadata", "kustomize build apps/APP"},
	{"argocd-helm", "pod-metadata", "helm template APP charts/worker -n APP -f apps/APP/values.yaml"},
	{"flux-kustomize", "pod-security", "kustomize build apps/APP"},
	{"flux-helm", "impersonation-rbac", "kustomize build apps/APP && helm template APP charts/worker -n APP --set podLabels.owner=APP"},
}

// A Fault is a finding that an application must give.
type Fault struct{ Rule, App string }

// A Fleet is a repository and a change to it.
type Fleet struct {
	// Files is the repository, and Faults what is wrong with it.
	Files  map[string]string
	Faults []Fault
	// Change replaces files, and adds the fault Added.
	Change map[string]string
	Added  Fault
	// Scripts render each application with the real programs.
	Scripts []string
}

// Generate returns a fleet of apps applications, one in 32 of them faulty.
func Generate(apps int, seed uint64) (*Fleet, error) { return generate("common", styles, apps, seed) }

// Releases returns a fleet of Argo CD applications that share one chart, whose
// templates are all in a library chart.
func Releases(apps int) (*Fleet, error) {
	release := style{"library-release", "namespace-metadata", "helm template APP charts/app -n APP -f apps/APP/values.yaml"}
	return generate("library-chart", []style{release}, apps, 1)
}

// Definitions returns one application, whose chart holds 3 MB of CRDs.
func Definitions() (*Fleet, error) {
	chart := style{"crd-chart", "namespace-metadata", "helm template APP charts/operator -n APP --include-crds"}
	return generate("config", []style{chart}, 1, 1)
}

// Large returns one kustomization with patches, and that many Deployments in one
// file. If faulty is set, each Deployment has a fault.
func Large(objects int, faulty bool) (*Fleet, error) {
	const app = "large"
	f := &Fleet{Files: map[string]string{}, Scripts: []string{"kustomize build apps/" + app}}
	if faulty {
		f.Faults = slices.Repeat([]Fault{{"pod-metadata", app}}, objects)
	}
	return f, errors.Join(
		expand(f.Files, "config", data{}),
		expand(f.Files, "large-kustomization", data{App: app, Faulty: faulty, Count: objects}),
	)
}

// generate returns the files of the template shared, and applications in the styles.
func generate(shared string, styles []style, apps int, seed uint64) (*Fleet, error) {
	f := &Fleet{Files: map[string]string{}, Change: map[string]string{}}
	if err := errors.Join(expand(f.Files, "config", data{}), expand(f.Files, shared, data{})); err != nil {
		return nil, err
	}
	// The application of rank 0 is the one that the change breaks.
	for i, rank := range rand.New(rand.NewPCG(seed, 0)).Perm(apps) {
		name := fmt.Sprintf("app-%05d", i)
		s := styles[i%len(styles)]
		faulty := rank > 0 && rank <= apps/32
		if err := expand(f.Files, s.name, data{App: name, Faulty: faulty}); err != nil {
			return nil, err
		}
		if faulty {
			f.Faults = append(f.Faults, Fault{s.rule, name})
		}
		if rank == 0 {
			f.Added = Fault{s.rule, name}
			if err := expand(f.Change, s.name, data{App: name, Faulty: true}); err != nil {
				return nil, err
			}
		}
		f.Scripts = append(f.Scripts, strings.ReplaceAll(s.script, "APP", name))
	}
	return f, nil
}

// data is what a template is filled with.
type data struct {
	App    string
	Faulty bool
	Count  int
}

var functions = template.FuncMap{"mod": func(a, b int) int { return a % b }}

// expand adds the files of one template, which is an archive in the txtar format.
func expand(files map[string]string, name string, with data) error {
	name += ".txtar"
	t, err := template.New(name).Delims("<<", ">>").Funcs(functions).ParseFS(templates, "templates/parts.tpl", path.Join("templates", name))
	if err != nil {
		return err
	}
	var text bytes.Buffer
	if err := t.Execute(&text, with); err != nil {
		return err
	}
	for _, f := range txtar.Parse(text.Bytes()).Files {
		files[f.Name] = string(f.Data)
	}
	return nil
}

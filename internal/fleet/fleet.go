// Package fleet generates a GitOps repository of any size with known faults,
// for tests and benchmarks.
package fleet

import (
	"embed"
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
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
func Generate(apps int, seed uint64) (*Fleet, error) {
	f := &Fleet{}
	var err error
	if f.Files, err = expand("common", "", false); err != nil {
		return nil, err
	}
	for i, rank := range rand.New(rand.NewPCG(seed, 0)).Perm(apps) {
		name, s := fmt.Sprintf("app-%05d", i), styles[i%len(styles)]
		faulty := rank > 0 && rank <= apps/32
		files, err := expand(s.name, name, faulty)
		if err == nil && rank == 0 {
			f.Added = Fault{s.rule, name}
			f.Change, err = expand(s.name, name, true)
		}
		if err != nil {
			return nil, err
		}
		if maps.Copy(f.Files, files); faulty {
			f.Faults = append(f.Faults, Fault{s.rule, name})
		}
		f.Scripts = append(f.Scripts, strings.ReplaceAll(s.script, "APP", name))
	}
	return f, nil
}

// expand fills in the files of one template, which is an archive in the txtar format.
func expand(name, app string, faulty bool) (map[string]string, error) {
	t, err := template.New(name+".txtar").Delims("<<", ">>").ParseFS(templates, "templates/parts.tpl", path.Join("templates", name+".txtar"))
	var text strings.Builder
	if err == nil {
		err = t.Execute(&text, struct {
			App    string
			Faulty bool
		}{app, faulty})
	}
	files := map[string]string{}
	for _, f := range txtar.Parse([]byte(text.String())).Files {
		files[f.Name] = string(f.Data)
	}
	return files, err
}

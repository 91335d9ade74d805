package flux

import (
	"fmt"
	"slices"

	"github.com/fluxcd/pkg/envsubst"

	"github.com/synclint/synclint/internal/model"
)

// An undefinedVariable is one that has neither a value nor a default where it is used.
type undefinedVariable struct {
	name string
	at   model.Place
}

// firstUndefined returns the variable at which a strict substitution stops, or "".
func (r *reconciler) firstUndefined(template *envsubst.Template, v variables) string {
	last := ""
	_, err := template.Execute(func(name string) (string, bool) {
		last = name
		return r.lookup(v, name)
	})
	if err == nil {
		return ""
	}
	return last
}

// checkStrict fails on undefined variables, as Flux does from 2.9 on. Earlier
// versions leave them empty.
func (r *reconciler) checkStrict(undefined []undefinedVariable) {
	if len(undefined) == 0 {
		return
	}
	settings := r.target.Home.Flux()
	strictness := "the gate StrictPostBuildSubstitutions"
	strict, gated := settings.Kustomize.Gate("StrictPostBuildSubstitutions")
	if !gated {
		strictness = "Flux 2.9"
		strict = settings.Version.AtLeast(2, 9)
	}
	if !strict {
		return
	}
	mark := r.Mark()
	for _, u := range undefined {
		help := "define it, give it a default as in ${" + u.name + ":=value}, or escape it as $${" + u.name + "}"
		r.Fail(u.at, help, "variable %s has no value and no default, which %s refuses", u.name, strictness)
	}
	if gated || settings.Version.Stated {
		return
	}
	r.Doubt(mark, "the cluster runs an older Flux")

	// So many usually have one cause, such as a ConfigMap that is not named, and
	// none is proven. The first then stands for all.
	const many = 4
	if len(undefined) >= many {
		first := len(r.Failures) - len(undefined)
		r.Failures = slices.Delete(r.Failures, first+1, len(r.Failures))
		r.Failures[first].Cause += fmt.Sprintf(" (%d more objects have such variables)", len(undefined)-1)
	}
}

package discover

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/origin"
)

var (
	// token matches what an installer such as kubefirst's, or Backstage, fills in.
	token = regexp.MustCompile(`<[A-Z][A-Z0-9_-]+>|\$\{\{.*?\}\}`)
	// bracedToken would be a parameter in an ApplicationSet.
	bracedToken = regexp.MustCompile(`\{\{ *[A-Z][A-Z0-9_]+ *\}\}`)
	// tokenLine matches one that stands for whole lines of a block.
	tokenLine = regexp.MustCompile(`(?m)^\s*<[A-Z][A-Z0-9_-]+>\s*$`)
)

// skipTemplates leaves out the Applications that are no more than templates of
// one, which no API server would accept as they stand.
func skipTemplates(j *job.Job) {
	j.Objects = slices.DeleteFunc(j.Objects, func(o *model.Object) bool {
		at, found := findToken(o)
		if found {
			j.Gap(at, "lint the repository that the template is filled into", "%s is a template that an installer fills in", o.ID)
		}
		return found
	})
}

// findToken returns the place in an Application or a set that an installer has yet to fill in.
func findToken(o *model.Object) (origin.Doc, bool) {
	isSet := o.GroupKind == model.ApplicationSetKind
	isArgo := isSet || o.GroupKind == model.ApplicationKind
	if !isArgo || !mayHoldToken(o.JSON) {
		return origin.Doc{}, false
	}
	app := origin.Of(o)
	if isSet {
		app = app.At("spec", "template")
	}
	for _, field := range []model.Path{{"metadata", "name"}, {"spec", "destination", "namespace"}, {"spec", "source", "repoURL"}, {"spec", "source", "path"}} {
		text := app.Text(field...)
		hasBracedToken := !isSet && bracedToken.MatchString(text)
		if hasBracedToken || token.MatchString(text) {
			return app.At(field...), true
		}
	}
	for _, field := range []model.Path{{"spec", "destination", "namespace"}, {"spec", "source", "path"}} {
		if strings.Contains(app.Text(field...), "${") {
			return app.At(field...), true
		}
	}
	return app.Search(tokenLine.MatchString)
}

// mayHoldToken spares most objects being parsed again. JSON may escape "<".
func mayHoldToken(data []byte) bool {
	return bytes.ContainsAny(data, `<$\`) || bytes.Contains(data, []byte("{{"))
}

// fluxVariable matches ${NAME} with or without a default, and the escaped form $${NAME}.
var fluxVariable = regexp.MustCompile(`\$?\$\{\w+[^}"\\]*\}`)

// versionDefault matches an apiVersion that ends in a variable with a default.
var versionDefault = regexp.MustCompile(`("apiVersion":"[^"$]*)\$\{\w+:?[-=](\w+)\}`)

// maskVariables makes the variables in a package unknown: the
// Kustomization that applies the package, from elsewhere, fills them in.
func maskVariables(j *job.Job) {
	isKustomization := func(o *model.Object) bool { return o.GroupKind == model.KustomizationKind }
	hasVariableName := func(o *model.Object) bool { return strings.Contains(o.Namespace+o.Name, "${") }
	// A Kustomization that is applied by hand may hold variables for what it delivers.
	if slices.ContainsFunc(j.Objects, isKustomization) && !slices.ContainsFunc(j.Objects, hasVariableName) {
		return
	}
	mask := func(variable []byte) []byte {
		if bytes.HasPrefix(variable, []byte("$$")) {
			return variable
		}
		const why = "the Kustomization that applies it, and sets its variables, is not in the repository"
		return []byte(j.Placeholders.New(string(variable), why, "add that Kustomization to the repository"))
	}
	for i, o := range j.Objects {
		if !bytes.Contains(o.JSON, []byte("${")) {
			continue
		}
		// Nothing could be said of an object of unknown version, so that takes its default.
		data := versionDefault.ReplaceAll(o.JSON, []byte("$1$2"))
		if masked, err := model.ParseObject(fluxVariable.ReplaceAllFunc(data, mask)); err == nil {
			masked.Origin = o.Origin
			j.Objects[i] = masked
		}
	}
}

// isLeftBlank reports whether an object is an Application with no project or no repository.
func isLeftBlank(o *model.Object) bool {
	if o.GroupKind != model.ApplicationKind {
		return false
	}
	spec, _ := model.SpecOf[model.ApplicationSpec](o)
	return spec.Project == "" || !isCompleteApplication(spec)
}

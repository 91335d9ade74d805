package flux

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"sigs.k8s.io/yaml"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/origin"
)

// substitute fills variables into each object's YAML, as fluxcd/pkg kustomize
// v1.39.0 does. Writing the YAML drops quotes, so a value can change its type.
func (r *reconciler) substitute(objects []*model.Object, spec *model.KustomizationSpec) []*model.Object {
	const optOut = "kustomize.toolkit.fluxcd.io/substitute"
	if spec.PostBuild == nil {
		return objects
	}
	v := r.variables(spec)
	if len(v.values)+len(v.absent) == 0 && spec.PostBuild.SubstituteStrategy != "Always" {
		return objects
	}
	takesPart := func(o *model.Object) bool { return o.Label(optOut) != "disabled" && o.Annotation(optOut) != "disabled" }
	if slices.ContainsFunc(objects, takesPart) {
		r.checkNames(v)
	}
	var substituted []*model.Object
	var undefined []undefinedVariable
	for _, o := range objects {
		plain := !bytes.Contains(o.JSON, []byte("${")) && !bytes.Contains(o.JSON, []byte("$$"))
		if plain || !takesPart(o) || r.substituteIn(o, v, &undefined) {
			substituted = append(substituted, o)
		}
	}
	r.checkStrict(undefined)
	return substituted
}

var variableName = regexp.MustCompile(`^[_[:alpha:]][_[:alnum:]]*$`)

// checkNames fails on a name that Flux refuses, whether or not anything uses it.
func (r *reconciler) checkNames(v variables) {
	for _, name := range slices.Sorted(maps.Keys(v.values)) {
		if found := v.values[name]; !variableName.MatchString(name) && !model.IsUnknown(name) && (found.at != nil || found.from.Name != "") {
			r.Fail(origin.First(found.at, r.object.At("spec", "postBuild", "substituteFrom")),
				"name it with letters, digits and underscores", "%q is no valid name for a variable", name)
		}
	}
}

// substituteIn fills variables into an object, and reports whether it is still
// valid. It adds the first variable that the object lacks to undefined.
func (r *reconciler) substituteIn(o *model.Object, v variables, undefined *[]undefinedVariable) bool {
	before := *o
	printed := printObject(r.Env, o)
	if printed.err != nil {
		r.Fail(mention(&before, "${"), "escape it as $${, or turn substitution off for the object", "a variable in %s cannot be parsed: %s", o.ID, printed.err)
		return false
	}
	template := printed.template
	r.concealDerived(printed.text, v)
	lacksSome := false
	filled, err := template.Execute(func(name string) (string, bool) {
		text, ok := r.lookup(v, name)
		lacksSome = lacksSome || !ok
		return text, true
	})
	if lacksSome {
		if name := r.firstUndefined(template, v); name != "" {
			*undefined = append(*undefined, undefinedVariable{name, mention(&before, "${"+name)})
		}
	}
	var parsed parsedObject
	if err == nil {
		parsed = parseObject(r.Env, filled)
	}
	if parsed.object == nil {
		mark := r.Mark()
		r.Fail(mention(&before, "${"), "quote the value where the variable is defined", "%s is not valid YAML once its variables are filled in", o.ID)
		if model.IsUnknown(filled) {
			r.Excuse(mark, "with some variables unknown", variablesRemedy)
		}
		return false
	}
	*o = *parsed.object
	o.Origin = v.trace(&before)
	r.checkRetyped(&before, o, v)
	return r.Valid(o, parsed.malformed)
}

// A printedObject is an object as YAML, ready for variables to be filled in.
type printedObject struct {
	text     string
	template *envsubst.Template
	err      error
}

type printKey struct{ json string }

// printObject prints an object once for all the clusters and revisions that have it.
func printObject(env *job.Env, o *model.Object) printedObject {
	return job.Memo(env, printKey{string(o.JSON)}, func() printedObject {
		text, err := yaml.JSONToYAML(o.JSON)
		if err != nil {
			return printedObject{err: err}
		}
		template, err := envsubst.Parse(string(text))
		return printedObject{text: string(text), template: template, err: err}
	})
}

// A parsedObject is shared, so its object must be copied before it is changed.
type parsedObject struct {
	// object is nil if the text is not valid YAML.
	object *model.Object
	// malformed says which field has the wrong type, if one does.
	malformed error
}

type parseKey struct{ text string }

func parseObject(env *job.Env, text string) parsedObject {
	return job.Memo(env, parseKey{text}, func() parsedObject {
		data, err := yamldoc.ToJSON([]byte(text))
		if err != nil {
			return parsedObject{}
		}
		object, malformed := model.ParseObject(data)
		return parsedObject{object: object, malformed: malformed}
	})
}

// derivedVariable matches the start of an expression that changes a variable's
// text, such as ${NAME:0:6} or ${NAME^^}.
var derivedVariable = regexp.MustCompile(`\$\{(\w+)[^\w}]`)

// concealDerived keeps what expressions make of a Secret's values out of all output.
func (r *reconciler) concealDerived(text string, v variables) {
	lookup := func(name string) (string, bool) {
		value, _ := r.lookup(v, name)
		return value, true
	}
	for _, m := range derivedVariable.FindAllStringSubmatchIndex(text, -1) {
		found := v.values[text[m[2]:m[3]]]
		if found.from.GroupKind != model.SecretKind || found.text == "" {
			continue
		}
		if derived, err := envsubst.Eval(firstExpression(text[m[0]:]), lookup); err == nil {
			r.Conceal(derived)
		}
	}
}

// firstExpression cuts a text that begins with "${" after the matching brace.
func firstExpression(text string) string {
	depth := 0
	for i := range len(text) {
		switch {
		case strings.HasPrefix(text[i:], "${"):
			depth++
		case text[i] == '}':
			depth--
		}
		if depth == 0 {
			return text[:i+1]
		}
	}
	return text
}

var wholeVariable = regexp.MustCompile(`^\$\{(\w+)(?::?[=-][^}]*)?\}$`)

// trace leads from a label or annotation whose whole value is a variable to
// its definition. The key stays where the object has it.
func (v variables) trace(before *model.Object) model.Origin {
	written := origin.Of(before)
	return origin.Func(func(field model.Path) model.Site {
		site := written.At(field...).Locate()
		if len(field) < 2 || !slices.Contains(model.Sections, model.Section(field[len(field)-2])) {
			return site
		}
		if m := wholeVariable.FindStringSubmatch(written.Text(field...)); m != nil {
			if defined := origin.First(v.values[m[1]].at).Locate(); defined.File != "" {
				return model.Site{Position: defined.Position, Key: site.Key}
			}
		}
		return site
	})
}

// mention returns the place of the first value in an object that holds text.
func mention(o *model.Object, text string) model.Place {
	return origin.Lazy(func() model.Site {
		if found, ok := origin.Of(o).Search(func(value string) bool { return strings.Contains(value, text) }); ok {
			before, _, _ := strings.Cut(found.Text(), text)
			return found.Line(1 + strings.Count(before, "\n")).Locate()
		}
		return o.At().Locate()
	})
}

package flux

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"sigs.k8s.io/yaml"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/origin"
)

const variablesRemedy = "give the variable under substitute in the configuration"

// variables are those of a Kustomization's postBuild.
type variables struct {
	values map[string]variable
	// absent lists the sources that are not in the repository. Any variable
	// may come from one of them.
	absent []string
}

type variable struct {
	text string
	from model.ID
	// at is where it is defined, unless that is a Secret or the configuration.
	at model.Place
}

func dataID(ref model.DataReference, namespace string) model.ID {
	return model.GroupKind{Kind: ref.Kind}.ID(namespace, ref.Name)
}

// copyAnnotations name, as "namespace/name", the object from which flux-operator,
// Reflector or Replicator fills a ConfigMap or a Secret.
var copyAnnotations = []string{
	"fluxcd.controlplane.io/copyFrom", "reflector.v1.k8s.emberstack.com/reflects", "replicator.v1.mittwald.de/replicate-from",
}

// dataObject returns the object that holds the data of a ConfigMap or a Secret,
// or nil if the repository lacks it.
func (r *reconciler) dataObject(id model.ID) *model.Object {
	o := r.target.Home.Object(id)
	for _, key := range copyAnnotations {
		if o != nil && o.Annotation(key) != "" {
			namespace, name := path.Split(o.Annotation(key))
			return r.target.Home.Object(id.ID(cmp.Or(strings.TrimSuffix(namespace, "/"), id.Namespace), name))
		}
	}
	return o
}

func (r *reconciler) variables(spec *model.KustomizationSpec) variables {
	v := variables{values: map[string]variable{}}
	for i, ref := range spec.PostBuild.SubstituteFrom {
		id := dataID(ref, r.object.Namespace)
		o := r.dataObject(id)
		if o == nil {
			v.absent = append(v.absent, id.String())
			continue
		}
		if !ref.Optional && r.target.Home.OnlyOwn(id) {
			r.Fail(r.object.At("spec", "postBuild", "substituteFrom", model.Index(i), "name"),
				"apply it from another Kustomization, or mark it optional", "it takes variables from %s, which only it applies", id)
		}
		for name, text := range o.Data() {
			found := variable{text: text, from: id}
			if id.GroupKind == model.ConfigMapKind {
				found.at = o.At("data", name)
			}
			v.values[name] = found
		}
	}
	for name, text := range r.target.Variables {
		if known, ok := v.values[name]; !ok || model.IsUnknown(known.text) {
			v.values[name] = variable{text: text}
		}
	}
	for name, value := range spec.PostBuild.Substitute {
		v.values[name] = variable{text: value.Text, at: r.object.At("spec", "postBuild", "substitute", name)}
	}
	return v
}

// lookup returns a variable's text, or a placeholder if it may have any.
func (r *reconciler) lookup(v variables, name string) (string, bool) {
	found, ok := v.values[name]
	switch {
	case ok && strings.Contains(found.text, "ENC["):
		return r.Placeholders.New("${"+name+"}", fmt.Sprintf("%s comes from %s, which is encrypted", name, found.from), variablesRemedy), true
	case !ok && len(v.absent) > 0:
		reason := fmt.Sprintf("%s may come from %s, which is not in the repository", name, strings.Join(v.absent, " or "))
		return r.Placeholders.New("${"+name+"}", reason, variablesRemedy), true
	case found.from.GroupKind == model.SecretKind:
		r.Conceal(found.text)
	}
	return strings.ReplaceAll(found.text, "\n", ""), ok
}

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
	return slices.DeleteFunc(objects, func(o *model.Object) bool {
		plain := !bytes.Contains(o.JSON, []byte("${")) && !bytes.Contains(o.JSON, []byte("$$"))
		return !plain && takesPart(o) && !r.substituteIn(o, v)
	})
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

func (r *reconciler) substituteIn(o *model.Object, v variables) bool {
	before := *o
	text, err := yaml.JSONToYAML(o.JSON)
	var template *envsubst.Template
	if err == nil {
		template, err = envsubst.Parse(string(text))
	}
	if err != nil {
		r.Fail(mention(&before, "${"), "escape it as $${, or turn substitution off for the object", "a variable in %s cannot be parsed: %s", o.ID, err)
		return false
	}
	r.concealDerived(string(text), v)
	undefined := false
	filled, err := template.Execute(func(name string) (string, bool) {
		text, ok := r.lookup(v, name)
		undefined = undefined || !ok
		return text, true
	})
	if undefined {
		r.checkStrict(&before, template, v)
	}
	var data []byte
	if err == nil {
		data, err = yamldoc.ToJSON([]byte(filled))
	}
	if err != nil {
		mark := r.Mark()
		r.Fail(mention(&before, "${"), "quote the value where the variable is defined", "%s is not valid YAML once its variables are filled in", o.ID)
		if model.IsUnknown(filled) {
			r.Excuse(mark, "with some variables unknown", variablesRemedy)
		}
		return false
	}
	after, err := model.ParseObject(data)
	after.Origin = v.trace(&before)
	*o = *after
	r.checkRetyped(&before, o, v)
	return r.Valid(o, err)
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

// checkStrict fails on a variable that has neither a value nor a default, as
// Flux does from 2.9 on. Earlier versions leave it empty.
func (r *reconciler) checkStrict(o *model.Object, template *envsubst.Template, v variables) {
	settings := r.target.Home.Flux()
	strict, gated := settings.Kustomize.Gate("StrictPostBuildSubstitutions")
	if gated && !strict || !gated && !settings.Version.AtLeast(2, 9) {
		return
	}
	last := ""
	if _, err := template.Execute(func(name string) (string, bool) {
		last = name
		return r.lookup(v, name)
	}); err == nil {
		return
	}
	mark, strictness := r.Mark(), "Flux 2.9"
	if gated {
		strictness = "the gate StrictPostBuildSubstitutions"
	}
	r.Fail(mention(o, "${"+last), "define it, give it a default as in ${"+last+":=value}, or escape it as $${"+last+"}",
		"variable %s has no value and no default, which %s refuses", last, strictness)
	if !gated && !settings.Version.Stated {
		r.Doubt(mark, "the cluster runs an older Flux")
	}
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

package flux

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/helm"
	"github.com/synclint/synclint/render/internal/origin"
)

const valuesRemedy = "list the object, with stand-ins for secret values, under existing in the configuration"

var ciphertext = regexp.MustCompile(`ENC\[[^\]]*\]`)

// values merges a release's values as fluxcd/pkg chartutil v1.27.1 does.
func (r *reconciler) values(spec *model.HelmReleaseSpec, version model.Version) *helm.Values {
	values := &helm.Values{AddAt: origin.Of(r.object).At("spec", "values").Origin()}
	var late []func()
	for i, ref := range spec.ValuesFrom {
		at := r.object.At("spec", "valuesFrom", model.Index(i), "name")
		id, key := dataID(ref, r.object.Namespace), cmp.Or(ref.ValuesKey, "values.yaml")
		text, from, ok := r.data(id, key, ref.Optional, at)
		if !ok {
			continue
		}
		if ref.TargetPath == "" {
			r.addValues(values, id, text, from, at)
			continue
		}
		set := func() { r.setValue(values, id, ref.TargetPath, text, origin.First(from, at)) }
		// It is documented to beat inline values, but does so only by writing
		// into their own map, which it gets when no earlier entry has one there.
		parts := strings.Split(ref.TargetPath, ".")
		if version.AtLeast(2, 4) && len(parts) > 1 && !values.Has(parts[:len(parts)-1]...) {
			late = append(late, set)
		} else {
			set()
		}
	}
	values.AddJSON(spec.Values, values.AddAt)
	for _, set := range late {
		set()
	}
	return values
}

// data returns an entry of a ConfigMap or Secret, with placeholders for what is
// not known.
func (r *reconciler) data(id model.ID, key string, optional bool, at model.Place) (string, origin.Doc, bool) {
	unknown := func(state string) string {
		return r.Placeholders.New(fmt.Sprintf("<%s of %s>", key, id), fmt.Sprintf("%s %s", id, state), valuesRemedy)
	}
	o := r.dataObject(id)
	if o == nil {
		return unknown("is not in the repository"), origin.Doc{}, true
	}
	text, ok := o.Data()[key]
	if !ok {
		// Such a Secret is often filled in by a controller.
		if id.GroupKind == model.SecretKind {
			return unknown("has no key " + key + " in the repository"), origin.Doc{}, true
		} else if !optional {
			r.Fail(at, "set valuesKey to a key that it has", "%s has no key %s", id, key)
		}
		return "", origin.Doc{}, false
	}
	from := origin.Of(o).At("data", key)
	if from.Node() == nil {
		from = origin.Of(o).At("stringData", key)
	}
	return ciphertext.ReplaceAllStringFunc(text, func(string) string { return unknown("is encrypted") }), from, true
}

func (r *reconciler) addValues(values *helm.Values, id model.ID, text string, from origin.Doc, at model.Place) {
	switch err := values.AddYAML(text, from.Origin()); {
	case err == nil && id.GroupKind == model.SecretKind:
		values.Conceal(r.Env)
	case err == nil:
	case model.IsUnknown(text):
		why := r.Placeholders.Why(text)
		r.Gap(at, why.Remedy, "its values are not known: %s", why.Reason)
	default:
		r.Fail(origin.First(origin.FaultIn(from, err), at), "correct the YAML", "the values in %s are not valid: %s", id, err)
	}
}

func (r *reconciler) setValue(values *helm.Values, id model.ID, path, text string, at model.Place) {
	quoted := len(text) > 1 && (text[0] == '\'' || text[0] == '"') && text[len(text)-1] == text[0]
	if quoted {
		text = strings.Trim(text, `'"`)
	}
	if err := values.Set(path+"="+text, quoted, at); err != nil {
		r.Fail(at, "escape commas in the value", "the value from %s cannot be set at %s: %s", id, path, err)
	} else if id.GroupKind == model.SecretKind {
		values.Conceal(r.Env)
	}
}

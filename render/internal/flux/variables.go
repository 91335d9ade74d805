package flux

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/synclint/synclint/internal/model"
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

// appliedAhead returns a Secret that only the Kustomization applies, although it
// cannot run without it: its source's credentials, or its decryption key. Such a
// Secret shows that an installer applies some of the Kustomization's objects first.
func (r *reconciler) appliedAhead(spec *model.KustomizationSpec) (model.ID, bool) {
	var needed []model.ID
	if o := r.target.Home.Object(SourceID(spec.SourceRef, r.object.Namespace)); o != nil {
		source, _ := model.SpecOf[sourceSpec](o)
		needed = append(needed, model.SecretKind.ID(o.Namespace, source.SecretRef.Name))
	}
	if spec.Decryption != nil {
		needed = append(needed, model.SecretKind.ID(r.object.Namespace, spec.Decryption.SecretRef.Name))
	}
	for _, id := range needed {
		if id.Name != "" && r.target.Home.OnlyOwn(id) {
			return id, true
		}
	}
	return model.ID{}, false
}

// failOnOwnVariables records that an entry of substituteFrom names what only the Kustomization applies.
func (r *reconciler) failOnOwnVariables(spec *model.KustomizationSpec, entry int, id model.ID) {
	at := r.object.At("spec", "postBuild", "substituteFrom", model.Index(entry), "name")
	cause := fmt.Sprintf("it takes variables from %s, which only it applies", id)
	failure := model.NewFailure(at, cause, "apply it from another Kustomization, or mark it optional")
	failure.Kind = model.OwnInput
	failure.Input = r.target.Home.Object(id)
	if secret, ok := r.appliedAhead(spec); ok {
		failure.Doubts = []model.Doubt{model.Unless("that is first applied by hand, as %s must be", secret)}
	}
	r.Failures = append(r.Failures, failure)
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
			r.failOnOwnVariables(spec, i, id)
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

package fast

import (
	"errors"
	"slices"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/filters/annotations"
	"sigs.k8s.io/kustomize/api/filters/labels"
	"sigs.k8s.io/kustomize/api/filters/namespace"
	"sigs.k8s.io/kustomize/api/filters/prefix"
	"sigs.k8s.io/kustomize/api/filters/replicacount"
	"sigs.k8s.io/kustomize/api/filters/suffix"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/kio"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/synclint/synclint/internal/yamldoc"
)

// A step changes one object, whatever the others are.
type step func(*object) (*object, error)

// transform runs a kustomization's transformers, in Kustomize's order.
func (r *run) transform(all *accumulation, k *Kustomization) error {
	if err := r.patch(all, k); err != nil {
		return err
	}
	if err := r.each(all, namingSteps(k.Spec)); err != nil {
		return err
	}
	steps, err := metadataSteps(k.Spec)
	if err != nil {
		return err
	}
	if err := r.each(all, steps); err != nil {
		return err
	}
	if err := r.patchJSON6902(all, k); err != nil {
		return err
	}
	for _, replica := range k.Spec.Replicas {
		if err := all.setReplicas(replica); err != nil {
			return err
		}
	}
	if len(k.Spec.Images) > 0 {
		return r.each(all, []step{setImages(k.Spec.Images)})
	}
	return nil
}

// each runs the steps on every object.
func (r *run) each(all *accumulation, steps []step) error {
	for _, do := range steps {
		renamed := false
		for i, o := range all.objects {
			changed, err := do(o)
			if err = errors.Join(err, r.ctx.Err()); err != nil {
				return err
			}
			all.objects[i] = changed
			renamed = renamed || changed.id != o.id
		}
		if !renamed {
			continue
		}
		if err := all.checkUnique(); err != nil {
			return err
		}
	}
	return nil
}

// filtered runs one of Kustomize's filters, which must write only to the given fields.
func (o *object) filtered(filter kio.Filter, writes ...types.FieldSpec) (*object, error) {
	root := o.root
	for _, spec := range writes {
		root = detach(root, spec.Path)
	}
	return o.filteredIn(root, filter)
}

// filteredIn runs a filter on a copy of the object's content.
func (o *object) filteredIn(copied *yaml.Node, filter kio.Filter) (*object, error) {
	if _, err := filter.Filter([]*kyaml.RNode{kyaml.NewRNode(copied)}); err != nil {
		return nil, err
	}
	return o.withRoot(copied)
}

func namingSteps(k *types.Kustomization) []step {
	var steps []step
	if k.Namespace != "" {
		steps = append(steps, setNamespace(k.Namespace))
	}
	if k.NamePrefix != "" {
		steps = append(steps, rename(prefix.Filter{Prefix: k.NamePrefix, FieldSpec: nameField}, func(o *object) {
			o.prefixes = append(slices.Clip(o.prefixes), k.NamePrefix)
		}))
	}
	if k.NameSuffix != "" {
		steps = append(steps, rename(suffix.Filter{Suffix: k.NameSuffix, FieldSpec: nameField}, func(o *object) {
			o.suffixes = append(slices.Clip(o.suffixes), k.NameSuffix)
		}))
	}
	return steps
}

func setNamespace(name string) step {
	return func(o *object) (*object, error) {
		if o.fromChart {
			return o, nil
		}
		o = o.remembered()
		specs := fieldsOf(o, namespaceFields)
		writes := slices.Clone(specs)
		if o.id.kind == "RoleBinding" || o.id.kind == "ClusterRoleBinding" {
			writes = append(writes, types.FieldSpec{Path: "subjects"})
		}
		if len(writes) > 0 {
			writes = append(writes, types.FieldSpec{Path: types.MetadataNamespacePath})
			return o.filtered(namespace.Filter{Namespace: name, FsSlice: specs}, writes...)
		}
		// For most kinds there is one field to set, and the filter costs more than that.
		if o.id.isClusterScoped() || o.writtenNamespace() == name {
			return o, nil
		}
		return o.withRoot(withMetadata(o.root, "namespace", newText(name)))
	}
}

// rename returns the step of a prefix or a suffix, which record notes in the new object.
func rename(filter kio.Filter, record func(*object)) step {
	return func(o *object) (*object, error) {
		original := o.original()
		if original.kind == "Namespace" || original.kind == "CustomResourceDefinition" || original.isOf(apiService) {
			return o, nil
		}
		o = o.remembered()
		record(o)
		return o.filtered(filter, nameField)
	}
}

// places says where a label or annotation is written. Among those for labels,
// each includes the ones before it.
type places uint8

const (
	ownLabels places = iota
	templateLabels
	allLabels
	allAnnotations
)

func metadataSteps(k *types.Kustomization) ([]step, error) {
	var steps []step
	add := func(pairs map[string]string, where places) {
		if len(pairs) > 0 {
			steps = append(steps, setMetadata(pairs, where))
		}
	}
	for _, label := range k.Labels {
		switch {
		case len(label.FieldSpecs) > 0 || label.IncludeVolumeClaimTemplates:
			return nil, errors.New("labels name their own fields")
		case label.IncludeSelectors:
			add(label.Pairs, allLabels)
		case label.IncludeTemplates:
			add(label.Pairs, templateLabels)
		default:
			add(label.Pairs, ownLabels)
		}
	}
	add(k.CommonLabels, allLabels)
	add(k.CommonAnnotations, allAnnotations)
	return steps, nil
}

var errLinked = errors.New("a label or annotation is changed in one of several places")

func setMetadata(pairs map[string]string, where places) step {
	all := [...]types.FsSlice{ownLabelFields, templateLabelFields, commonLabelFields, annotationFields}[where]
	return func(o *object) (*object, error) {
		for _, l := range o.links {
			if value, set := pairs[l.key]; set && value != l.value && where < l.places {
				return nil, errLinked
			}
		}
		specs := fieldsOf(o, all)
		var filter kio.Filter = labels.Filter{Labels: pairs, FsSlice: specs}
		if where == allAnnotations {
			filter = annotations.Filter{Annotations: pairs, FsSlice: specs}
		}
		out, err := o.filtered(filter, specs...)
		if err != nil {
			return nil, err
		}
		out.links = slices.Clone(o.links)
		for i, l := range out.links {
			if value, set := pairs[l.key]; set && (where == allAnnotations) == (l.places == allAnnotations) {
				out.links[i].value = value
			}
		}
		for key, value := range pairs {
			if key == "" || !yamldoc.IsText(&yaml.Node{Kind: yaml.ScalarNode, Value: key}) {
				return nil, errors.New("a key is no string")
			}
			if len(specs) > 1 {
				out.links = append(out.links, link{key, value, where})
			}
		}
		return out, nil
	}
}

func (all *accumulation) setReplicas(replica types.Replica) error {
	found := false
	for _, spec := range replicaFields {
		for i, o := range all.objects {
			if !o.hasOrHad(func(i id) bool { return i.name == replica.Name && i.isOf(spec.Gvk) }) {
				continue
			}
			found = true
			if count := get(o.root, "spec", "replicas"); count != nil && o.mayHaveQuotes(count) {
				return errQuotes
			}
			changed, err := o.filtered(replicacount.Filter{Replica: replica, FieldSpec: spec}, spec)
			if err != nil {
				return err
			}
			all.objects[i] = changed
		}
	}
	if !found {
		return errors.New("replicas are set for no workload")
	}
	return nil
}

var errQuotes = errors.New("a number or boolean replaces a string that may have quotes")

// mayHaveQuotes reports whether Kustomize may have changed a string's quotes,
// which a value that replaces it inherits. It adds them to a string that YAML
// 1.1 would read as something else, such as yes.
func (o *object) mayHaveQuotes(n *yaml.Node) bool {
	if !yamldoc.IsText(n) {
		return false
	}
	if o.reprinted {
		return true
	}
	return n.Style == 0 && (n.Value == "" || kyaml.IsValueNonString(n.Value))
}

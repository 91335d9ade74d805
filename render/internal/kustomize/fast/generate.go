package fast

import (
	"errors"
	"fmt"
	"maps"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/ifc"
	"sigs.k8s.io/kustomize/api/kv"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/synclint/synclint/internal/tree"
)

// generate runs Kustomize's own ConfigMap and Secret generators.
func (all *accumulation) generate(k *Kustomization) error {
	if len(k.Spec.ConfigMapGenerator)+len(k.Spec.SecretGenerator) == 0 {
		return nil
	}
	ix := newIndex(all)
	factory := library.GetResourceFactory()
	loader := kv.NewLoader(fileLoader{files: k.Files}, library.GetFieldValidator())
	for _, args := range k.Spec.ConfigMapGenerator {
		args.Options = mergedOptions(args.Options, k.Spec.GeneratorOptions)
		made, err := factory.MakeConfigMap(loader, &args)
		if err != nil {
			return err
		}
		if err := ix.absorb(made); err != nil {
			return err
		}
	}
	for _, args := range k.Spec.SecretGenerator {
		args.Options = mergedOptions(args.Options, k.Spec.GeneratorOptions)
		made, err := factory.MakeSecret(loader, &args)
		if err != nil {
			return err
		}
		if err := ix.absorb(made); err != nil {
			return err
		}
	}
	return nil
}

// mergedOptions merges into a copy, as the kustomization is shared.
func mergedOptions(own, shared *types.GeneratorOptions) *types.GeneratorOptions {
	var options types.GeneratorOptions
	if own != nil {
		options = *own
		options.Labels = maps.Clone(own.Labels)
		options.Annotations = maps.Clone(own.Annotations)
	}
	return types.MergeGlobalOptionsIntoLocal(&options, shared)
}

// A fileLoader serves the files of generators. Only Load is ever called.
type fileLoader struct {
	ifc.Loader
	files map[string]*tree.File
}

// Load implements ifc.Loader.
func (l fileLoader) Load(entry string) ([]byte, error) {
	f := l.files[entry]
	if f == nil {
		return nil, fmt.Errorf("%s is not at hand", entry)
	}
	return f.Read()
}

// absorb adds a generated object, or merges it into the one of its name.
func (ix *index) absorb(made *resource.Resource) error {
	needsHash := made.NeedHashSuffix()
	behavior := made.Behavior()
	made.RemoveBuildAnnotations()
	o, err := newGenerated(&object{needsHash: needsHash}, made)
	if err != nil {
		return err
	}
	found := ix.find(o.id)
	merges := behavior == types.BehaviorMerge || behavior == types.BehaviorReplace
	if len(found) == 0 && !merges {
		ix.set(len(ix.objects), o)
		return nil
	}
	if len(found) != 1 || !merges {
		return errors.New("a generator's behavior does not fit what exists")
	}

	old := *ix.objects[found[0]]
	if old.id.kind != o.id.kind || get(old.root, "stringData") != nil {
		return errors.New("a generator merges into an unusual object")
	}
	oldResource := &resource.Resource{RNode: *kyaml.NewRNode(kyaml.CopyYNode(old.root))}
	if err := made.CopyMergeMetaDataFieldsFrom(oldResource); err != nil {
		return err
	}
	if behavior == types.BehaviorMerge {
		if err := errors.Join(checkData(old.root, "data"), checkData(old.root, "binaryData")); err != nil {
			return err
		}
		made.MergeDataMapFrom(oldResource)
		made.MergeBinaryDataMapFrom(oldResource)
	}
	old.needsHash = old.needsHash && needsHash
	if o, err = newGenerated(&old, made); err != nil {
		return err
	}
	ix.set(found[0], o)
	return nil
}

func checkData(root *yaml.Node, field string) error {
	if data := get(root, field); !isAbsent(data) && data.Kind != yaml.MappingNode {
		return errors.New("a generator merges into data that is no map")
	}
	return nil
}

// newGenerated returns an object with the history of past and the content of made.
func newGenerated(past *object, made *resource.Resource) (*object, error) {
	var s survey
	if err := s.visit(made.YNode(), false); err != nil {
		return nil, err
	}
	o, err := past.withRoot(made.YNode())
	if err != nil {
		return nil, err
	}
	// Kustomize keeps the old object's own annotations, and drops the generator's.
	o.generated = past.generated || past.root == nil
	return o, nil
}

package fast

import (
	"crypto/sha256"
	"errors"
	"slices"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resource"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/yamldoc"
)

// finish does what Kustomize does once, after all kustomizations.
func (r *run) finish(all *accumulation) ([]*model.Object, error) {
	budget := maxOutputBytes
	for _, o := range all.objects {
		budget = spend(o.root, budget)
	}
	if budget < 0 {
		return nil, errors.New("too much output")
	}
	if err := r.each(all, []step{addHash}); err != nil {
		return nil, err
	}
	references, err := newResolver(all)
	if err != nil {
		return nil, err
	}
	var built []*model.Object
	for _, o := range all.objects {
		root, err := references.resolve(o)
		if err = errors.Join(err, r.ctx.Err()); err != nil {
			return nil, err
		}
		annotations := get(root, "metadata", "annotations")
		if local := get(annotations, konfig.IgnoredByKustomizeAnnotation); local != nil && local.Value != "false" {
			continue
		}
		out, err := r.output(withMetadata(root, "annotations", textMap(annotations, isKept)))
		if err != nil {
			return nil, err
		}
		built = append(built, out)
	}
	return built, nil
}

func addHash(o *object) (*object, error) {
	if !o.needsHash {
		return o, nil
	}
	if o.id.kind != "ConfigMap" && o.id.kind != "Secret" {
		return nil, errors.New("a generated object has changed its kind")
	}
	hash, err := library.GetResourceFactory().Hasher().Hash(kyaml.NewRNode(kyaml.CopyYNode(o.root)))
	if err != nil {
		return nil, err
	}
	return o.remembered().withRoot(withMetadata(o.root, "name", newText(o.id.name+"-"+hash)))
}

// isKept reports whether Kustomize leaves an annotation in its output.
func isKept(annotation string) bool {
	isRecord := annotation == "config.kubernetes.io/origin" || annotation == "alpha.config.kubernetes.io/transformations"
	return !isRecord && !slices.Contains(resource.BuildAnnotations, annotation)
}

// output returns the object of a finished document. Equal documents, such as
// those of one base in many clusters, share it.
func (b *Builder) output(root *yaml.Node) (*model.Object, error) {
	data, err := yamldoc.Marshal(root)
	if err != nil {
		return nil, err
	}
	return b.outputs.get(sha256.Sum256(data), func() (*model.Object, error) {
		// Decoding the head alone spares reading past a large body, such as a CRD's.
		head := newMap()
		for _, key := range []string{"apiVersion", "kind", "metadata"} {
			i := valueIndex(root, key)
			head.Content = append(head.Content, root.Content[i-1], root.Content[i])
		}
		o, err := model.ParseObject(yamldoc.NodeJSON(head))
		o.JSON = data
		return o, err
	})
}

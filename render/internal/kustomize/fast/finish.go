package fast

import (
	"errors"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resource"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/synclint/synclint/internal/yamldoc"
)

// finish does what Kustomize does once, after all kustomizations, and returns
// the objects as JSON.
func (r *run) finish(all *accumulation) ([][]byte, error) {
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
	var built [][]byte
	for _, o := range all.objects {
		root, err := references.resolve(o)
		if err = errors.Join(err, r.ctx.Err()); err != nil {
			return nil, err
		}
		annotations := get(root, "metadata", "annotations")
		if local := get(annotations, konfig.IgnoredByKustomizeAnnotation); local != nil && local.Value != "false" {
			continue
		}
		out, err := yamldoc.Marshal(withMetadata(root, "annotations", textMap(annotations, isKept)))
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

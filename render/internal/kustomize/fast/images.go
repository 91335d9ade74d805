package fast

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/filters/imagetag"
	"sigs.k8s.io/kustomize/api/types"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
)

// setImages runs Kustomize's two image filters, where they can have an effect:
// they compile a regular expression for each entry and each container.
func setImages(entries []types.Image) step {
	return func(o *object) (*object, error) {
		if o.id.kind == "CustomResourceDefinition" {
			return o, nil
		}
		var found imageSurvey
		found.visit(o.root)
		if !found.containers && len(found.images) == 0 {
			// The filter still fails on a spec that is no map, and mends null volumes.
			return o.filtered(imagetag.Filter{ImageTag: entries[0], FsSlice: imageFields}, imageFields...)
		}
		root := kyaml.CopyYNode(o.root)
		for i, entry := range entries {
			found = imageSurvey{}
			found.visit(root)
			// The first entry runs in any case, to fail on what is malformed.
			if i > 0 && !found.mayMatch(entry.Name) {
				continue
			}
			_, err := o.filteredIn(root, imagetag.LegacyFilter{ImageTag: entry})
			if err != nil {
				return nil, err
			}
			if o, err = o.filteredIn(root, imagetag.Filter{ImageTag: entry, FsSlice: imageFields}); err != nil {
				return nil, err
			}
		}
		return o, nil
	}
}

// An imageSurvey notes what the image filters may look at in an object.
type imageSurvey struct {
	containers bool
	images     []string
}

func (s *imageSurvey) visit(n *yaml.Node) {
	for i, child := range n.Content {
		s.visit(child)
		if n.Kind != yaml.MappingNode || i%2 == 0 {
			continue
		}
		switch n.Content[i-1].Value {
		case "containers", "initContainers":
			s.containers = true
		case "image", "reference":
			s.images = append(s.images, child.Value)
		}
	}
}

// mayMatch reports whether an entry's name, which is a regular expression, can
// match the beginning of one of the images.
func (s *imageSurvey) mayMatch(name string) bool {
	undotted := strings.ReplaceAll(name, ".", "")
	if regexp.QuoteMeta(undotted) != undotted {
		return true
	}
	return slices.ContainsFunc(s.images, func(image string) bool {
		for part := range strings.SplitSeq(name, ".") {
			if !strings.Contains(image, part) {
				return false
			}
		}
		return true
	})
}

package kustomize

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/origin"
)

// imagesLayer credits an image to the last entry of images that would give it.
func imagesLayer(images origin.Doc) origin.Layer {
	return func(field model.Path, rendered *yaml.Node) origin.Doc {
		if len(field) == 0 || field[len(field)-1] != "image" {
			return origin.Doc{}
		}
		image := yamldoc.Scalar(rendered, field...)
		for _, entry := range slices.Backward(images.Items()) {
			if givesImage(entry, image) {
				return entry
			}
		}
		return origin.Doc{}
	}
}

// givesImage reports whether an entry sets any part of an image, and sets each as image has it.
func givesImage(entry origin.Doc, image string) bool {
	newName := entry.Text("newName")
	version := ""
	if tag := entry.Text("newTag"); tag != "" {
		version += ":" + tag
	}
	if digest := entry.Text("digest"); digest != "" {
		version += "@" + digest
	}
	rest, isNamed := strings.CutPrefix(image, cmp.Or(newName, entry.Text("name")))
	switch {
	case !isNamed:
		return false
	case version != "":
		return rest == version
	}
	return newName != "" && (rest == "" || rest[0] == ':' || rest[0] == '@')
}

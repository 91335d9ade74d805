package manifest

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/job"
)

// An overwritten is a model.Overwritten without its revision, so that both revisions can share it.
type overwritten struct {
	kind, name string
	nextLine   int
}

// overwrittenIn returns the first of two manifests that stand in the document
// at a line, with no "---" between them. It returns nil if there is only one.
func overwrittenIn(env *job.Env, f *tree.File, line int) *overwritten {
	root := env.Files.Doc(f, line).Node()
	if root == nil || root.Kind != yaml.MappingNode {
		return nil
	}
	next := slices.Index(root.Content, yamldoc.RepeatedKey(root))
	if next < 0 {
		return nil
	}
	first := &yaml.Node{Kind: yaml.MappingNode, Content: root.Content[:next]}
	second := &yaml.Node{Kind: yaml.MappingNode, Content: root.Content[next:]}
	kind := yamldoc.Scalar(first, "kind")
	name := yamldoc.Scalar(first, "metadata", "name")
	nextKind := yamldoc.Scalar(second, "kind")
	nextName := yamldoc.Scalar(second, "metadata", "name")
	if slices.Contains([]string{kind, name, nextKind, nextName}, "") {
		return nil
	}
	return &overwritten{kind: kind, name: name, nextLine: root.Content[next].Line}
}

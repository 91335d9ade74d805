package discover

import (
	"bytes"
	"path"
	"regexp"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
)

var (
	terraformPath    = regexp.MustCompile(`(?m)^[ \t]*"?path"?[ \t]*=[ \t]*"([\w./-]+)"`)
	terraformRecurse = regexp.MustCompile(`(?m)^[ \t]*"?recurse"?[ \t]*=[ \t]*true`)
)

// addTerraformApplications notes, in instructions, the directories that the
// Applications in Terraform files deliver.
func (ix *Index) addTerraformApplications(instructions map[string]instruction) {
	isTerraform := func(name string) bool { return ToolOf(name) == model.Terraform }
	for name, text := range ix.searchedFiles(isTerraform) {
		for _, resource := range bytes.Split(text, []byte("\nresource ")) {
			for _, dir := range deliveredByTerraform(ix.env.Tree, resource) {
				instructions[dir] = instruction{file: name, byApplication: true}
			}
		}
	}
}

// deliveredByTerraform returns the directories that a resource delivers, if it is an Application.
func deliveredByTerraform(t *tree.Tree, resource []byte) []string {
	block := content{text: resource}
	if !block.mentions(`"argocd_application"`, model.ApplicationKind.Group+"/") {
		return nil
	}
	var dirs []string
	for _, m := range terraformPath.FindAllSubmatch(resource, -1) {
		dir := path.Clean(string(m[1]))
		dirs = append(dirs, dir)
		if terraformRecurse.Match(resource) {
			for _, file := range t.Under(dir) {
				dirs = append(dirs, path.Dir(file))
			}
		}
	}
	return dirs
}

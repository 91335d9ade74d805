package discover

import (
	"path"
	"slices"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/origin"
)

// Variables returns the Ansible variable files that configure AWX's container groups.
func (ix *Index) Variables() []*model.Object {
	var documents []*model.Object
	for _, e := range ix.files {
		if !e.mentions("controller_instance_groups") || ix.isNotSearched(path.Dir(e.name)) {
			continue
		}
		docs, _ := ix.env.Files.Docs(e.file)
		for _, doc := range docs {
			if groups, ok := doc.SearchKey("controller_instance_groups"); ok {
				documents = append(documents, variablesOf(groups))
			}
		}
	}
	return documents
}

// variablesOf returns a document that holds only the groups, which may stand
// anywhere in a playbook or an inventory.
func variablesOf(groups origin.Doc) *model.Object {
	data := slices.Concat([]byte(`{"controller_instance_groups":`), yamldoc.NodeJSON(groups.Node()), []byte("}"))
	return &model.Object{JSON: data, Origin: origin.Func(func(field model.Path) model.Site {
		return groups.At(field[min(1, len(field)):]...).Locate()
	})}
}

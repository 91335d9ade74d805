package render

import (
	"bytes"
	"path"
	"regexp"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/discover"
)

var (
	kubectlCreates = regexp.MustCompile(`^[^#]*\b(?:kubectl|oc)\b.*\bcreate +(?:namespace|ns) +["']?([a-z0-9-]+)`)
	helmCreates    = regexp.MustCompile(`^[^#]*\bhelm\b.* --create-namespace\b`)
	namespaceFlag  = regexp.MustCompile(` (?:-n|--namespace)[ =]["']?([a-z0-9-]+)`)
)

func (b *besideReader) CreatingNamespace(name string) (model.Place, bool) {
	at, found := b.creations()[name]
	return at, found
}

func (b *besideReader) indexCreations() map[string]model.Place {
	creations := map[string]model.Place{}
	for _, file := range b.env.Tree.Paths() {
		if path.Ext(file) != ".md" && b.toolOf(file) != model.Script {
			continue
		}
		for number, command := range discover.Commands(b.text(file)) {
			if name := namespaceCreatedBy(command); name != "" && creations[name] == nil {
				creations[name] = b.env.Files.Line(b.env.Tree.Entry(file), number)
			}
		}
	}
	return creations
}

// namespaceCreatedBy returns the namespace that a command creates, or "".
func namespaceCreatedBy(command []byte) string {
	if !bytes.Contains(command, []byte("create")) {
		return ""
	}
	m := kubectlCreates.FindSubmatch(command)
	if m == nil && helmCreates.Match(command) {
		m = namespaceFlag.FindSubmatch(command)
	}
	if m == nil {
		return ""
	}
	return string(m[1])
}

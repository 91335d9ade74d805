package starter

import (
	"fmt"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/display"
)

// configText suggests settings but makes none: what a repository happens to do
// today is not its owners' policy until they say so.
func configText(clusters []*cluster.Cluster) string {
	var p page
	p.prosef(`synclint's configuration. It works as it is. To use one of the settings below, remove the "# " before its lines.`)
	p.WriteString("version: 1\n")
	p.requirements(clusters)
	p.existing(uncreatedNamespaces(clusters))
	// A repository of OLM bundles has clusters but needs no root.
	if paths := roots(clusters); len(paths) > 0 || len(clusters) == 0 {
		p.roots(paths)
	}
	p.clusters(clusters)

	p.WriteString("\n")
	p.prosef("A rule's severity: off, note, warning or error. `synclint rules` lists them.")
	p.settingf("rules:")
	p.settingf("  namespace-prune-risk: note")
	return p.String()
}

// A page is a file of comments. Names from the repository cannot break out of them.
type page struct{ strings.Builder }

func (p *page) prosef(format string, args ...any) { p.indentedProsef("", format, args...) }

func (p *page) indentedProsef(margin, format string, args ...any) {
	const width = 80
	lead := margin + "## "
	for _, line := range display.Wrap(display.Line(fmt.Sprintf(format, args...)), width-len(lead)) {
		p.WriteString(lead + line + "\n")
	}
}

func (p *page) settingf(format string, args ...any) {
	p.WriteString("# " + display.Line(fmt.Sprintf(format, args...)) + "\n")
}

func (p *page) requirements(clusters []*cluster.Cluster) {
	found, total := conventions(clusters)
	p.WriteString("\n")
	if len(found) == 0 {
		p.prosef("Labels and annotations that namespaces, pods or other objects must carry. Values are globs. For example:")
		p.settingf("require:")
		p.settingf("  - kind: Namespace")
		p.settingf("    labels:")
		p.settingf(`      team: "*"`)
		return
	}
	p.prosef("Labels and annotations that namespaces, pods or other objects must carry. Values are globs. "+
		"All or nearly all of the %d namespaces that this repository creates have these today:", total)
	p.settingf("require:")
	p.settingf("  - kind: Namespace")
	for i, c := range found {
		if i == 0 || c.key.Section != found[i-1].key.Section {
			p.settingf("    %s:", c.key.Section)
		}
		if len(c.lacking) > 0 {
			p.indentedProsef("#       ", "Not on %s.", some(c.lacking))
		}
		p.settingf("      %s: %q", c.key.Name, c.value)
	}
}

func (p *page) existing(namespaces []string) {
	p.WriteString("\n")
	if len(namespaces) == 0 {
		p.prosef("Objects that reach the cluster by other means than Git. For example:")
	} else {
		p.prosef("Nothing that was rendered creates these namespaces, so their labels cannot be checked: %s. "+
			"If they come from elsewhere, describe them in a file that no controller applies:", some(namespaces))
	}
	p.WriteString("##   kubectl get namespaces -o yaml > .github/existing.yaml\n")
	p.settingf("existing: [.github/existing.yaml]")
}

func (p *page) roots(paths []string) {
	p.WriteString("\n")
	if len(paths) == 0 {
		p.prosef("No root was found. Name what you apply by hand, for example:")
		p.settingf("roots: [clusters/prod]")
		return
	}
	p.prosef("These roots were found; `synclint roots` says why. List them only to correct that, since a root that is not listed then goes unchecked.")
	p.settingf("roots:")
	for _, root := range paths {
		p.settingf("  - %q", root)
	}
}

func (p *page) clusters(clusters []*cluster.Cluster) {
	if len(clusters) == 0 {
		return
	}
	p.WriteString("\n")
	p.prosef("These clusters were found. Each can have labels, for cluster generators, and an existing and a substitute of its own.")
	p.settingf("clusters:")
	for _, c := range clusters {
		p.settingf("  - name: %q", c.Name)
	}
}

// some lists the first few names.
func some(names []string) string {
	const most = 12
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

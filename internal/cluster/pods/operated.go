package pods

import (
	"cmp"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// operated returns the pods of a custom kind whose operator completes them.
func operated(o *model.Object, m maker) []*cluster.Pod {
	var made []*cluster.Pod
	for _, site := range m.sites(o) {
		var p *cluster.Pod
		if m.metadata == "" {
			p = fromTemplate(site.at)
			p.Spec = nil
			p.SpecGap = nil
		} else {
			var meta model.Meta
			decode(field(o.JSON, site.at.Path), &meta)
			p = fromMetadata(meta, site.at)
		}
		p.Name += site.suffix
		p.Approximate = true
		addLabels(p, m.adds)
		made = append(made, p)
	}
	return made
}

// A site is one template of an object, and what tells its pods from the others.
type site struct {
	at     model.Ref
	suffix string
}

func (m maker) sites(o *model.Object) []site {
	path := strings.Split(m.template+m.metadata, ".")
	star := slices.Index(path, "*")
	if star < 0 {
		return []site{{at: o.At(path...)}}
	}
	var sites []site
	add := func(element, name string) {
		sites = append(sites, site{o.At(path[:star]...).At(element).At(path[star+1:]...), "-" + strings.ToLower(name)})
	}
	parent := field(o.JSON, path[:star])
	for _, component := range m.components {
		if field(parent, model.Path{component}) != nil {
			add(component, component)
		}
	}
	var items []struct {
		Name string `json:"name"`
	}
	decode(parent, &items)
	for i, item := range items {
		add(model.Index(i), cmp.Or(item.Name, model.Index(i)))
	}
	return sites
}

package helm

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/origin"
)

// markerPrefix begins the keys that a probe adds. The number of a value follows.
const markerPrefix = "synclint-probe-"

// A probe implements model.ChartProbe. Reading a template tells which values it
// may print; rendering it with a marker in each tells which it does.
type probe struct {
	*tracer
	rendering *rendering
	// original holds the release's objects, as they are without markers.
	original []printedObject
}

// A printedObject is an object as the chart prints it, before a controller or a
// kustomization changes it.
type printedObject struct {
	id   model.ID
	json []byte
}

// attach adds the block to the site of each label or annotation that an object lacks.
func (p *probe) attach(o *model.Object, inner model.Origin) model.Origin {
	printed := printedObject{o.ID, o.JSON}
	p.original = append(p.original, printed)
	rendered := origin.Untraced(o.JSON)
	return origin.Func(func(field model.Path) model.Site {
		site := inner.Locate(field)
		if len(field) < 3 {
			return site
		}
		block := field[:len(field)-1]
		if slices.Contains(model.Sections, model.Section(lastOf(block))) && rendered.At(field...).Node() == nil {
			site.Block = &model.ChartBlock{Probe: p, Name: blockName(printed.id, block)}
		}
		return site
	})
}

func blockName(id model.ID, path model.Path) string { return id.String() + " " + path.String() }

// Routes implements model.ChartProbe.
func (p *probe) Routes(section model.Section, hints []model.Path) ([]model.ValueRoute, bool) {
	candidates := p.candidates(section, hints)
	objects, ok := p.renderMarked(candidates)
	if !ok && len(hints) > 0 {
		// One of the values has another meaning than its name suggests.
		candidates = hints
		objects, ok = p.renderMarked(candidates)
	}
	if !ok {
		return nil, false
	}

	before := p.blocksOf(section)
	routes := make([]model.ValueRoute, len(candidates))
	for i, value := range candidates {
		entry := func(key string) model.Site { return p.addValue(value.Join(key)) }
		routes[i] = model.ValueRoute{Value: value, Entry: entry, Blocks: map[string]model.ReachedBlock{}}
	}
	harmful := map[int]bool{}
	for _, o := range objects {
		if _, applied := Stage(o); !applied {
			continue
		}
		eachMap(o.ID, o.JSON, func(path model.Path, entries map[string]any) {
			for _, i := range markersIn(entries, len(candidates)) {
				if isFixedOrSelecting(path) {
					harmful[i] = true
				}
				if !isBlock(path, section) {
					continue
				}
				name := blockName(o.ID, path)
				routes[i].Blocks[name] = model.ReachedBlock{Keys: before[name], OfPod: isOfPod(o, path)}
				// A value that was empty may hide another, as in `default .Values.a .Values.b`.
				if losesKeys(before[name], entries) && p.isEmpty(candidates[i]) {
					harmful[i] = true
				}
			}
		})
	}
	var safe []model.ValueRoute
	for i, route := range routes {
		if len(route.Blocks) > 0 && !harmful[i] {
			safe = append(safe, route)
		}
	}
	return safe, true
}

// blocksOf returns the keys in each block of a section, without markers.
func (p *probe) blocksOf(section model.Section) map[string]model.Values {
	blocks := map[string]model.Values{}
	for _, o := range p.original {
		eachMap(o.id, o.json, func(path model.Path, entries map[string]any) {
			if isBlock(path, section) {
				blocks[blockName(o.id, path)] = keysOf(entries)
			}
		})
	}
	return blocks
}

func isBlock(path model.Path, section model.Section) bool {
	return len(path) > 0 && lastOf(path) == string(section)
}

// candidates lists the hints, and then the values of the release, its chart and
// its subcharts that are named like maps of the section.
func (p *probe) candidates(section model.Section, hints []model.Path) []model.Path {
	var found []model.Path
	seen := map[string]bool{}
	add := func(path model.Path) {
		// A parent's globals override a subchart's.
		if i := slices.Index(path, "global"); i > 0 && p.isSubchart(path[:i]) {
			path = path[i:]
		}
		if !seen[path.String()] {
			seen[path.String()] = true
			found = append(found, path)
		}
	}
	for _, hint := range hints {
		add(hint)
	}
	if usual := conventional(p.env, p.root, string(section)); usual != nil {
		add(usual)
	}
	var search func(path model.Path, value any)
	search = func(path model.Path, value any) {
		entries, isMap := value.(map[string]any)
		if len(path) > 0 && strings.HasSuffix(strings.ToLower(lastOf(path)), string(section)) {
			if isMap || value == nil {
				add(path)
			}
			return
		}
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			search(path.Join(key), entries[key])
		}
	}
	for _, prefix := range chartPaths(p.root, nil) {
		if own, depth := descend(p.valuesAlong(prefix).merged, prefix); depth == len(prefix) {
			search(prefix, own)
		}
	}
	return found
}

// chartPaths lists where a chart and each chart beneath it have their values.
func chartPaths(c *bound, prefix model.Path) []model.Path {
	paths := []model.Path{prefix}
	for _, dep := range c.metadata.Dependencies {
		name := cmp.Or(dep.Alias, dep.Name)
		if child := c.child(name); child != nil {
			paths = append(paths, chartPaths(child, prefix.Join(name))...)
		}
	}
	return paths
}

func (p *probe) isSubchart(path model.Path) bool {
	return slices.ContainsFunc(chartPaths(p.root, nil), func(other model.Path) bool { return slices.Equal(path, other) })
}

func (p *probe) isEmpty(path model.Path) bool {
	value, depth := descend(p.valuesAlong(path).merged, path)
	entries, _ := value.(map[string]any)
	return depth < len(path) || len(entries) == 0
}

// renderMarked renders the release with a marker of its own in each of some values.
func (p *probe) renderMarked(values []model.Path) ([]*model.Object, bool) {
	if len(values) == 0 {
		return nil, true
	}
	marked := *p.release.Values
	for i, path := range values {
		marker := map[string]any{markerPrefix + strconv.Itoa(i): "probe"}
		for _, name := range slices.Backward(path) {
			marker = map[string]any{name: marker}
		}
		marked.merged = merge(marked.merged, marker)
	}
	release := p.release
	release.Values = &marked
	release.SkipSchema = true // It may refuse a value that is only tried.
	result := p.rendering.try(release)
	if result.Problem != nil {
		return nil, false
	}
	var objects []*model.Object
	for i, doc := range result.Docs {
		if bytes.Contains(doc.Data, []byte(markerPrefix)) {
			o, _ := result.Object(i) // The walk has reported any fault of its fields.
			objects = append(objects, o)
		}
	}
	return objects, true
}

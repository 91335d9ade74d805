package lint

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"runtime"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/model"
)

// This file chooses the values of a chart that give its objects a key. The
// choice is made for a release as a whole: two values that each suit one pod
// may reach a third together, and a key that is printed twice breaks the render.

// A chartNeed is the instances that lack one key in the output of one release.
type chartNeed struct {
	probe     model.ChartProbe
	section   model.Section
	key       string
	instances []*instance

	routes []model.ValueRoute
	probed bool
}

// missingField returns the label or annotation that an instance is about, if a
// chart's output lacks it and the rule wants it added.
func missingField(in *instance) (model.Ref, bool) {
	field, isField := in.At.(model.Ref)
	if !isField || in.site.Block == nil {
		return model.Ref{}, false
	}
	if len(in.Fix) == 0 {
		return field, in.NoFix != "" && in.Severity > model.Note
	}
	target, isField := in.Fix[0].At.(model.Ref)
	return field, isField && in.Fix[0].Op == model.Set && target.Object == field.Object && slices.Equal(target.Path, field.Path)
}

// wantedValue returns the value that an instance's key must have, or the zero
// value if several would do.
func wantedValue(in *instance) model.Value {
	if len(in.Fix) == 0 {
		return model.Value{}
	}
	return in.Fix[0].Value
}

// routeThroughCharts redirects the help and the fix of each instance that a
// chart's output is at fault for to the value that cures it.
func (e *editor) routeThroughCharts(ctx context.Context, instances []instance) {
	needs := chartNeeds(instances)
	if e.opts.SkipFixes {
		needs = slices.DeleteFunc(needs, (*chartNeed).isEvident)
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, n := range needs {
		group.Go(func() error {
			if ctx.Err() == nil {
				n.routes, n.probed = n.probe.Routes(n.section, n.hints())
			}
			return nil
		})
	}
	_ = group.Wait() // None fails.
	for _, n := range needs {
		if n.probed && ctx.Err() == nil {
			e.assignRoutes(n)
		}
	}
}

func chartNeeds(instances []instance) []*chartNeed {
	type identity struct {
		probe        model.ChartProbe
		section, key string
	}
	var needs []*chartNeed
	index := map[identity]*chartNeed{}
	for i := range instances {
		in := &instances[i]
		field, ok := missingField(in)
		if !ok {
			continue
		}
		last := len(field.Path) - 1
		id := identity{in.site.Block.Probe, field.Path[last-1], field.Path[last]}
		if index[id] == nil {
			index[id] = &chartNeed{probe: id.probe, section: model.Section(id.section), key: id.key}
			needs = append(needs, index[id])
		}
		index[id].instances = append(index[id].instances, in)
	}
	return needs
}

// hints lists the values that reading the templates has suggested.
func (n *chartNeed) hints() []model.Path {
	var hints []model.Path
	for _, in := range n.instances {
		if len(in.site.Value) < 2 {
			continue
		}
		value := in.site.Value[:len(in.site.Value)-1]
		if !slices.ContainsFunc(hints, func(hint model.Path) bool { return slices.Equal(hint, value) }) {
			hints = append(hints, value)
		}
	}
	return hints
}

// isEvident reports whether the help needs no probe: the templates suggest one
// value for all the instances, and nothing in the delivery has the key yet.
func (n *chartNeed) isEvident() bool {
	first := n.instances[0]
	differs := func(in *instance) bool { return !slices.Equal(in.site.Value, first.site.Value) }
	if first.site.Value == nil || first.Via == nil || slices.ContainsFunc(n.instances, differs) {
		return false
	}
	quoted := []byte(strconv.Quote(n.key))
	return !slices.ContainsFunc(first.Via.Objects, func(o *model.Object) bool { return bytes.Contains(o.JSON, quoted) })
}

// An option is a route that cures some of a need's instances.
type option struct {
	model.ValueRoute
	cures []*instance
	// strays is 1 if the route also reaches a pod that does not need the key.
	strays int
}

// options lists the routes that cure something and repeat no key, the best
// first: those that label no other pods, then those that cure most, and then
// those that touch least.
func (n *chartNeed) options() []option {
	var options []option
	for _, route := range n.routes {
		o := option{ValueRoute: route}
		repeatsKey := false
		for _, name := range slices.Sorted(maps.Keys(route.Blocks)) {
			block := route.Blocks[name]
			_, hasKey := block.Keys[n.key]
			repeatsKey = repeatsKey || hasKey
			cured := len(o.cures)
			for _, in := range n.instances {
				if in.site.Block.Name == name {
					o.cures = append(o.cures, in)
				}
			}
			if block.OfPod && len(o.cures) == cured {
				o.strays = 1
			}
		}
		wantsAnother := func(in *instance) bool { return wantedValue(in) != wantedValue(o.cures[0]) }
		if len(o.cures) > 0 && !repeatsKey && !slices.ContainsFunc(o.cures, wantsAnother) {
			options = append(options, o)
		}
	}
	slices.SortStableFunc(options, func(a, b option) int {
		return cmp.Or(cmp.Compare(a.strays, b.strays), cmp.Compare(len(b.cures), len(a.cures)), cmp.Compare(len(a.Blocks), len(b.Blocks)))
	})
	return options
}

// assignRoutes takes the best options of which no two reach the same block.
// Those that can be written to the repository come before those that cannot.
func (e *editor) assignRoutes(n *chartNeed) {
	taken := map[string]bool{}
	routed := map[*instance]bool{}
	options := n.options()
	for _, mustBeWritable := range []bool{true, false} {
		for _, o := range options {
			clashes := slices.ContainsFunc(slices.Collect(maps.Keys(o.Blocks)), func(name string) bool { return taken[name] })
			if clashes {
				continue
			}
			entry := o.Entry(n.key)
			if mustBeWritable && !e.canSet(entry) {
				continue
			}
			for name := range o.Blocks {
				taken[name] = true
			}
			for _, in := range o.cures {
				routed[in] = true
				routeTo(in, o.Value.Join(n.key), entry)
			}
		}
	}
	for _, in := range n.instances {
		if !routed[in] && in.site.InValues {
			leaveUnrouted(in)
		}
	}
}

// routeTo makes an instance advise, and fix, the entry of a chart's value.
func routeTo(in *instance, value model.Path, entry model.Site) {
	in.site.Value = value
	in.Help = "add it to the chart's values, under " + value[:len(value)-1].String()
	if len(in.Fix) > 0 {
		in.Snippet = display.Nested(value, in.Fix[0].Value.Text)
		in.Fix = slices.Clone(in.Fix)
		in.Fix[0].At = entry
	}
}

// leaveUnrouted withdraws what the templates suggested for an instance.
func leaveUnrouted(in *instance) {
	in.site.Value = nil
	in.Help = "no value of the chart adds it there without harm: set it with a patch, or ask the chart's authors for a value"
	in.Snippet = ""
	if len(in.Fix) > 0 {
		in.Fix = slices.Clone(in.Fix)
		in.Fix[0].At = model.Site{InValues: true}
	}
}

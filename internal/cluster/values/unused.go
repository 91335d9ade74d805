// Package values finds the Helm values that a change sets, or leaves behind when
// it changes a chart, and that the chart does not read.
package values

import (
	"bytes"
	"maps"
	"reflect"
	"slices"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// A Key is a key among the values of one chart of a delivery.
type Key struct {
	Chart model.Chart
	Path  model.Path
	// At is where the key is written.
	At model.Site
	// Stranded is true if the key is not new, and the base's chart knew it.
	Stranded bool
}

// A Result is what Judge finds in one delivery.
type Result struct {
	// Unused holds the topmost keys that have no effect.
	Unused []Key
	// Unavailable holds the charts whose keys cannot be judged, because the chart
	// or its version in the base cannot be rendered.
	Unavailable []Unavailable
}

// Unavailable is a chart whose keys cannot be judged, and the delivery of either
// revision whose gaps say why.
type Unavailable struct {
	Chart    model.Chart
	Delivery *model.Delivery
}

// Judge looks at each key that a change sets in a delivery's charts, and at all
// the keys of a chart that it changes. prior is the delivery in the base, or nil.
func Judge(c *cluster.Cluster, d, prior *model.Delivery) Result {
	var result Result
	for i, chart := range d.Charts {
		j := judge{cluster: c, delivery: d, prior: prior, chart: chart, result: &result}
		j.before, j.existed = counterpart(d, i, prior)
		j.chartChanged = j.existed && differ(j.before, chart)
		if j.existed && !j.chartChanged && bytes.Equal(j.before.Values.JSON, chart.Values.JSON) {
			continue
		}
		now := decode(chart)
		var old map[string]any
		if j.existed {
			old = decode(j.before)
		}
		switch {
		case chart.Keys != nil:
			j.visit(nil, now, old)
		case addsKey(now, old), j.chartChanged && len(now) > 0:
			j.cannotJudge(d)
		}
	}
	return result
}

// counterpart returns the base's version of a delivery's i-th chart: the one at
// the same place among those of its name or, if it has been renamed, among all.
func counterpart(d *model.Delivery, i int, prior *model.Delivery) (model.Chart, bool) {
	if prior == nil {
		return model.Chart{}, false
	}
	hasOtherName := func(c model.Chart) bool { return c.Name != d.Charts[i].Name }
	earlier := slices.DeleteFunc(slices.Clone(d.Charts[:i]), hasOtherName)
	namesakes := slices.DeleteFunc(slices.Clone(prior.Charts), hasOtherName)
	switch {
	case len(earlier) < len(namesakes):
		return namesakes[len(earlier)], true
	case len(prior.Charts) == len(d.Charts):
		return prior.Charts[i], true
	}
	return model.Chart{}, false
}

func differ(a, b model.Chart) bool {
	if a.Keys != nil && b.Keys != nil {
		return a.Keys.Digest() != b.Keys.Digest()
	}
	return a.Name != b.Name || a.Version != b.Version
}

func decode(chart model.Chart) map[string]any {
	var values map[string]any
	_ = chart.Values.Decode(&values) // Values are a map.
	return values
}

func addsKey(now, old map[string]any) bool {
	for key, value := range now {
		oldValue, existed := old[key]
		inner, _ := value.(map[string]any)
		oldInner, _ := oldValue.(map[string]any)
		if !existed || addsKey(inner, oldInner) {
			return true
		}
	}
	return false
}

// A judge looks at the values of one chart.
type judge struct {
	cluster         *cluster.Cluster
	delivery, prior *model.Delivery
	chart           model.Chart
	// before is the chart in the base, if it existed.
	before       model.Chart
	existed      bool
	chartChanged bool

	result *Result
	gaveUp bool
}

func (j *judge) cannotJudge(because *model.Delivery) {
	if !j.gaveUp {
		j.result.Unavailable = append(j.result.Unavailable, Unavailable{j.chart, because})
	}
	j.gaveUp = true
}

// visit looks at the map that lies at a path in both revisions.
func (j *judge) visit(at model.Path, now, old map[string]any) {
	for _, name := range slices.Sorted(maps.Keys(now)) {
		oldValue, existed := old[name]
		isUntouched := existed && !j.chartChanged && reflect.DeepEqual(now[name], oldValue)
		// A null only removes a default, and is right if there is none any more.
		if isUntouched || now[name] == nil {
			continue
		}
		path := at.Join(name)
		switch j.chart.Keys.Use(path) {
		case model.KeySelected:
			inner, _ := now[name].(map[string]any)
			oldInner, _ := oldValue.(map[string]any)
			j.visit(path, inner, oldInner)
		case model.KeyUnknown:
			j.judgeUnknown(path, existed)
		case model.KeyTakenWhole:
		}
	}
}

func (j *judge) judgeUnknown(path model.Path, existed bool) {
	baseIsUnavailable := existed && j.chartChanged && j.before.Keys == nil
	wasKnown := existed && j.chartChanged && !baseIsUnavailable && mayRead(j.before, path)
	if existed && !wasKnown && !baseIsUnavailable {
		return // It had no effect before the change either.
	}
	site, isWritten := j.chart.Keys.Written(path)
	if !isWritten || j.chart.Keys.HoldsAnchor(site.Position) || j.isParameter(site) {
		return
	}
	switch matters := j.chart.Keys.Matters(path); {
	case matters == model.Holds || servesAnother(j.cluster, path, site):
	case matters == model.Unknown:
		j.cannotJudge(j.delivery)
	case baseIsUnavailable:
		j.cannotJudge(j.prior)
	default:
		j.result.Unused = append(j.result.Unused, Key{Chart: j.chart, Path: path, At: site, Stranded: wasKnown})
	}
}

// mayRead reports whether a chart knows a key, or takes a map above it whole.
func mayRead(chart model.Chart, path model.Path) bool {
	for depth := 1; depth < len(path); depth++ {
		if chart.Keys.Use(path[:depth]) == model.KeyTakenWhole {
			return true
		}
	}
	return chart.Keys.Use(path) != model.KeyUnknown
}

// isParameter reports whether a key stands in a file that the delivery's
// ApplicationSet reads too, as a Git file generator does.
func (j *judge) isParameter(site model.Site) bool {
	set := j.delivery.Parent
	return set != nil && set.Kind == model.ApplicationSet && slices.Contains(set.Inputs, site.File)
}

// A writtenKey is one key on one line.
type writtenKey struct {
	path string
	at   model.Position
}

var servedKeys = cluster.Derive(func(*cluster.Cluster) map[writtenKey]bool { return map[writtenKey]bool{} })

// servesAnother reports whether some chart, in any cluster, is given a key from
// the same line and may read it.
func servesAnother(c *cluster.Cluster, path model.Path, site model.Site) bool {
	key := writtenKey{path.String(), site.Position}
	served, isKnown := servedKeys(c)[key]
	if isKnown {
		return served
	}
	reads := func(chart model.Chart) bool {
		isGiven := bytes.Contains(chart.Values.JSON, []byte(path[len(path)-1]))
		if !isGiven || chart.Values.At(path...).Key().Locate().Position != site.Position {
			return false
		}
		return chart.Keys == nil || mayRead(chart, path) || chart.Keys.Matters(path) == model.Holds
	}
	for _, other := range c.Rendering.Clusters {
		for _, d := range other.Deliveries {
			served = served || slices.ContainsFunc(d.Charts, reads)
		}
	}
	servedKeys(c)[key] = served
	return served
}

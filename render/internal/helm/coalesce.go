package helm

import (
	"maps"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
)

// coalesce chooses a chart's dependencies and merges the given values with the
// defaults, as helm install does. It changes both of its arguments.
//
// The library copies all values several times over, by reflection. So it is
// handed only those that bear on dependencies.
func (a *attempt) coalesce(c *chart.Chart, given map[string]any) (chartutil.Values, error) {
	own := &chart.Chart{Values: takeOwn(c, c.Values)}
	givenOwn := takeOwn(c, given)
	if err := chartutil.ProcessDependenciesWithMerge(c, given); err != nil {
		return nil, err
	}
	adaptNulls(c, given, a.Helm)
	adaptNulls(own, givenOwn, a.Helm)
	options := chartutil.ReleaseOptions{Name: a.Release, Namespace: a.Namespace, Revision: 1, IsInstall: true}
	// Helm's own validation would fetch references and quote values.
	top, err := chartutil.ToRenderValuesWithSchemaValidation(c, given, options, nil, true)
	if err != nil {
		return nil, err
	}
	values, _ := top["Values"].(chartutil.Values)
	for key, value := range own.Values {
		// CoalesceTables keeps a null over a null default, which Helm drops at the top level.
		if over, isGiven := givenOwn[key]; isGiven && over == nil && value == nil {
			own.Values[key] = false
		}
	}
	maps.Copy(values, chartutil.CoalesceTables(givenOwn, own.Values))
	return top, nil
}

// takeOwn removes from values the keys that no dependency of a chart can depend
// on, and returns them.
func takeOwn(c *chart.Chart, values map[string]any) map[string]any {
	own := map[string]any{}
	shared := []string{chartutil.GlobalKey, "tags"}
	for _, sub := range c.Dependencies() {
		shared = append(shared, sub.Name())
	}
	for _, d := range c.Metadata.Dependencies {
		if len(d.ImportValues) > 0 {
			return own // It may write any key.
		}
		shared = append(shared, d.Name, d.Alias)
		for condition := range strings.SplitSeq(strings.TrimSpace(d.Condition), ",") {
			first, _, _ := strings.Cut(condition, ".")
			shared = append(shared, first)
		}
	}
	for key, value := range values {
		if !slices.Contains(shared, key) {
			own[key] = value
			delete(values, key)
		}
	}
	return own
}

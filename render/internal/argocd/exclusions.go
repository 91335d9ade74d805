package argocd

import (
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/job"
)

// A resourceFilter is an entry of resource.exclusions or resource.inclusions in
// argocd-cm (util/settings/filtered_resource.go). An empty list matches anything.
type resourceFilter struct {
	APIGroups []string `json:"apiGroups"`
	Kinds     []string `json:"kinds"`
	Clusters  []string `json:"clusters"`
}

// alwaysExcluded are the kinds that no setting makes Argo CD manage.
var alwaysExcluded = []resourceFilter{
	{APIGroups: []string{"events.k8s.io", "metrics.k8s.io"}},
	{APIGroups: []string{""}, Kinds: []string{"Event"}},
	{APIGroups: []string{"coordination.k8s.io"}, Kinds: []string{"Lease"}},
}

// DropExcluded takes the objects whose kinds Argo CD excludes out of an
// Application's delivery, as controller/state.go does before anything else sees
// them. The Application's Instance must be set.
func DropExcluded(env *job.Env, d *model.Delivery) {
	server := d.App.Resolved.Server
	excluded := slices.Concat(alwaysExcluded, filtersFor(env, d.App.Instance, "resource.exclusions", server))
	included := filtersFor(env, d.App.Instance, "resource.inclusions", server)

	var kept []*model.Object
	d.App.Excluded = nil
	for _, o := range d.Objects {
		matches := func(f resourceFilter) bool { return f.matches(o.GroupKind) }
		isIncluded := len(included) == 0 || slices.ContainsFunc(included, matches)
		if isIncluded && !slices.ContainsFunc(excluded, matches) {
			kept = append(kept, o)
		} else {
			d.App.Excluded = append(d.App.Excluded, o)
		}
	}
	d.Objects = kept
}

type filtersKey struct{ text string }

// filtersFor returns the entries of a setting that apply to a cluster.
func filtersFor(env *job.Env, instance *model.ArgoInstance, key, server string) []resourceFilter {
	setting, known := instance.Setting(key)
	if !known || setting.Value == "" {
		return nil
	}
	all := job.Memo(env, filtersKey{setting.Value}, func() []resourceFilter {
		var filters []resourceFilter
		if yaml.Unmarshal([]byte(setting.Value), &filters) != nil {
			return nil
		}
		return filters
	})
	return slices.DeleteFunc(slices.Clone(all), func(f resourceFilter) bool { return !anyGlob(f.Clusters, server) })
}

func (f resourceFilter) matches(kind model.GroupKind) bool {
	namesKind := len(f.Kinds) == 0 || slices.Contains(f.Kinds, "*") || slices.Contains(f.Kinds, kind.Kind)
	return namesKind && anyGlob(f.APIGroups, kind.Group)
}

// anyGlob reports whether a list is empty or has a pattern that matches text.
func anyGlob(patterns []string, text string) bool {
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool {
		if !strings.ContainsAny(pattern, `*?[{\`) {
			return pattern == text
		}
		return pattern == "*" || matcher(pattern, false)(text)
	})
}

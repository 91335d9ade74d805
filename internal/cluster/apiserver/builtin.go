package apiserver

import (
	"fmt"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster/apiserver/builtin"
	"github.com/synclint/synclint/internal/cluster/apiserver/custom"
	"github.com/synclint/synclint/internal/cluster/apiserver/fault"
	"github.com/synclint/synclint/internal/kinds"
	"github.com/synclint/synclint/internal/model"
)

// isBuiltin reports whether only Kubernetes itself could serve the object. The
// group of a custom kind has a dot.
func (j *judge) isBuiltin() bool {
	o := j.o
	if len(kinds.Lifetimes(o.GroupKind)) > 0 || !strings.Contains(o.Group, ".") {
		return true
	}
	return kinds.IsBuiltinGroup(o.Group) && len(custom.Definitions(j.c, o.GroupKind)) == 0
}

func (j *judge) builtinFaults() []fault.Fault {
	o := j.o
	release := j.c.Kubernetes
	if release.AtLeast(1, builtin.NewestMinor+1) {
		j.newer = NewerKubernetes
	}
	lifetimes := kinds.Lifetimes(o.GroupKind)
	i := slices.IndexFunc(lifetimes, func(l kinds.Lifetime) bool { return l.APIVersion == o.APIVersion() })
	if i >= 0 && lifetimes[i].Covers(release) {
		return j.checkBuiltin()
	}
	j.served = servedVersions(o.Kind, release)
	f := fault.Fault{Kind: fault.Unserved, Path: model.Path{"apiVersion"}, Value: o.APIVersion()}
	switch {
	case i >= 0 && !release.AtLeast(1, lifetimes[i].Since):
		if !release.Stated {
			return j.checkBuiltin() // The repository's use of it says more than a default.
		}
		f.Detail = fmt.Sprintf("has no %s before Kubernetes 1.%d", o.Kind, lifetimes[i].Since)
	case i >= 0:
		j.newer = NoObstacle
		f.Detail = fmt.Sprintf("was removed for this kind in Kubernetes 1.%d", lifetimes[i].Until)
		if !release.Stated {
			j.doubts = append(j.doubts, model.Unless("the cluster runs an older Kubernetes"))
		}
	default:
		f = j.neverServed(f)
	}
	return []fault.Fault{f}
}

func (j *judge) checkBuiltin() []fault.Fault {
	return j.unlessAccepted("built in", func() []fault.Fault { return builtin.Check(j.o) })
}

// neverServed describes an API version and kind that Kubernetes has never had.
func (j *judge) neverServed(f fault.Fault) fault.Fault {
	o := j.o
	if o.Group == "" && j.c.ForOpenShift() && len(j.served) == 0 {
		j.doubts = append(j.doubts, model.Unless("it is applied by oc, which adds the group of an OpenShift kind"))
	}
	if len(j.served) > 0 {
		f.Detail = "has never had a " + o.Kind
		if len(j.served) == 1 {
			f.Meant = &model.Value{Text: j.served[0]}
		}
		return f
	}
	var siblings []string
	for _, kind := range kinds.Builtin() {
		if kind.Group == o.Group {
			siblings = append(siblings, kind.Kind)
		}
	}
	meant := fault.Nearest(o.Kind, siblings)
	if meant == nil && strings.Contains(o.Group, ".") {
		j.doubts = append(j.doubts, model.Unless("something outside the repository defines the kind"))
	}
	return fault.Fault{Kind: fault.Unserved, Path: model.Path{"kind"}, Value: o.Kind, Detail: "is no kind of " + o.APIVersion(), Meant: meant}
}

// servedVersions lists the stable API versions in which a release serves the
// built-in kinds of a name.
func servedVersions(name string, release model.Version) []string {
	var served []string
	for _, kind := range kinds.Builtin() {
		if kind.Kind != name {
			continue
		}
		for _, l := range kinds.Lifetimes(kind) {
			stable := !strings.Contains(l.APIVersion, "alpha") && !strings.Contains(l.APIVersion, "beta")
			if stable && l.Covers(release) {
				served = append(served, l.APIVersion)
			}
		}
	}
	slices.Sort(served)
	return served
}

// builtinVersionsFitting lists the API versions in which a built-in kind has the
// name of an object's kind, and all the object's fields.
func builtinVersionsFitting(o *model.Object, release model.Version) []string {
	return slices.DeleteFunc(servedVersions(o.Kind, release), func(apiVersion string) bool {
		return !builtin.HasFieldsOf(apiVersion, o)
	})
}

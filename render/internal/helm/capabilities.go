package helm

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/synclint/synclint/internal/kinds"
	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/worker"
)

// capabilities stands in for chartutil.Capabilities, so that what a chart asks
// of the cluster is known, and is part of the key under which it is cached.
type capabilities struct {
	KubeVersion *chartutil.KubeVersion
	// APIVersions is an askedAPIs or a chartutil.VersionSet.
	APIVersions interface{ Has(api string) bool }
	HelmVersion buildInfo
}

type buildInfo struct{ Version, GitCommit, GitTreeState, GoVersion string }

// String prints the struct as Helm's prints. Bitnami's charts look for the
// Helm version in that text.
func (c capabilities) String() string {
	return fmt.Sprintf("&{%v %v %v}", *c.KubeVersion, c.APIVersions, c.HelmVersion)
}

// askedAPIs serves a chart that only asks for single APIs. Its render then does
// not depend on the cluster's other CRDs.
type askedAPIs func(api string) bool

// Has reports whether the cluster serves an API.
func (f askedAPIs) Has(api string) bool { return f(api) }

// String and MarshalJSON serve a chart that prints its whole context.
func (askedAPIs) String() string               { return "[v1]" }
func (askedAPIs) MarshalJSON() ([]byte, error) { return []byte(`["v1"]`), nil }

func kubeVersion(v model.Version) *chartutil.KubeVersion {
	if v.Patch == model.AnyPatch {
		v.Patch = 0
	}
	return &chartutil.KubeVersion{Version: semverOf(v), Major: strconv.Itoa(v.Major), Minor: strconv.Itoa(v.Minor)}
}

func semverOf(v model.Version) string { return fmt.Sprintf("v%d.%d.%d", v.Major, v.Minor, v.Patch) }

// capabilities returns what a chart sees of the cluster. With listed, that
// includes the whole list of APIs.
func (a *attempt) capabilities(listed bool) capabilities {
	caps := capabilities{KubeVersion: kubeVersion(a.Kubernetes), HelmVersion: buildInfo{Version: semverOf(a.Helm)}}
	known := append(kinds.Served(a.Kubernetes), a.APIs...)
	if listed {
		custom := a.ask(worker.Query{Op: worker.APIs}).Names
		caps.APIVersions = chartutil.VersionSet(slices.Concat(known, custom))
		return caps
	}
	caps.APIVersions = askedAPIs(func(api string) bool {
		group, _, _ := strings.Cut(api, "/")
		switch {
		case slices.Contains(known, api):
			return true
		case group == "v1" || kinds.IsBuiltinGroup(group):
			return false
		case a.ask(worker.Query{Op: worker.API, Name: api}).Found:
			return true
		}
		a.unserved = api
		return false
	})
	return caps
}

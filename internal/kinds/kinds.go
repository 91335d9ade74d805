// Package kinds knows the scope and the resource name of built-in kinds and of
// widespread custom ones.
package kinds

import (
	"strings"

	"github.com/synclint/synclint/internal/model"
)

// Info is what an API server's discovery would say about a kind.
type Info struct {
	Scope    model.Scope
	Resource string
	// Builtin is true if every cluster serves the kind.
	Builtin bool
}

// Lookup describes a kind. Of one that it does not know, the scope is
// model.ScopeGuessed and the resource a guess.
func Lookup(gk model.GroupKind) Info {
	if info, ok := known[gk]; ok {
		return info
	}
	return Info{Resource: plural(gk.Kind)}
}

// LooksClusterScoped guesses the scope of an unknown kind from its name.
func LooksClusterScoped(gk model.GroupKind) bool {
	prefixed := gk.Kind != "Cluster" && strings.HasPrefix(gk.Kind, "Cluster")
	return prefixed || gk.Kind == "AssignMetadata" || gk.Kind == "IngressClassParams" ||
		gk.Group == "constraints.gatekeeper.sh" || gk.Group == "config.openshift.io" ||
		strings.HasSuffix(gk.Kind, "Class") || strings.Contains(gk.Kind, "Clusterwide")
}

// Served lists the built-in API versions of a Kubernetes release as charts ask
// for them: "apps/v1" and "apps/v1/Deployment".
func Served(release model.Version) []string {
	var served []string
	for _, g := range builtin {
		if !g.lifetime().Covers(release) {
			continue
		}
		served = append(served, g.apiVersion)
		for _, kind := range strings.Fields(g.namespaced + " " + g.clusterScoped) {
			served = append(served, g.apiVersion+"/"+kind)
		}
	}
	return served
}

// IsBuiltinGroup reports whether Kubernetes itself defines an API group, so
// that what it does not serve there nothing else will.
func IsBuiltinGroup(group string) bool {
	for _, g := range builtin {
		if g.group() == group {
			return true
		}
	}
	return false
}

func plural(kind string) string {
	name := strings.ToLower(kind)
	switch {
	case name == "endpoints" || name == "securitycontextconstraints":
		return name
	case strings.HasSuffix(name, "s"), strings.HasSuffix(name, "x"), strings.HasSuffix(name, "ch"), strings.HasSuffix(name, "sh"):
		return name + "es"
	case len(name) > 1 && strings.HasSuffix(name, "y") && !strings.ContainsAny(name[len(name)-2:len(name)-1], "aeiou"):
		return name[:len(name)-1] + "ies"
	}
	return name + "s"
}

var known = func() map[model.GroupKind]Info {
	all := map[model.GroupKind]Info{}
	add := func(group, names string, scope model.Scope, isBuiltin bool) {
		for _, kind := range strings.Fields(names) {
			all[model.GroupKind{Group: group, Kind: kind}] = Info{scope, plural(kind), isBuiltin}
		}
	}
	for _, g := range builtin {
		add(g.group(), g.namespaced, model.Namespaced, true)
		add(g.group(), g.clusterScoped, model.ClusterScoped, true)
	}
	for _, g := range custom {
		add(g.group, g.namespaced, model.Namespaced, false)
		add(g.group, g.clusterScoped, model.ClusterScoped, false)
	}
	return all
}()

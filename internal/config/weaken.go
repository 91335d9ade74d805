package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/source"
	"github.com/synclint/synclint/internal/tree"
)

// A Weakening is one way in which a change to the configuration lets through
// what was reported before. For something removed, Position is in the base.
type Weakening struct {
	Position model.Position
	Message  string
}

// Weakenings lists how head asks for less than base. Each revision is judged
// by its own configuration, so without this a change could excuse itself unseen.
func Weakenings(base, head *Config) []Weakening {
	c := comparison{base: base, head: head}
	c.requirements()
	c.rules()
	c.coverage()
	c.assumptions()
	c.podSecurity()
	c.controllers()
	c.hosts()
	return c.found
}

type comparison struct {
	base, head *Config
	found      []Weakening
}

func (c *comparison) notef(pos model.Position, format string, args ...any) {
	c.found = append(c.found, Weakening{pos, fmt.Sprintf(format, args...)})
}

// changed returns an entry's position in the head or, if it is gone, in the base.
func (c *comparison) changed(path ...string) model.Position {
	if pos, ok := c.head.positions[positionKey(path)]; ok {
		return pos
	}
	return inBase(c.base.At(path...))
}

func inBase(pos model.Position) model.Position {
	pos.Base = true
	return pos
}

func (c *comparison) rules() {
	for _, name := range slices.Sorted(maps.Keys(c.head.Rules)) {
		old, stated := c.base.Rules[name]
		switch now := c.head.Rules[name]; {
		case now == model.Error, stated && now >= old:
		case now == model.Off:
			c.notef(c.changed("rules", name), "the rule %s is turned off", name)
		default:
			c.notef(c.changed("rules", name), "the findings of %s are lowered to %ss", name, now)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.base.Rules)) {
		if _, stated := c.head.Rules[name]; !stated && c.base.Rules[name] == model.Error {
			c.notef(c.changed("rules", name), "the findings of %s are no longer raised to errors", name)
		}
	}
}

// coverage finds the parts of the repository that are no longer looked at.
func (c *comparison) coverage() {
	for i, pattern := range c.head.Ignore {
		if !slices.Contains(c.base.Ignore, pattern) {
			c.notef(c.head.At("ignore", model.Index(i)), "%s is now ignored", pattern)
		}
	}
	if len(c.base.Roots) == 0 && len(c.head.Roots) > 0 {
		c.notef(c.head.At("roots"), "only %s is followed, not every root that is found", strings.Join(c.head.Roots, ", "))
	}
	for i, root := range c.base.Roots {
		if len(c.head.Roots) > 0 && !slices.ContainsFunc(c.head.Roots, func(now string) bool { return tree.Within(root, now) }) {
			c.notef(inBase(c.base.At("roots", model.Index(i))), "the root %s is no longer followed", root)
		}
	}
	for i, old := range c.base.Clusters {
		if !slices.ContainsFunc(c.head.Clusters, func(now Cluster) bool { return now.Name == old.Name }) {
			c.notef(inBase(c.base.At("clusters", model.Index(i))), "the cluster %s is no longer described", old.Name)
		}
	}
	for i, url := range c.base.RepoURLs {
		if !slices.Contains(c.head.RepoURLs, url) {
			c.notef(inBase(c.base.At("repoURLs", model.Index(i))), "%s is no longer said to be this checkout", source.Redact(url))
		}
	}
	for i, old := range c.base.Sources {
		if !slices.ContainsFunc(c.head.Sources, func(now Source) bool { return now.URL == old.URL }) {
			c.notef(inBase(c.base.At("sources", model.Index(i))), "%s is no longer read from %s", source.Redact(old.URL), old.Path)
		}
	}
}

// assumptions finds changes in what is taken on trust. An added file can
// supply what is missing, and a removed one turns errors into unknowns.
func (c *comparison) assumptions() {
	compare := func(old, now []string, oldPath, nowPath model.Path) {
		for i, file := range now {
			if !slices.Contains(old, file) {
				c.notef(c.head.At(nowPath.Join("existing", model.Index(i))...), "the objects in %s are now taken to exist", file)
			}
		}
		for i, file := range old {
			if !slices.Contains(now, file) {
				c.notef(inBase(c.base.At(oldPath.Join("existing", model.Index(i))...)), "nothing is checked against the objects in %s any more", file)
			}
		}
	}
	compare(c.base.Existing, c.head.Existing, nil, nil)
	for i, now := range c.head.Clusters {
		var old Cluster
		j := slices.IndexFunc(c.base.Clusters, func(old Cluster) bool { return old.Name == now.Name })
		if j >= 0 {
			old = c.base.Clusters[j]
		}
		compare(old.Existing, now.Existing, model.Path{"clusters", model.Index(j)}, model.Path{"clusters", model.Index(i)})
	}
}

func (c *comparison) podSecurity() {
	old := c.base.Policy.PodSecurity
	now := c.head.Policy.PodSecurity
	if slices.Index(podSecurityLevels, old.Enforce) > max(0, slices.Index(podSecurityLevels, now.Enforce)) {
		c.notef(c.changed("podSecurity", "enforce"), "the Pod Security level %s is no longer enforced by default", old.Enforce)
	}
	for i, namespace := range now.ExemptNamespaces {
		if !slices.Contains(old.ExemptNamespaces, namespace) {
			c.notef(c.head.At("podSecurity", "exemptNamespaces", model.Index(i)), "the namespace %s is now exempt from Pod Security", namespace)
		}
	}
}

func (c *comparison) controllers() {
	old := c.base.ArgoCD.Impersonation
	now := c.head.ArgoCD.Impersonation
	wasOn := old != nil && *old
	isOn := now != nil && *now
	turnedOff := wasOn && !isOn
	newlyStatedOff := old == nil && now != nil && !isOn
	if turnedOff || newlyStatedOff {
		c.notef(c.changed("argocd", "impersonation"), "Argo CD is not taken to impersonate, so its accounts' permissions go unchecked")
	}
	if old := c.base.Flux.DefaultServiceAccount; old != "" && c.head.Flux.DefaultServiceAccount == "" {
		c.notef(c.changed("flux", "defaultServiceAccount"), "Flux is no longer taken to act as the account %s by default", old)
	}
}

func (c *comparison) hosts() {
	old := c.base.AllowedHosts
	now := c.head.AllowedHosts
	switch {
	case old == nil:
	case now == nil:
		c.notef(c.changed("fetch", "allowedHosts"), "sources may now be fetched from any host")
	case len(now) == 0:
	case len(old) == 0 || !selectsAll(old, now):
		c.notef(c.changed("fetch", "allowedHosts"), "sources may now be fetched from more hosts")
	}
}

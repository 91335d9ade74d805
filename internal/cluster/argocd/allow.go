package argocd

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/model"
)

var scpLike = regexp.MustCompile(`^[^/:]*@[^/:]*:`)

// normalizeRepo follows NormalizeGitURL in util/git/git.go.
func normalizeRepo(url string) string {
	url = strings.ToLower(strings.TrimSpace(url))
	if scpLike.MatchString(url) {
		url = strings.Replace(url, ":", "/", 1)
	}
	return strings.TrimPrefix(strings.TrimSuffix(url, ".git"), "ssh://")
}

func (p *Project) allowsSource(url string) model.Verdict {
	url = normalizeRepo(url)
	allowed := model.Fails
	vetoed := model.Fails
	for _, r := range p.sources {
		allowed = allowed.Or(r.allows(url))
		vetoed = vetoed.Or(r.vetoes(url))
	}
	return allowed.And(vetoed.Not())
}

// allowsDestination follows isDestinationMatched, odd precedence included.
func (p *Project) allowsDestination(to model.Destination) model.Verdict {
	allowed := model.Fails
	vetoed := model.Fails
	for _, d := range p.destinations {
		server := allowsCluster(d.server, to.Server)
		name := allowsCluster(d.name, to.Name)
		namespace := d.namespace.allows(to.Namespace)
		matched := server.Or(name).And(namespace)
		veto := name.Not().And(model.VerdictOf(d.name.denies)).
			Or(server.Not().And(model.VerdictOf(d.server.denies)).And(namespace)).
			Or(d.namespace.vetoes(to.Namespace).And(server))
		allowed = allowed.Or(matched)
		vetoed = vetoed.Or(veto.And(matched.Not()))
	}
	return allowed.And(vetoed.Not())
}

// allowsCluster matches a cluster's name or address, which is "" if not known.
func allowsCluster(r rule, s string) model.Verdict {
	switch {
	case r.text == "":
		return model.Fails
	case s == "" && r.text != "*":
		return model.Unknown
	}
	return r.allows(s)
}

// allowsKind also returns the field that decides against the object.
func (p *Project) allowsKind(id model.ID, namespaced bool) (model.Verdict, string) {
	scope := "cluster"
	whitelist := p.spec.ClusterWhitelist
	blacklist := p.spec.ClusterBlacklist
	if namespaced {
		scope = "namespace"
		whitelist = p.spec.NamespaceWhitelist
		blacklist = p.spec.NamespaceBlacklist
	}
	listed := inList(whitelist, id, !namespaced)
	banned := inList(blacklist, id, !namespaced)
	if namespaced && whitelist == nil {
		listed = model.Holds
	}
	if banned == model.Holds {
		return model.Fails, scope + "ResourceBlacklist"
	}
	return listed.And(banned.Not()), scope + "ResourceWhitelist"
}

func inList(list []kindRule, id model.ID, byName bool) model.Verdict {
	matches := func(pattern, s string) model.Verdict {
		ok, _ := path.Match(pattern, s)
		if !ok && slices.ContainsFunc([]string{pattern, s}, model.IsUnknown) {
			return model.Unknown
		}
		return model.VerdictOf(ok)
	}
	verdict := model.Fails
	for _, r := range list {
		matched := matches(r.Kind, id.Kind).And(matches(r.Group, id.Group))
		if byName && r.Name != "" {
			matched = matched.And(matches(r.Name, id.Name))
		}
		verdict = verdict.Or(matched)
	}
	return verdict
}

// AllowsNamespace reports whether the project lets an Application write a Namespace.
func (p *Project) AllowsNamespace(name string) bool {
	verdict, _ := p.allowsKind(model.NamespaceKind.ID("", name), false)
	return verdict == model.Holds
}

// Allows says whether the project lets an Application apply an object.
func (p *Project) Allows(app *model.Delivery, id model.ID) model.Verdict {
	verdict, _ := p.allowsKind(id, id.Namespace != "")
	if id.Namespace != "" {
		to := app.App.Resolved
		to.Namespace = id.Namespace
		verdict = verdict.And(p.allowsDestination(to))
	}
	if p.MayInherit {
		return verdict.Or(model.Unknown)
	}
	return verdict
}

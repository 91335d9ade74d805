package config

import (
	"cmp"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/source"
	"github.com/synclint/synclint/internal/tree"
)

// podSecurityLevels are in order of strictness.
var podSecurityLevels = []string{"privileged", "baseline", "restricted"}

// Parse reads the configuration file of the given name, in which only the
// listed rules may be named. Its error joins an *Error for each fault.
func Parse(name string, data []byte, ruleNames []string) (*Config, error) {
	root, err := document(name, data)
	if err != nil {
		return nil, err
	}
	d := &decoder{config: &Config{file: name, positions: map[string]model.Position{}}}
	if root != nil {
		value{decoder: d, node: root}.configuration(ruleNames)
	}
	if len(d.faults) > 0 {
		return nil, join(d.faults)
	}
	return d.config, nil
}

// join keeps the first few faults: a file that is no configuration at all has
// one on every line.
func join(faults []*Error) error {
	const most = 10
	slices.SortStableFunc(faults, func(a, b *Error) int { return cmp.Compare(a.Position.Line, b.Position.Line) })
	// A fault beneath an anchor is met once for each alias.
	faults = slices.CompactFunc(faults, func(a, b *Error) bool { return a.Position == b.Position })
	var errs []error
	for _, fault := range faults[:min(len(faults), most)] {
		errs = append(errs, fault)
	}
	return errors.Join(errs...)
}

func (v value) configuration(ruleNames []string) {
	c := v.config
	v.object(fields{
		"version":     value.formatVersion,
		"require":     into(&c.Policy.Require, value.requirements),
		"existing":    into(&c.Existing, listOf(value.repositoryPath)),
		"repoURLs":    into(&c.RepoURLs, listOf(value.url)),
		"sources":     into(&c.Sources, value.sources),
		"roots":       into(&c.Roots, listOf(value.repositoryPath)),
		"clusters":    into(&c.Clusters, value.clusters),
		"substitute":  into(&c.Substitute, value.variables),
		"podSecurity": into(&c.Policy.PodSecurity, value.podSecurity),
		"argocd":      into(&c.ArgoCD, value.argoCD),
		"versions":    into(&c.Versions, value.versions),
		"ignore":      into(&c.Ignore, listOf(value.pathPattern)),
		"rules":       func(v value) { c.Rules = v.rules(ruleNames) },
		"flux": func(v value) {
			v.object(fields{"defaultServiceAccount": into(&c.Flux.DefaultServiceAccount, value.text)})
		},
		"fetch": func(v value) {
			v.object(fields{"allowedHosts": into(&c.AllowedHosts, listOf(value.hostPattern))})
		},
	})
}

func (v value) formatVersion() {
	if text := v.word(); text != "" && text != "1" {
		v.failf("version cannot be %q; this release of synclint reads version 1", text)
	}
}

func (v value) sources() []Source {
	seen := map[string]bool{}
	return listOf(func(v value) Source {
		var s Source
		sound := v.object(fields{"url": into(&s.URL, value.sourceURL), "path": into(&s.Path, value.filePath)}, "url", "path")
		url := strings.TrimSuffix(strings.TrimRight(strings.ToLower(s.URL), "/"), ".git")
		if sound && seen[url] {
			v.noticef("%s is listed twice, so one entry would never be used; keep one", source.Redact(s.URL))
		}
		seen[url] = true
		return s
	})(v)
}

// sourceSchemes are those by which Git, Helm and OCI sources and files are named.
var sourceSchemes = []string{"https", "http", "ssh", "git", "git+ssh", "git+https", "oci"}

// sourceURL gives notice of a URL that no delivery's source could be equal to.
func (v value) sourceURL() string {
	url := v.url()
	scheme, rest, hasScheme := strings.Cut(url, "://")
	shown := source.Redact(url)
	switch {
	case strings.HasPrefix(url, "/") || strings.HasPrefix(url, "."):
		v.noticef("%s is a path; give the URL by which the deliveries name the source", shown)
	case strings.ContainsAny(url, "*? \t"):
		v.noticef("%s can match no source; give the whole URL, without wildcards, a query or spaces", shown)
	case hasScheme && !slices.Contains(sourceSchemes, strings.ToLower(scheme)):
		v.noticef("%s can match no source; sources are named by https, ssh or oci URLs", shown)
	case hasScheme && strings.Contains(rest, "//"):
		v.noticef("%s names a directory of a repository; give the repository's URL, and its top as the path", shown)
	}
	return url
}

func (v value) clusters() []Cluster {
	seen := map[string]bool{}
	return listOf(func(v value) Cluster {
		var c Cluster
		sound := v.object(fields{
			"name":       into(&c.Name, value.word),
			"labels":     into(&c.Labels, value.textMap),
			"existing":   into(&c.Existing, listOf(value.repositoryPath)),
			"substitute": into(&c.Substitute, value.variables),
		}, "name")
		if sound && seen[c.Name] {
			v.failf("the cluster %s is listed twice; merge the entries", c.Name)
		}
		seen[c.Name] = true
		return c
	})(v)
}

// variableName is varsubRegex of fluxcd/pkg's kustomize/kustomize_varsub.go.
var variableName = regexp.MustCompile(`^[_[:alpha:]][_[:alpha:][:digit:]]*$`)

func (v value) variables() map[string]string {
	variables := map[string]string{}
	for _, entry := range v.entries() {
		if !variableName.MatchString(entry.key.Value) {
			entry.failKeyf("Flux takes no variable named %q; use only letters, digits and '_'", entry.key.Value)
		}
		variables[entry.key.Value] = entry.text()
	}
	return variables
}

func (v value) podSecurity() model.PodSecurityDefaults {
	var p model.PodSecurityDefaults
	v.object(fields{
		"enforce":          into(&p.Enforce, oneOf(podSecurityLevels...)),
		"exemptNamespaces": into(&p.ExemptNamespaces, listOf(value.word)),
	})
	p.At = v.config.At(v.path.Join("enforce")...)
	return p
}

func (v value) argoCD() ArgoCD {
	var a ArgoCD
	v.object(fields{
		"trackingMethod": into(&a.TrackingMethod, oneOf("annotation", "label", "annotation+label")),
		"impersonation":  into(&a.Impersonation, pointerTo(value.boolean)),
		"buildOptions":   into(&a.BuildOptions, pointerTo(value.text)),
	})
	return a
}

func (v value) versions() Versions {
	like := func(example model.Version) func(value) model.Version {
		return func(v value) model.Version {
			text := v.word()
			version, ok := model.ParseVersion(text)
			if !ok && text != "" {
				v.failf("%s cannot be %q; write a version such as %q", v.name(), text, example)
			}
			return version
		}
	}
	var versions Versions
	v.object(fields{
		"kubernetes": into(&versions.Kubernetes, like(model.DefaultKubernetes)),
		"flux":       into(&versions.Flux, like(model.DefaultFlux)),
		"argocd":     into(&versions.ArgoCD, like(model.DefaultArgoCD)),
	})
	return versions
}

func (v value) rules(names []string) map[string]model.Severity {
	severities := map[string]model.Severity{}
	for _, entry := range v.entries() {
		name := entry.key.Value
		if !slices.Contains(names, name) {
			entry.failKeyf("unknown rule %q; %s", name, suggest(name, names))
		}
		severities[name] = entry.severity()
	}
	return severities
}

// filePath accepts the separator of Windows, so that one file serves every system.
func (v value) filePath() string {
	return path.Clean(strings.ReplaceAll(v.word(), `\`, "/"))
}

func (v value) repositoryPath() string {
	name := v.filePath()
	if path.IsAbs(name) || tree.Within(name, "..") {
		v.failf("%s is outside the repository; give a path from the repository's top", name)
	}
	return name
}

func (v value) pathPattern() string {
	pattern := v.word()
	switch {
	case strings.HasPrefix(pattern, "!"):
		v.failf("%q cannot be negated; list only what is to be ignored", pattern)
	case !doublestar.ValidatePattern(pattern):
		v.failf("%q is not a pattern; close each [ and {", pattern)
	}
	return strings.TrimPrefix(path.Clean(pattern), "/")
}

func (v value) url() string {
	url := v.word()
	if url != "" && !strings.ContainsAny(url, ":/") {
		v.failf("%q is not a URL; write one such as https://github.com/acme/gitops", url)
	}
	return url
}

func (v value) hostPattern() string {
	host := v.word()
	if strings.ContainsAny(host, "/@ ") {
		v.failf(`%s must be a host alone, such as ghcr.io or "*.example.com"`, v.name())
	}
	return strings.ToLower(host)
}

package config

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWeakenings(t *testing.T) {
	pod := func(more string) string { return "require: [{kind: Pod, labels: {team: 'a*'}, " + more + "}]" }
	const narrower = "head: the label team is no longer required of every Pod that needed it"
	for _, tc := range []struct{ name, base, head, want string }{
		{"no change", documented(t), documented(t), ""},
		{"first requirement", "", pod(""), ""},
		{"requirement removed", pod(""), "", "base: the label team is no longer required of any Pod"},
		{"requirement off", pod(""), pod("severity: off"), "base: the label team is no longer required of any Pod"},
		{"severity lowered", pod(""), pod("severity: note"), "head: a Pod without the label team is lowered from error to note"},
		{"more values", pod(""), "require: [{kind: Pod, labels: {team: '*'}}]", `head: the label team required of a Pod may now be "*", not only "a*"`},
		{"fewer values", pod(""), "require: [{kind: Pod, labels: {team: ab}}]", ""},
		{"names added", pod(""), pod("names: [a]"), narrower},
		{"names widened", pod("names: [team-a]"), pod("names: ['team-*', '!other']"), ""},
		{"name excluded", pod("names: ['team-*']"), pod("names: ['team-*', '!team-a']"), narrower},
		{"exclusion dropped", pod("names: ['!a', '!b']"), pod("names: ['!a']"), ""},
		{"names split", pod("names: [a, b]"), pod("names: [a]}, {kind: Pod, labels: {team: a}, names: [b]"), ""},
		{"selector added", pod(""), pod("matchLabels: {a: b}"), narrower},
		{"cluster excluded", pod(""), pod("clusters: ['!dev']"), narrower},
		{"value listed", pod(""), "require: [{kind: Pod, labels: {team: [ab, c]}}]", `head: the label team required of a Pod may now be "ab" or "c", not only "a*"`},
		{"value struck off", "require: [{kind: Pod, labels: {team: [a, b]}}]", "require: [{kind: Pod, labels: {team: [b]}}]", ""},
		{"paths added", pod(""), pod("paths: [teams]"), narrower},
		{"paths dropped", pod("paths: [teams]"), pod(""), ""},
		{"paths widened", pod("paths: ['teams/a/*.yaml', teams/b]"), pod("paths: ['teams/**']"), ""},
		{"paths narrowed", pod("paths: ['**/prod']"), pod("paths: ['*/prod']"), narrower},
		{"path excluded", pod("paths: [teams]"), pod("paths: [teams, '!teams/a']"), narrower},
		{"other path excluded", pod("paths: [teams]"), pod("paths: [teams, '!platform']"), ""},
		{"own group stated", pod(""), pod("apiGroup: ''"), ""},
		{"another group", pod(""), pod("apiGroup: example.com"), narrower},
		{"group of a custom kind", "require: [{kind: Gateway, labels: {a: b}}]", "require: [{kind: Gateway, apiGroup: example.com, labels: {a: b}}]",
			"head: the label a is no longer required of every Gateway that needed it"},
		{"default exempt again", "require: [{kind: Namespace, names: ['*'], labels: {a: b}}]", "require: [{kind: Namespace, labels: {a: b}}]",
			"head: the label a is no longer required of every Namespace that needed it"},
		{"all namespaces for some", "require: [{kind: Namespace, names: ['team-*'], labels: {a: b}}]", "require: [{kind: Namespace, labels: {a: b}}]", ""},
		{"rule off", "", "rules: {pod-security: off}", "head: the rule pod-security is turned off"},
		{"rule lowered", "", "rules: {pod-security: note}", "head: the findings of pod-security are lowered to notes"},
		{"rule raised", "rules: {pod-security: off}", "rules: {pod-security: note}", ""},
		{"raise removed", "rules: {pod-security: error}", "", "base: the findings of pod-security are no longer raised to errors"},
		{"ignore", "ignore: [a]", "ignore: [b, a]", "head: b is now ignored"},
		{"roots pinned", "", "roots: [a]", "head: only a is followed, not every root that is found"},
		{"root dropped", "roots: [a, b]", "roots: [a]", "base: the root b is no longer followed"},
		{"roots discovered", "roots: [a]", "", ""},
		{"cluster dropped", "clusters: [{name: a}]", "", "base: the cluster a is no longer described"},
		{"existing added", "clusters: [{name: a}]", "clusters: [{name: a, existing: [x]}]", "head: the objects in x are now taken to exist"},
		{"existing removed", "existing: [x]", "", "base: nothing is checked against the objects in x any more"},
		{"level lowered", "podSecurity: {enforce: restricted}", "podSecurity: {enforce: baseline}", "head: the Pod Security level restricted is no longer enforced by default"},
		{"idle level removed", "podSecurity: {enforce: privileged}", "", ""},
		{"exemption", "", "podSecurity: {exemptNamespaces: [a]}", "head: the namespace a is now exempt from Pod Security"},
		{"impersonation", "argocd: {impersonation: true}", "", "base: Argo CD is not taken to impersonate, so its accounts' permissions go unchecked"},
		{"default account", "flux: {defaultServiceAccount: a}", "", "base: Flux is no longer taken to act as the account a by default"},
		{"any host", "fetch: {allowedHosts: [a]}", "", "base: sources may now be fetched from any host"},
		{"more hosts", "fetch: {allowedHosts: [a]}", "fetch: {allowedHosts: [a, b]}", "head: sources may now be fetched from more hosts"},
		{"fewer hosts", "fetch: {allowedHosts: ['*.io']}", "fetch: {allowedHosts: [ghcr.io]}", ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			var got string
			for _, w := range Weakenings(parse(t, tc.base), parse(t, tc.head)) {
				assert.Positive(t, w.Position.Line)
				got += fmt.Sprintf("%s: %s", map[bool]string{true: "base", false: "head"}[w.Position.Base], w.Message)
			}
			assert.Equal(t, tc.want, got)
		})
	}
	assert.NotEmpty(t, Weakenings(parse(t, documented(t)), &Config{}), "a deleted file")
}

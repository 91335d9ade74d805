package argocd

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/synclint/synclint/internal/model"
)

func TestAllowsSource(t *testing.T) {
	const url = "https://github.com/acme/gitops.git"
	for _, tt := range []struct {
		repos []string
		url   string
		want  model.Verdict
	}{
		{nil, url, model.Fails},
		{[]string{"*"}, url, model.Holds},
		{[]string{"HTTPS://github.com/Acme/GitOps"}, url, model.Holds},
		{[]string{"https://github.com/*"}, url, model.Fails},
		{[]string{"https://github.com/**"}, url, model.Holds},
		{[]string{"https://github.com/{acme,other}/*"}, url, model.Holds},
		{[]string{"git@github.com:acme/gitops.git"}, url, model.Fails},
		{[]string{"git@github.com:acme/*"}, "ssh://git@github.com/acme/gitops", model.Holds},
		{[]string{"!https://github.com/other/*"}, url, model.Holds},
		{[]string{"*", "!https://github.com/acme/*"}, url, model.Fails},
		{[]string{"https://github.com/["}, url, model.Fails},
		{[]string{"https://github.com/acme/*"}, model.Varying, model.Unknown},
	} {
		p := newProject(model.ID{}, nil, projectSpec{SourceRepos: tt.repos}, model.DefaultArgoCD)
		assert.Equal(t, tt.want, p.allowsSource(tt.url), "%v allows %s", tt.repos, tt.url)
	}
}

func TestAllowsDestination(t *testing.T) {
	type list = []model.Destination
	local := model.Destination{Server: model.InClusterServer, Name: model.InClusterName, Namespace: "shop"}
	onlyNamed := model.Destination{Name: "edge", Namespace: "shop"}
	for _, tt := range []struct {
		allowed list
		to      model.Destination
		want    model.Verdict
	}{
		{nil, local, model.Fails},
		{list{{Name: "in-*", Namespace: "shop"}}, local, model.Holds},
		{list{{Server: "https://*", Namespace: "s*"}}, local, model.Holds},
		{list{{Server: "*", Namespace: "bank"}}, local, model.Fails},
		{list{{Server: "*", Namespace: "!bank"}}, local, model.Holds},
		{list{{Server: "*", Namespace: "*"}, {Server: "*", Namespace: "!shop"}}, local, model.Fails},
		{list{{Server: "*", Namespace: "*"}, {Server: "https://edge", Namespace: "!shop"}}, local, model.Holds},
		{list{{Server: "*", Namespace: "*"}, {Name: "!in-cluster", Namespace: "bank"}}, local, model.Fails},
		{list{{Server: "*", Namespace: "shop"}}, onlyNamed, model.Holds},
		{list{{Server: "https://edge", Namespace: "shop"}}, onlyNamed, model.Unknown},
		{list{{Server: "https://edge", Namespace: "bank"}}, onlyNamed, model.Fails},
		{list{{Name: "core", Namespace: "shop"}}, onlyNamed, model.Fails},
	} {
		p := newProject(model.ID{}, nil, projectSpec{Destinations: tt.allowed}, model.DefaultArgoCD)
		assert.Equal(t, tt.want, p.allowsDestination(tt.to), "%v allows %v", tt.allowed, tt.to)
	}
}

func TestNamespaceList(t *testing.T) {
	items := []string{"ops", "team-*", "/^env-[0-9]+$/"}
	current, old := newNamespaceList(items, model.DefaultArgoCD), newNamespaceList(items, model.Version{Major: 2, Minor: 12})
	for _, name := range []string{"ops", "team-a", "env-1"} {
		assert.Equal(t, model.Holds, current.match(name), name)
	}
	assert.Equal(t, model.Fails, current.match("env-a"))
	assert.Equal(t, model.Fails, old.match("env-1"), "expressions came with 2.13")
	assert.Equal(t, model.Unknown, newNamespaceList([]string{"/^(?!kube-)/"}, model.DefaultArgoCD).match("ops"))
}

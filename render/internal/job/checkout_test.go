package job

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNormalizeURL(t *testing.T) {
	for normal, spellings := range map[string][]string{
		"github.com/acme/gitops": {
			"https://github.com/acme/gitops", "https://github.com/acme/gitops.git/", " HTTPS://GitHub.com/Acme/GitOps.git\n",
			"https://user:token@github.com:443/acme/gitops", "git@github.com:acme/gitops.git", "git@github.com:/acme/gitops",
			"ssh://git@github.com:22/acme/gitops", "git+ssh://git@github.com/acme/gitops", "github.com/acme/gitops",
		},
		"github.com/acme/gitops.github.io": {"https://github.com/acme/gitops.github.io"},
		"github.com/1acme/gitops":          {"git@github.com:1acme/gitops.git"},
		"github.com/1234/gitops":           {"git@github.com:1234/gitops.git", "https://github.com/1234/gitops"},
		"gitlab.com/acme/team/gitops":      {"git@gitlab.com:acme/team/gitops.git"},
		"gitea.gitea":                      {"http://gitea.gitea:3000"},
		"":                                 {""},
	} {
		for _, url := range spellings {
			assert.Equal(t, normal, NormalizeURL(url), url)
		}
	}
}
